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
	"github.com/fieldwatch/fieldwatch/internal/logs"
	"github.com/fieldwatch/fieldwatch/internal/outlook"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/record"
	"github.com/fieldwatch/fieldwatch/internal/report"
)

// This file has the sentences that the formats share.

func headline(r *report.Report) string {
	sentence := fmt.Sprintf("%s, %s open, by %s", printable.Count(len(r.Findings), "finding"), printable.Number(r.Open), printable.Count(len(r.Writers), "writer"))
	if len(r.Clusters) > 1 {
		sentence += " in " + printable.Count(len(r.Clusters), "cluster")
	}
	if sentence += ", from " + printable.Count(r.Input.Records, "record"); r.Input.First.IsZero() {
		return sentence + "."
	}
	return fmt.Sprintf("%s between %s and %s.", sentence, outlook.TimeText(r.Input.First), outlook.TimeText(r.Input.Last))
}

// Gaps says what a report could not take into account.
func Gaps(r *report.Report) []string {
	in := &r.Input
	gaps := SkipNotes(in.Skips, in.EmptySources)
	add := func(count int, noun, format string) {
		if count > 0 {
			gaps = append(gaps, fmt.Sprintf(format, printable.Count(count, noun)))
		}
	}
	add(in.Dropped, "record", "The webhook dropped %s.")
	add(in.Unjudged, "request", "The webhook could not judge %s.")
	add(in.UnlistedFields, "field", "Records at their size limit left out %s.")
	add(in.IncompleteScans, "scan", "%s could not read everything.")
	switch {
	case len(r.Findings) == 0 && r.Filtered:
		gaps = append(gaps, "No finding matches the filters. They match exactly, with * for any text.")
	case in.LatestScan.IsZero() && in.Records > 0:
		gaps = append(gaps, "There is no scan among the records. Add the output of `fieldwatch scan -o json` to see what survives.")
	}
	if r.Rejudged != nil {
		gaps = append(gaps, fmt.Sprintf("Policy %s would quiet %s of %s.", strings.Join(r.Rejudged.Policies, ", "), printable.Number(r.Rejudged.Quieted), printable.Count(len(r.Findings), "finding")))
	}
	return gaps
}

// SkipNotes says which input was not used.
func SkipNotes(skips logs.Skips, emptySources []string) (notes []string) {
	add := func(count int, format string) {
		if count > 0 {
			notes = append(notes, fmt.Sprintf(format, printable.Count(count, "line")))
		}
	}
	add(skips.Skipped-skips.Broken-skips.TooLong-skips.NewerSchema, "Skipped %s of other text, such as diagnostics.")
	add(skips.Broken, "Skipped %s with a damaged record, such as one with an unknown event, a retyped number or no RFC 3339 time.")
	add(skips.TooLong, "Skipped %s with a record or a string longer than 4 MiB.")
	add(skips.NewerSchema, "Skipped %s in a newer format; use a newer fieldwatch.")
	if len(emptySources) > 0 {
		notes = append(notes, "Found no record in "+firstOf(emptySources, 10)+".")
	}
	return notes
}

// coverage says which clusters the findings may be incomplete for.
func coverage(r *report.Report) (notes []string) {
	add := func(what string, applies func(*report.Cluster) bool) {
		var names []string
		for i := range r.Clusters {
			if applies(&r.Clusters[i]) {
				names = append(names, r.Clusters[i].Label())
			}
		}
		if len(names) > 0 {
			notes = append(notes, fmt.Sprintf("%s %s: %s", printable.Count(len(names), "cluster"), what, firstOf(names, 5)))
		}
	}
	if len(r.Clusters) > 1 {
		add("went silent", func(c *report.Cluster) bool { return c.Silent })
		add("dropped records", func(c *report.Cluster) bool { return c.Dropped > 0 })
		add("never scanned", func(c *report.Cluster) bool { return c.LatestScan.IsZero() })
	}
	return notes
}

// deed says what was done, without the path.
func deed(f *report.Finding) string {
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

func place(o *report.Object) string {
	return strings.TrimPrefix(o.ClusterLabel()+": "+cmp.Or(o.Component, "no component"), ": ")
}

// shortName leaves out the kind's group.
func shortName(kind, namespace, name string) string {
	kind, _, _ = strings.Cut(kind, ".")
	return record.ObjectName(kind, namespace, name)
}

func spread(g *report.Group) string {
	return printable.Number(g.Clusters) + " of " + printable.Count(g.Of, "cluster")
}

// outlooksOf puts the commonest first.
func outlooksOf(g *report.Group) string {
	if len(g.Outlooks) == 1 {
		return string(g.Outlooks[0].Outlook)
	}
	var parts []string
	for _, share := range slices.SortedStableFunc(slices.Values(g.Outlooks), func(a, b report.Share) int { return b.Findings - a.Findings }) {
		parts = append(parts, printable.Number(share.Findings)+" "+string(share.Outlook))
	}
	return strings.Join(parts, ", ")
}

func cellTime(at time.Time) string {
	if at.IsZero() {
		return "-"
	}
	return outlook.TimeText(at)
}

// firstOf lists the first names, and counts the rest.
func firstOf(names []string, shown int) string {
	if len(names) > shown {
		return strings.Join(names[:shown], ", ") + " and " + printable.Number(len(names)-shown) + " more"
	}
	return cmp.Or(strings.Join(names, ", "), "-")
}
