package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/freetext"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

// Gate is what it takes to tell how to go on from a preview that sets the exit code.
type Gate struct {
	Threshold preview.Verdict
	// Command is the user's own. It is nil if it cannot be repeated, or may have a credential in it.
	Command []string
	// Variable, if set, is the one in which a wrapper takes the gate's flags, and Flags are those that it has now.
	Variable string
	Flags    []string
	// Forcing is the flag that previews the same run with its conflicts forced.
	Forcing string
	// Program is fieldwatch, and Connection has the flags that lead it and kubectl to the same cluster.
	Program    string
	Connection []string
	// Reverts are those that have been rehearsed.
	Reverts map[cluster.Key]Reverts
}

// Reverts are one object's, and the flags with which they were rehearsed.
type Reverts struct {
	plan.Advice
	Flags []string
}

// remedy is for one object, or one run, at which a gate stops.
type remedy struct {
	// consent has the flags with which the gate passes it. It is empty if there are none.
	consent []string
	// commands change the cluster so that the gate passes it. show prints the edits that they take back.
	commands []string
	show     string
	// whyNoCommands may be empty.
	whyNoCommands string

	// reverted names the object, and advice says what its reverts do.
	reverted string
	advice   plan.Advice

	stakes   []stake
	isForced bool
}

// maxAcceptedPaths of one object are named. For more, the object is.
const maxAcceptedPaths = 5

func (g *Gate) remediesFor(previews *preview.Previews) (all []remedy) {
	for _, c := range previews.Components {
		if c.Findings.Gate(g.Threshold) == preview.Open {
			continue
		}
		var r remedy
		for _, finding := range c.Findings {
			r.stakes = append(r.stakes, stakeOf(finding))
		}
		if c.Findings.Verdict().CanBeAccepted() && !c.Findings.Has(reason.OwnDryRunForbidden) {
			for _, finding := range c.Findings {
				r.consent = append(r.consent, acceptOf(preview.RunKind+"/"+c.Component, finding.Binding)...)
			}
		}
		all = append(all, r)
	}
	for i := range previews.Objects {
		if o := &previews.Objects[i]; o.Findings.Gate(g.Threshold) != preview.Open {
			r := g.consentTo(o)
			g.addCommands(&r, o)
			all = append(all, r)
		}
	}
	return all
}

const allowUnvalidated = "--allow-unvalidated"

func (g *Gate) consentTo(o *preview.ObjectVerdict) (r remedy) {
	var losses preview.Findings
	for _, finding := range o.Findings {
		switch {
		case finding.Gate(g.Threshold) == preview.Open:
		case finding.Code == reason.NotValidated:
			r.consent = []string{allowUnvalidated}
			r.stakes = append(r.stakes, unchecked)
		case finding.Code == reason.Conflicts:
			r.isForced = true
			r.stakes = append(r.stakes, loss)
		case finding.Verdict == preview.Fails:
			return remedy{}
		default:
			losses = append(losses, finding)
			r.stakes = append(r.stakes, stakeOf(finding))
		}
	}
	for _, field := range o.IfForced {
		losses = append(losses, preview.Finding{Path: field.Path, Binding: field.Binding})
	}
	name := o.Kind + "/" + o.Name
	isOfWhole := func(finding preview.Finding) bool { return finding.Path == "" }
	forceTakesMore := r.isForced && (len(o.LossesIfForced) > 0 || g.Threshold == preview.Leaves)
	if len(losses) > maxAcceptedPaths || slices.ContainsFunc(losses, isOfWhole) || forceTakesMore {
		r.consent = append(r.consent, acceptOf(name, o.Binding)...)
		return r
	}
	for _, finding := range losses {
		path, _, _ := strings.Cut(finding.Path, freetext.WithheldItem)
		r.consent = append(r.consent, acceptOf(name+":"+path, finding.Binding)...)
	}
	return r
}

// acceptOf takes an empty binding for what has none.
func acceptOf(name, binding string) []string {
	return []string{"--accept", strings.TrimSuffix(name+"@"+binding, "@")}
}

func (g *Gate) addCommands(r *remedy, o *preview.ObjectVerdict) {
	object := []string{o.Key().GroupKind.String() + "/" + o.Name}
	if o.Namespace != "" {
		object = append(object, "-n", o.Namespace)
	}
	object = append(object, g.Connection...)
	// To keep a workload that has a successor gives the successor no data.
	if o.KeptBy != "" && o.Verdict == preview.Destroys && !o.Findings.Has(reason.AbandonsClaims) && g.Threshold != preview.Leaves {
		r.commands = []string{printable.Command(slices.Concat([]string{"kubectl", "annotate"}, object, []string{o.KeptBy})...)}
	}
	if o.Fate == "" && len(o.AtStake(g.Threshold)) > 0 {
		r.show = printable.Command(slices.Concat([]string{"kubectl", "get"}, object, []string{"-o", "yaml"})...)
	}
	reverts := g.Reverts[o.Key()]
	r.reverted = o.Key().String()
	r.advice = reverts.Advice
	for _, revert := range reverts.Reverts {
		words := slices.Concat([]string{g.Program, "revert"}, object)
		if revert.Now {
			words = append(words, "--now")
		}
		for _, path := range revert.Only {
			words = append(words, "--only="+path)
		}
		r.commands = append(r.commands, printable.Command(append(words, reverts.Flags...)...))
	}
	if !reverts.WhyNot.IsZero() {
		r.whyNoCommands = "No revert is offered for " + o.Key().String() + ". " + Sentence(reverts.WhyNot)
	}
}

