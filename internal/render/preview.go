package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

// Terminal is what is known about where text goes.
type Terminal struct {
	// Width is what values are cut to.
	Width  int
	Colour bool
}

var verdictStyles = map[preview.Verdict]string{
	preview.Fails: red, preview.Destroys: red, preview.Undoes: yellow, preview.Unknown: bold, preview.Clean: green,
}

var effectStyles = map[preview.Effect]string{
	preview.Conflicts: red,
	preview.Resets:    yellow,
	preview.Removes:   yellow,
	preview.Restores:  yellow,
}

// maxUpdates are shown of an object. They are what the user asked for, and would bury the rest.
const maxUpdates = 5

type previewWriter struct {
	Terminal
	out *bufio.Writer
}

// PreviewText writes a line for each component, and then the fields behind each verdict.
func PreviewText(out io.Writer, previews *preview.Previews, terminal Terminal) error {
	w := previewWriter{Terminal: terminal, out: bufio.NewWriter(out)}
	w.components(previews.Components)
	for _, c := range previews.Components {
		w.obstacle(c)
	}
	for i := range previews.Objects {
		w.object(&previews.Objects[i])
	}
	for _, line := range slices.Concat(previews.Gaps, previewTotals(previews), previews.Notes) {
		w.line(printable.Text(line))
	}
	return w.out.Flush()
}

// PreviewJSON puts each reason into words.
func PreviewJSON(out io.Writer, previews *preview.Previews) error {
	for i := range previews.Components {
		previews.Components[i].Reason = Sentence(cmp.Or(previews.Components[i].Obstacle, previews.Components[i].Doubt))
	}
	for i := range previews.Objects {
		previews.Objects[i].Reason = Sentence(previews.Objects[i].Why)
	}
	return JSON(out, previews)
}

func (w previewWriter) line(parts ...string) {
	fmt.Fprintln(w.out, strings.TrimRight(strings.Join(parts, ""), " ")) // Flush reports a failure.
}

func (w previewWriter) styled(style, text string) string {
	return styled(w.Colour, style, text)
}

func padded(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-utf8.RuneCountInString(text)))
}

// components aligns the table before it adds colour, which has no width.
func (w previewWriter) components(components []preview.Component) {
	if len(components) == 0 {
		return
	}
	var table strings.Builder
	page := printable.NewPage(&table)
	page.Row("VERDICT", "NAMESPACE", "COMPONENT", "POLICY", "OBJECTS")
	for _, c := range components {
		page.Row(string(c.Verdict), cmp.Or(c.Namespace, "-"), cmp.Or(c.Component, "(none)"), cmp.Or(c.Policy, "-"), countsText(c))
	}
	_ = page.Flush() // A Builder takes everything.
	for line := range strings.Lines(table.String()) {
		verdict, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		w.line(w.styled(verdictStyles[preview.Verdict(verdict)], verdict), " ", rest)
	}
	w.line()
}

func countsText(c preview.Component) string {
	var parts []string
	if !c.Obstacle.IsZero() {
		parts = append(parts, "does not start")
	}
	for _, verdict := range preview.Verdicts {
		if count := c.Counts[verdict]; count > 0 {
			parts = append(parts, string(verdict)+": "+printable.Number(count))
		}
	}
	if c.Paused > 0 {
		parts = append(parts, "paused: "+printable.Number(c.Paused))
	}
	if c.NotValidated > 0 {
		parts = append(parts, "not validated: "+printable.Number(c.NotValidated))
	}
	return strings.Join(parts, ", ")
}

func (w previewWriter) obstacle(c preview.Component) {
	name := w.styled(bold, c.Namespace+"/"+c.Component)
	switch {
	case !c.Obstacle.IsZero():
		w.line(w.styled(red, string(preview.Fails)), "  ", name, ": ", c.Run, " fails as a whole")
	case !c.Doubt.IsZero():
		w.line(w.styled(bold, string(preview.Unknown)), "  ", name, ": ", c.Run, " cannot be told as a whole")
	default:
		return
	}
	w.sentence(cmp.Or(c.Obstacle, c.Doubt))
	w.line()
}

