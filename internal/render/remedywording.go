package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

const remediesHeading = "To go on, do one of these:"

// remedies offers only what opens the gate as a whole.
func (w *previewWriter) remedies(previews *preview.Previews) {
	all := w.Gate.remediesFor(previews)
	var shows, commands []string
	var rest []remedy
	for _, r := range all {
		shows = append(shows, r.show)
		commands = append(commands, r.commands...)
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
	for _, r := range all {
		if !r.advice.WhyNot.IsZero() {
			w.line("  ", printable.Text("No revert is offered for "+r.reverted+". "+Sentence(r.advice.WhyNot)))
		}
	}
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