func (r remedy) canBeAccepted() bool {
	return len(r.consent) > 0 || r.isForced
}

func (r remedy) hasKnownStake() bool {
	return slices.ContainsFunc(r.stakes, func(s stake) bool { return s != unchecked })
}

// effectsOfReverts says what the commands do at once, and what they leave to the owner.
func effectsOfReverts(remedies []remedy) (sentences []string) {
	if slices.ContainsFunc(remedies, func(r remedy) bool { return r.advice.HandsOver }) {
		sentences = append(sentences, "An edit that they only hand over stays live until the owner's run")
	}
	var written, restarted []string
	for _, r := range remedies {
		if r.advice.WritesValues {
			written = append(written, r.reverted)
		}
		if r.advice.RestartsPods {
			restarted = append(restarted, r.reverted)
		}
	}
	add := func(format string, objects []string) {
		if len(objects) > 0 {
			sentences = append(sentences, fmt.Sprintf(format, printable.Text(printable.FirstOf(objects, maxNames))))
		}
	}
	add("They change values at once in %s", written)
	add("The pods of %s restart at once", restarted)
	return sentences
}

const remediesHeading = "To go on, do one of these:"

// remedies offers only what opens the gate as a whole.
func (w *previewWriter) remedies(previews *preview.Previews) {
	all := w.Gate.remediesFor(previews)
	var shows, commands, remarks []string
	var rest []remedy
	for _, r := range all {
		shows, commands, remarks = append(shows, r.show), append(commands, r.commands...), append(remarks, r.whyNoCommands)
		if len(r.commands) == 0 {
			rest = append(rest, r)
		}
	}
	isHopeless := func(r remedy) bool { return !r.canBeAccepted() }
	isEmpty := func(text string) bool { return text == "" }
	w.begin(remediesHeading, "the remedies")
	w.line(w.styled(bold, remediesHeading))
	if slices.ContainsFunc(all, func(r remedy) bool { return slices.Contains(r.consent, allowUnvalidated) }) {
		w.line("  Have the changes validated: run the gate as a user who may make dry runs of them. ",
			"fieldwatch's manifests/dry-run-account makes one that can do nothing else.")
	}
	if shows = slices.DeleteFunc(shows, isEmpty); len(shows) == 0 && slices.ContainsFunc(all, remedy.hasKnownStake) {
		w.line("  Change your chart, values or manifests, so that the findings above no longer apply.")
	}
	w.option("Keep the edits: put the live values into your chart or manifests. This shows them:", shows...)
	if len(commands) > 0 && !slices.ContainsFunc(rest, isHopeless) {
		text := "Run these, and then the gate again"
		if len(shows) > 0 {
			text = "Run these to give up the edits, and then the gate again. They touch no other field"
		}
		w.option(strings.Join(append([]string{text}, effectsOfReverts(all)...), ". ")+":", commands...)
		w.consent("  Some findings will remain, so the gate must then accept those", rest)
	}
	if !slices.ContainsFunc(all, isHopeless) {
		w.consent("", all)
	}
	if block := w.blocks[len(w.blocks)-1]; len(block.lines) == 1 {
		w.blocks = w.blocks[:len(w.blocks)-1]
		return
	}
	for _, remark := range slices.DeleteFunc(remarks, isEmpty) {
		w.line("  ", printable.Text(remark))
	}
}

func (w *previewWriter) option(text string, commands ...string) {
	if len(commands) > 0 {
		w.line("  ", text)
	}
	for _, command := range commands {
		w.line("    ", command)
	}
}

// consent writes the gate's command with the flags that pass some remedies. Without a text, it says what they accept.
func (w *previewWriter) consent(text string, remedies []remedy) {
	var flags []string
	var stakes []stake
	isForced := false
	for _, r := range remedies {
		stakes = append(stakes, r.stakes...)
		isForced = isForced || r.isForced
		for _, flag := range r.consent {
			if flag != allowUnvalidated || !slices.Contains(flags, flag) {
				flags = append(flags, flag)
			}
		}
	}
	text = cmp.Or(text, consentText(stakes))
	if isForced {
		text += ". The real run then needs --force-conflicts too"
	}
	if isForced && w.Gate.Variable == "" {
		flags = append([]string{w.Gate.Forcing}, flags...)
	}
	switch {
	case len(flags) == 0:
	case w.Gate.Variable != "":
		value := strings.Join(slices.Concat(w.Gate.Flags, flags), " ")
		if given := strings.Join(w.Gate.Flags, " "); strings.Contains(given, strings.Join(flags, " ")) {
			value = given
		}
		text += ". Set this, and run helmfile again"
		if isForced {
			text += " with --args=--force-conflicts"
		}
		w.option(text+":", "export "+w.Gate.Variable+"="+printable.Shell(value))
	case w.Gate.Command == nil:
		w.option(text+". Add this to the command:", printable.Command(flags...))
	default:
		w.option(text+":", printable.Command(slices.Concat(w.Gate.Command, flags)...))
	}
}