// sentence indents the further lines of a message deeper, so that none can pass for a line of the preview's own.
func (w previewWriter) sentence(why reason.Reason) {
	indent := "  "
	for line := range strings.SplitSeq(Sentence(why), "\n") {
		w.line(indent, printable.Text(strings.ReplaceAll(line, "\t", "  ")))
		indent = "    | "
	}
}

func (w previewWriter) object(o *preview.ObjectVerdict) {
	of := ""
	if o.Component != "" {
		of = " of " + o.Component
	}
	if o.Hook != "" {
		of = ", a " + o.Hook + " hook" + of
	}
	w.line(w.styled(verdictStyles[o.Verdict], string(o.Verdict)), "  ", w.styled(bold, record.ObjectName(o.Kind, o.Namespace, o.Name)),
		printable.Text(of), "  ", w.styled(faint, printable.Text(methodText(o.Evidence))))
	if !o.Why.IsZero() {
		w.sentence(o.Why)
	}
	updates := 0
	for i := range o.Fields {
		field := &o.Fields[i]
		if field.Effect == preview.UpdatesField {
			updates++
		}
		if field.Path != "" && (field.Effect != preview.UpdatesField || updates <= maxUpdates) {
			w.field(field, o.Verdict)
		}
	}
	if updates > maxUpdates {
		w.line("  It updates ", printable.Count(updates-maxUpdates, "more field"), "; -o json has them all.")
	}
	if o.RestartsPods {
		w.line("  Pods restart.")
	}
	for _, line := range caveats(o.Evidence) {
		w.line("  ", line)
	}
	if !o.Validated && !o.AwaitsEarlier && o.Verdict != preview.Unknown {
		w.line("  This was not validated by a dry run.")
	}
	w.line()
}

const (
	effectWidth = len(preview.Conflicts) + 2
	valueIndent = 2 + effectWidth
)

func (w previewWriter) field(f *preview.FieldEffect, verdict preview.Verdict) {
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
	w.line("  ", w.styled(effectStyles[f.Effect], padded(effect, effectWidth)), printable.Text(path), w.styled(bold, holder))
	if f.Attribution != nil {
		w.line(strings.Repeat(" ", valueIndent), w.styled(faint, "users "), printable.Text(usersText(f.Attribution, true)))
	}
	for _, line := range valueLines(f, w.Width-valueIndent) {
		w.line(strings.Repeat(" ", valueIndent), w.styled(faint, line.label), w.styled(line.style, line.text))
	}
}

func previewTotals(previews *preview.Previews) (lines []string) {
	objects, notValidated, awaitEarlier := 0, 0, 0
	for _, c := range previews.Components {
		notValidated, awaitEarlier = notValidated+c.NotValidated-c.AwaitEarlier, awaitEarlier+c.AwaitEarlier
		for _, count := range c.Counts {
			objects += count
		}
	}
	if len(previews.Components) == 0 {
		return []string{"Nothing was judged, so nothing is known about any owner's next apply."}
	}
	lines = append(lines, fmt.Sprintf("Previewed %s of %s. Nothing was changed.",
		printable.Count(objects, "object"), printable.Count(len(previews.Components), "component")))
	if notValidated > 0 {
		lines = append(lines, "No dry run was possible for "+printable.Count(notValidated, "object")+
			"; it takes the same permission as the write. "+
			"Conflicts are still found, but not what validation, defaults or admission would do.")
	}
	if awaitEarlier > 0 {
		lines = append(lines, "The API server could check "+printable.Count(awaitEarlier, "object")+
			" only in part, because it does not yet have the namespace, the CRD or whatever else an earlier step makes.")
	}
	return lines
}
