package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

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
	Out  io.Writer
	JSON bool
	Terminal
	// ShowCluster is false when all lines are known to be about one.
	ShowCluster bool
}

// Write writes each line as one JSON object, or as text below a heading for its write.
func (h History) Write(lines []report.Line) error {
	out, heading, listed := bufio.NewWriter(h.Out), "", map[string]bool{}
	for len(lines) > 0 {
		l, count := &lines[0], 1
		if h.JSON {
			encoded, _ := json.Marshal(l, jsontext.AllowInvalidUTF8(true)) // Its texts and times all encode.
			fmt.Fprintln(out, printable.Text(string(encoded)))             // Flush reports a failure.
		} else {
			if next := h.heading(l); next != heading {
				heading, listed = next, map[string]bool{}
				fmt.Fprintln(out, heading)
			}
			for count < len(lines) && areOfOneMap(l, &lines[count]) {
				count++
			}
			// A revert passes on each value that it has just written.
			if l.Change != analysis.Reassigned || !listed[l.Path] {
				fmt.Fprintln(out, h.change(l, count))
			}
			for i := range count {
				listed[lines[i].Path] = true
			}
		}
		lines = lines[count:]
	}
	return out.Flush()
}

func areOfOneMap(a, b *report.Line) bool {
	isOneWrite := a.ObjectRef == b.ObjectRef && a.Who == b.Who && a.Time.Equal(b.Time)
	isOfOneWhole, isAlike := a.Whole != "" && a.Whole == b.Whole, a.Change == b.Change && a.TakenBack.Equal(b.TakenBack)
	return isOneWrite && isOfOneWhole && isAlike
}

// part is a text and its style.
type part struct{ style, text string }

// fitted starts a new line before a part that has no room.
func (h History) fitted(indent string, parts ...part) string {
	line, used := indent, len(indent)
	for i, p := range slices.DeleteFunc(parts, func(p part) bool { return p.text == "" }) {
		width := utf8.RuneCountInString(p.text)
		switch {
		case i == 0:
		case used+2+width > h.Width:
			line, used = line+"\n      ", 6
		default:
			line, used = line+"  ", used+2
		}
		line, used = line+styled(h.Colour, p.style, p.text), used+width
	}
	return line
}

func (h History) heading(l *report.Line) string {
	var cluster, doubt, note string
	if h.ShowCluster {
		cluster = l.ClusterLabel()
	}
	switch {
	case l.Reason == analysis.WrongUser:
		doubt = "[borrowed name]"
	case l.MayBeOwner:
		note = "[may be the owner]"
	case l.Alert != "":
		note = "[alert: " + string(l.Alert) + "]"
	}
	return h.fitted("", part{faint, outlook.TimeText(l.Time)}, part{faint, cluster}, part{plain, shortName(l.Kind, l.Namespace, l.Name)},
		part{bold, l.String()}, part{red, doubt}, part{faint, note})
}

// change takes the first of some lines that are about one map.
func (h History) change(l *report.Line, fields int) string {
	path, change := cmp.Or(l.Path, "the object"), values(l.Old, l.New)
	if room := max(h.Width-len("       → "), 2*minValueWidth) / 2; l.Old != nil && l.New != nil && len(change) > 2*room {
		from := commonPrefix(*l.Old, *l.New)
		change = cut(*l.Old, from, room) + " → " + cut(*l.New, from, room)
	}
	if l.Change == analysis.Reassigned || l.Change == analysis.Claimed {
		change = "" // The value stays.
	}
	if l.Change == outlook.Moved {
		change = l.MovedFrom + " → " + l.MovedTo
	}
	if fields > 1 {
		path, change = l.Whole+" ("+printable.Count(fields, "field")+")", ""
	}
	if inPod, isInPod := strings.CutPrefix(path, ".spec.template.spec."); isInPod {
		path = "…" + inPod
	}
	style, verb := verbOf(l)
	return h.fitted("  ", part{style, verb}, part{plain, path}, part{bold, change}, answerTo(l))
}

func verbOf(l *report.Line) (style, verb string) {
	verb = record.VerbOf(l.Event, l.Change, l.Overlap).OfPath
	switch {
	case l.Change == outlook.Reset:
		return red, "lost the tracking of"
	case l.Event == analysis.OptedOut:
		return red, "opted out"
	case l.Path == "":
		return yellow, string(l.Change)
	case l.Event == analysis.Reclaimed:
		return green, verb
	case l.ToOwner:
		return green, "handed over to the owner"
	case l.Overlap == analysis.Taken:
		return red, verb
	default:
		return yellow, verb
	}
}

// answerTo says what came of a write, if anything is known.
func answerTo(l *report.Line) part {
	switch {
	case l.Stored == history.NotStored.String():
		return part{faint, "[not stored]"}
	case l.TakenBackPart != "":
		inside := strings.TrimPrefix(l.TakenBackPart, l.Path)
		return part{green, "[the owner took back its " + inside + " at " + outlook.TimeText(l.TakenBack) + "]"}
	case !l.TakenBack.IsZero():
		return part{green, "[the owner took it back at " + outlook.TimeText(l.TakenBack) + "]"}
	case l.Stored == history.Doubtful.String():
		return part{faint, "[perhaps not stored]"}
	case l.Outlook != "" && l.Outlook != outlook.Unknown && l.Outlook != outlook.Held:
		return part{faint, "[" + l.Outlook.ClaimAbout(l.Change) + "]"}
	default:
		return part{}
	}
}
