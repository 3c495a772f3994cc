package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/printable"
)

// This file has the sentences that the text and the page share.

// Headline sums the report up.
func (r *Report) Headline() string {
	headline := fmt.Sprintf("%s by %s, from %s", printable.Count(len(r.Findings), "finding"), printable.Count(len(r.Writers), "writer"), printable.Count(r.Input.Records, "record"))
	if r.Input.First.IsZero() {
		return headline + "."
	}
	return fmt.Sprintf("%s between %s and %s.", headline, timeText(r.Input.First), timeText(r.Input.Last))
}

// Gaps says what the report could not take into account.
func (in Input) Gaps() []string {
	var gaps []string
	add := func(count int, noun, format string) {
		if count > 0 {
			gaps = append(gaps, fmt.Sprintf(format, printable.Count(count, noun)))
		}
	}
	add(in.Skipped-in.Broken-in.TooLong-in.NewerSchema, "line", "Skipped %s of other text, such as diagnostics.")
	add(in.Broken, "line", "Skipped %s with a damaged record or an unknown event.")
	add(in.TooLong, "line", "Skipped %s longer than 4 MiB.")
	add(in.NewerSchema, "line", "Skipped %s in a newer format; use a newer fieldwatch.")
	add(in.Dropped, "record", "The webhook dropped %s.")
	add(in.Unjudged, "request", "The webhook could not judge %s.")
	add(in.UnlistedFields, "field", "Records at their size limit left out %s.")
	add(in.IncompleteScans, "scan", "%s could not read everything.")
	if in.LatestScan.IsZero() && in.Records > 0 {
		gaps = append(gaps, "There is no scan among the records. Add the output of `fieldwatch scan -o json` to see what survives.")
	}
	return gaps
}

// Deed says what was done, without the path.
func (f Finding) Deed() string {
	deed := string(f.Change)
	if f.Change == replaced {
		deed = "forced replacement"
	}
	if f.PropagationPolicy != "" {
		deed += " (" + f.PropagationPolicy + ")"
	}
	if f.Allowed {
		deed += " (allowed)"
	}
	return deed
}

// Subject is the path, or a word for the whole object.
func (f Finding) Subject() string {
	return cmp.Or(f.Path, "(the object)")
}

// Place is the cluster and the component.
func (o Object) Place() string {
	return strings.TrimPrefix(o.Cluster+": "+cmp.Or(o.Component, "no component"), ": ")
}

func cellTime(at time.Time) string {
	if at.IsZero() {
		return "-"
	}
	return timeText(at)
}

// few lists the first names, and counts the rest.
func few(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return cmp.Or(strings.Join(names, ", "), "-")
}
