package render

import (
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

var effectStyles = map[preview.Effect]string{
	preview.Conflicts: red,
	preview.Resets:    yellow,
	preview.Removes:   yellow,
	preview.Restores:  yellow,
}

func (w *previewWriter) object(o *preview.ObjectVerdict) {
	w.begin(string(o.Verdict), string(o.Verdict))
	of := ""
	if o.Component != "" {
		of = " of " + o.Component
	}
	if o.Hook != "" {
		of = ", a " + o.Hook + " hook" + of
	}
	w.line(w.styled(verdictStyles[o.Verdict], string(o.Verdict)), "  ", w.styled(bold, record.ObjectName(o.Kind, o.Namespace, o.Name)),
		printable.Text(of), acceptedText(o.Accepted), "  ", w.styled(faint, printable.Text(methodText(o.Evidence))))
	for _, why := range o.Findings.Reasons() {
		w.sentence(why)
	}
	for i := range o.Fields {
		if field := &o.Fields[i]; field.Path != "" && (w.All || field.Effect != preview.UpdatesField) {
			w.field(field, o.Verdict)
		}
	}
	w.attempted(o.Attempted)
	w.force(o)
	if o.RestartsPods {
		w.line("  Pods restart.")
	}
	for _, line := range caveats(o.Evidence) {
		w.line("  ", line)
	}
	if !o.Validated && !o.AwaitsEarlier && o.Verdict != preview.Unknown && !o.Findings.Has(reason.NotValidated) {
		w.line("  This was not validated by a dry run.")
	}
}

func acceptedText(isAccepted bool) string {
	if isAccepted {
		return "  [accepted]"
	}
	return ""
}

// attempted lists what a refused apply would change.
func (w *previewWriter) attempted(fields []preview.FieldEffect) {
	for _, field := range fields {
		w.line("  ", padded("changes"), printable.Text(strings.TrimSpace(field.Path+"  "+briefValues(&field))))
	}
}

// force says what forcing an apply's conflicts would take.
func (w *previewWriter) force(o *preview.ObjectVerdict) {
	if !o.Findings.Has(reason.Conflicts) {
		return
	}
	w.line("  --force-conflicts would take these fields from their holders, and give them the next values.")
	conflicting := fieldpath.NewSet()
	for _, field := range o.Fields {
		conflicting.Insert(field.At)
	}
	for _, field := range o.IfForced {
		if !ownership.Overlaps(conflicting, field.At) {
			w.line("  It then also ", string(field.Effect), " ", printable.Text(field.Path), ".")
		}
	}
	for _, loss := range o.LossesIfForced.Reasons() {
		w.line("  ", w.styled(red, "Force loses data, or may. "), printable.Text(Sentence(loss)))
	}
}

const (
	effectWidth = len(preview.Conflicts) + 2
	valueIndent = 2 + effectWidth
)

func (w *previewWriter) field(f *preview.FieldEffect, verdict preview.Verdict) {
	effect := string(f.Effect)
	path := f.Path
	holder := ""
	if verdict == preview.Fails && f.Effect == preview.LeavesField {
		// It is left only because the apply fails, and may well be the cause.
		effect = "edited"
	}
	if f.Reordered {
		path = "the order of " + path
	}
	if f.Manager != "" {
		holder = "  held by " + f.Manager
	}
	if f.IsHandedOver {
		holder = "  handed over to " + f.Manager
	}
	w.line("  ", w.styled(effectStyles[f.Effect], padded(effect)),
		printable.Text(path), w.styled(bold, holder), acceptedText(f.Accepted))
	if f.Attribution != nil {
		w.line(strings.Repeat(" ", valueIndent), w.styled(faint, "users "), printable.Text(usersText(f.Attribution, true)))
	}
	for _, line := range valueLines(f, w.Width-valueIndent) {
		w.line(strings.Repeat(" ", valueIndent), w.styled(faint, line.label), w.styled(line.style, line.text))
	}
	if f.Rewritten {
		w.line(strings.Repeat(" ", valueIndent), "That program writes it again after any revert. Have the chart stop sending the field.")
	}
}
