package render

import (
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

	// reverted names the object, and advice says what its reverts do, or why there are none.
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
}

func (r remedy) canBeAccepted() bool {
	return len(r.consent) > 0 || r.isForced
}

func (r remedy) hasKnownStake() bool {
	return slices.ContainsFunc(r.stakes, func(s stake) bool { return s != unchecked })
}
