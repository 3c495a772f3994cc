package render

import (
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

var diffStyles = map[byte]string{'-': red, '+': green, '@': faint}

// diffTitle names an object, and says what becomes of it. fieldwatch-helmfile reads those words.
func diffTitle(o *preview.ObjectVerdict) string {
	what := map[preview.Fate]string{preview.Created: "new", preview.Deleted: "deleted", preview.MadeAnew: "made anew", "": "changed"}[o.Fate]
	switch {
	case o.Hook != "":
		what = "a " + o.Hook + " hook"
	case o.Verdict == preview.Fails:
		what = "if it did not fail"
	}
	return printable.Text(o.Key().String() + " (" + what + ")")
}

func diffLines(o *preview.ObjectVerdict) (lines []string) {
	for line := range strings.SplitSeq(strings.TrimSuffix(o.Diff, "\n"), "\n") {
		lines = append(lines, printable.Text(strings.ReplaceAll(line, "\t", "    ")))
	}
	return lines
}

// diff writes nothing for an object that has none.
func (w *previewWriter) diff(o *preview.ObjectVerdict) {
	if o.Diff == "" {
		return
	}
	w.begin("", "a diff")
	w.line(w.styled(bold, "--- "+printable.Text(o.Key().String())+" (live)"))
	w.line(w.styled(bold, "+++ "+diffTitle(o)))
	for _, line := range diffLines(o) {
		w.line(w.styled(diffStyles[line[0]], line))
	}
}
