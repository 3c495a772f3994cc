package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/reason"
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

// PreviewView says how to show a preview.
type PreviewView struct {
	Terminal
	// All lists each update.
	All bool
	// Gate is nil unless the preview sets the exit code.
	Gate *Gate
	// Place is what a comment is about.
	Place Place
	// isPosted is true for a text that others will read, such as a pull request's comment.
	isPosted bool
}

// block is a paragraph. Its heading is a verdict if it is about one, and its noun says what is missing if it is left out.
type block struct {
	heading, noun string
	lines         []string
}

type previewWriter struct {
	PreviewView
	blocks []*block
}

// PreviewText writes a line for each component, and then the fields behind each verdict.
func PreviewText(out io.Writer, previews *preview.Previews, view PreviewView) error {
	var paragraphs []string
	for _, b := range previewBlocks(previews, view) {
		paragraphs = append(paragraphs, strings.Join(b.lines, "\n")+"\n")
	}
	_, err := io.WriteString(out, strings.Join(paragraphs, "\n"))
	return err
}

func previewBlocks(previews *preview.Previews, view PreviewView) []*block {
	w := &previewWriter{PreviewView: view}
	w.components(previews.Components)
	for _, c := range previews.Components {
		w.runAsWhole(c)
	}
	for i := range previews.Objects {
		if o := &previews.Objects[i]; o.Verdict != preview.Updates || (view.All && !o.IsSoundHook()) {
			w.object(&previews.Objects[i])
		}
	}
	if !view.All {
		w.updates(previews.Objects)
	}
	for i := range previews.Objects {
		if !view.isPosted {
			w.diff(&previews.Objects[i])
		}
	}
	w.begin("", "the notes")
	for _, line := range slices.Concat(previews.Gaps, previewTotals(previews), previews.Notes) {
		w.line(printable.Text(line))
	}
	if view.Gate != nil {
		w.remedies(previews)
	}
	return w.blocks
}

// PreviewJSON puts each reason into words.
func PreviewJSON(out io.Writer, previews *preview.Previews) error {
	word := func(findings preview.Findings) {
		for i := range findings {
			findings[i].Reason = Sentence(findings[i].Why)
		}
	}
	for i := range previews.Components {
		c := &previews.Components[i]
		if word(c.Findings); len(c.Findings) > 0 {
			c.Reason = c.Findings[0].Reason
		}
	}
	for i := range previews.Objects {
		word(previews.Objects[i].Findings)
		word(previews.Objects[i].LossesIfForced)
		previews.Objects[i].Reason = Sentence(previews.Objects[i].Why)
	}
	return JSON(out, previews)
}

func (w *previewWriter) begin(heading, noun string) {
	w.blocks = append(w.blocks, &block{heading: heading, noun: noun})
}

func (w *previewWriter) line(parts ...string) {
	last := w.blocks[len(w.blocks)-1]
	last.lines = append(last.lines, strings.TrimRight(strings.Join(parts, ""), " "))
}

func (w *previewWriter) styled(style, text string) string {
	return styled(w.Colour, style, text)
}

// padded fills the column of effects.
func padded(text string) string {
	return text + strings.Repeat(" ", max(0, effectWidth-utf8.RuneCountInString(text)))
}

// components aligns the table before it adds colour, which has no width.
func (w *previewWriter) components(components []preview.Component) {
	if len(components) == 0 {
		return
	}
	w.begin("", "the table")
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
}

func countsText(c preview.Component) string {
	var parts []string
	if c.Findings.Verdict() == preview.Fails {
		parts = append(parts, "does not start")
	}
	if c.Accepted && c.Counts[c.Verdict] == 0 {
		parts = append(parts, "the run as a whole (accepted)")
	}
	for _, verdict := range preview.Verdicts {
		count := string(verdict) + ": " + printable.Number(c.Counts[verdict])
		switch {
		case c.Counts[verdict] == 0:
		case c.Accepted && verdict == c.Verdict:
			parts = append(parts, count+" (accepted)")
		default:
			parts = append(parts, count)
		}
	}
	if c.NotJudged > 0 {
		parts = append(parts, "not judged: "+printable.Number(c.NotJudged))
	}
	if c.Paused > 0 {
		parts = append(parts, "paused: "+printable.Number(c.Paused))
	}
	if c.NotValidated > 0 {
		parts = append(parts, "not validated: "+printable.Number(c.NotValidated))
	}
	return strings.Join(parts, ", ")
}

var runWords = map[preview.Verdict]string{
	preview.Fails: " fails as a whole", preview.Undoes: " undoes someone's work",
	preview.Unknown: " could not be checked as a whole",
}

func (w *previewWriter) runAsWhole(c preview.Component) {
	for _, finding := range c.Findings {
		verdict, name := string(finding.Verdict), w.styled(bold, c.Namespace+"/"+c.Component)
		w.begin(verdict, verdict)
		w.line(w.styled(verdictStyles[finding.Verdict], verdict), "  ", name, ": ", c.Run, runWords[finding.Verdict],
			acceptedText(finding.Accepted))
		w.sentence(finding.Why)
	}
}

func (w *previewWriter) sentence(why reason.Reason) {
	if w.isPosted {
		why.Message = cmp.Or(why.Gist, why.Message)
	}
	for _, line := range indented(Sentence(why)) {
		w.line(line)
	}
}

// indented sets the further lines of a message deeper, so that none can pass for a line of fieldwatch's own.
func indented(text string) (lines []string) {
	indent := "  "
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, indent+printable.Text(strings.ReplaceAll(line, "\t", "  ")))
		indent = "    | "
	}
	return lines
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
			"; it takes a manifest, and the permission to write. "+
			"Conflicts are still found, but not what validation, defaults or admission would do.")
	}
	if awaitEarlier > 0 {
		lines = append(lines, "The API server could check "+printable.Count(awaitEarlier, "object")+
			" only in part, because it does not yet have the namespace, the CRD or whatever else an earlier step makes.")
	}
	return lines
}
