// Package render words and lays out reports, histories, previews and plans: as text, JSON, CSV, a page or a script.
// In each, users' text stays text.
package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/records/report"
)

// This file has the sentences that the formats share.

// introduction says what the report has, and how far its evidence reaches.
func introduction(r *report.Report) []string {
	sentences := append([]string{headline(r)}, activity(&r.Input)...)
	if r.Open > 0 {
		sentences = append(sentences, "Each outlook rests on what was last seen. `fieldwatch preview` says what the owner's next run will do.")
	}
	return sentences
}

func headline(r *report.Report) string {
	sentence := fmt.Sprintf("%s, %s open, by %s", printable.Count(len(r.Findings), "finding"),
		printable.Number(r.Open), printable.Count(len(r.Writers), "writer"))
	if len(r.Clusters) > 1 {
		sentence += " in " + printable.Count(len(r.Clusters), "cluster")
	}
	return sentence + ", from " + reach(&r.Input) + "."
}

// deed says what was done, without the path.
func deed(f *report.ListedFinding) string {
	text := string(f.Change)
	if f.Change == outlook.Replaced {
		text = "forced replacement"
	}
	if f.PropagationPolicy != "" {
		text += " (" + f.PropagationPolicy + ")"
	}
	if f.Fields > 0 {
		text += " (" + printable.Count(f.Fields, "field") + ")"
	}
	if f.Allowed {
		text += " (allowed)"
	}
	if f.Reason == analysis.WrongUser {
		text += " (under a borrowed name)"
	}
	return text
}

// values returns "old → new", or "" if neither was logged.
func values(old, now *string) string {
	if old == nil && now == nil {
		return ""
	}
	shown := func(value *string) string {
		switch {
		case value == nil:
			return "(none)"
		case *value == "":
			return `""`
		default:
			return *value
		}
	}
	return shown(old) + " → " + shown(now)
}

func subject(path string) string {
	return cmp.Or(path, "(the object)")
}

// shortName leaves out the kind's group.
func shortName(kind, namespace, name string) string {
	kind, _, _ = strings.Cut(kind, ".")
	return record.ObjectName(kind, namespace, name)
}

// spread counts the clusters in which a group is open, or else those in which it occurred.
func spread(g *report.Group) string {
	state := report.Open
	if g.OpenClusters == 0 {
		state = report.Closed
	}
	return printable.Number(cmp.Or(g.OpenClusters, g.Clusters)) + " of " + printable.Count(g.Of, "cluster") + ", " + state
}

// outlooksOf puts the commonest first.
func outlooksOf(g *report.Group) string {
	if len(g.Outlooks) == 1 {
		return g.Outlooks[0].Outlook.Meaning().Label
	}
	var parts []string
	largestFirst := func(a, b report.Share) int { return b.Findings - a.Findings }
	for _, share := range slices.SortedStableFunc(slices.Values(g.Outlooks), largestFirst) {
		parts = append(parts, printable.Number(share.Findings)+" "+share.Outlook.Meaning().Label)
	}
	return strings.Join(parts, ", ")
}

func cellTime(at time.Time) string {
	if at.IsZero() {
		return "-"
	}
	return outlook.TimeText(at)
}
