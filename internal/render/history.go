package render

import (
	"bufio"
	"cmp"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/records/report"
)

// History writes a history's lines. It aligns nothing, so that lines can follow at any time.
type History struct {
	Out          io.Writer
	JSON, Colour bool
	// ShowCluster and ShowObject are false when all lines are known to be about one.
	ShowCluster, ShowObject bool
}

// Write writes lines as text, or as one JSON object each.
func (h History) Write(lines []report.Line) error {
	out := bufio.NewWriter(h.Out)
	for i := range lines {
		text := h.text(&lines[i])
		if h.JSON {
			encoded, _ := json.Marshal(&lines[i], jsontext.AllowInvalidUTF8(true)) // Its texts and times all encode.
			text = printable.Text(string(encoded))
		}
		_, _ = out.WriteString(text + "\n") // Flush reports a failure.
	}
	return out.Flush()
}

func (h History) text(l *report.Line) string {
	var parts []string
	add := func(style, text string) {
		if text != "" {
			parts = append(parts, styled(h.Colour, style, text))
		}
	}
	add(faint, outlook.TimeText(l.Time))
	if h.ShowCluster {
		add(faint, l.ClusterLabel())
	}
	if h.ShowObject {
		add(plain, shortName(l.Kind, l.Namespace, l.Name))
	}
	add(bold, l.String())
	add(verbOf(l))
	add(plain, cmp.Or(l.Path, "the object"))
	add(bold, values(l.Old, l.New))
	add(answerTo(l))
	return strings.Join(parts, "  ")
}

func verbOf(l *report.Line) (style, verb string) {
	verb = record.VerbOf(l.Event, l.Change, l.Overlap).OfPath
	switch {
	case l.Change == outlook.Reset:
		return red, "lost the tracking of"
	case l.Path == "":
		return yellow, string(l.Change)
	case l.Event == analysis.Reclaimed:
		return green, verb
	case l.Overlap == analysis.Taken:
		return red, verb
	default:
		return yellow, verb
	}
}

func answerTo(l *report.Line) (style, answer string) {
	stored := map[string]string{
		history.Presumed.String(): "presumably stored", history.Confirmed.String(): "stored",
		history.Doubtful.String(): "perhaps not stored", history.NotStored.String(): "not stored",
	}[l.Stored]
	if l.Reason == analysis.WrongUser {
		stored = "borrowed name; " + stored
	}
	switch {
	case l.TakenBackPart != "":
		part := strings.TrimPrefix(l.TakenBackPart, l.Path)
		return green, "[" + stored + "; the owner took back its " + part + " at " + outlook.TimeText(l.TakenBack) + "]"
	case !l.TakenBack.IsZero():
		return green, "[" + stored + "; the owner took it back at " + outlook.TimeText(l.TakenBack) + "]"
	case l.Outlook != "" && l.Outlook != outlook.NotStored:
		return faint, "[" + stored + "; " + string(l.Outlook) + "]"
	default:
		return faint, "[" + stored + "]"
	}
}
