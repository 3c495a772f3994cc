package report

import (
	"cmp"
	"maps"
	"slices"
)

// Report draws the conclusions from all that has been read.
func (t *Tally) Report() *Report {
	report := &Report{Schema: 1, Input: t.input, Proposals: t.proposals(), Timeline: t.timeline.timeline()}
	for _, totals := range t.heartbeats {
		report.Input.Dropped += totals.Dropped
		report.Input.Unjudged += totals.Errors
	}
	for id, history := range t.histories {
		j := t.newJoin(id, history)
		report.Findings = append(report.Findings, j.findings()...)
		for key, seen := range history.pauses {
			report.Pauses = append(report.Pauses, Pause{j.object, key.event, key.Who, key.pausedBy, seen.span()})
		}
		if history.isPaused() && j.goneAt.time.IsZero() {
			report.Paused = append(report.Paused, j.object)
		}
	}
	slices.SortFunc(report.Findings, compareFindings)
	slices.SortFunc(report.Paused, compareObjects)
	slices.SortFunc(report.Pauses, func(a, b Pause) int {
		return cmp.Or(compareObjects(a.Object, b.Object), a.Last.Compare(b.Last), cmp.Compare(a.Event, b.Event), compareWho(a.Who, b.Who), cmp.Compare(a.PausedBy, b.PausedBy))
	})
	report.Outlooks, report.Writers = shares(report.Findings), t.writersOf(report.Findings)
	return report
}

func shares(findings []Finding) []Share {
	counts := map[Outlook]int{}
	for i := range findings {
		counts[findings[i].Outlook]++
	}
	result := make([]Share, len(outlooks))
	for i, outlook := range outlooks {
		result[i] = Share{outlook, counts[outlook]}
	}
	return result
}

func (t *Tally) writersOf(findings []Finding) []Writer {
	type touched struct {
		components, kinds map[string]bool
		findings          int
	}
	byWriter := map[Who]*touched{}
	for i := range findings {
		finding := &findings[i]
		seen := entry(byWriter, finding.Who)
		if seen.findings++; seen.findings == 1 {
			seen.components, seen.kinds = map[string]bool{}, map[string]bool{}
		}
		seen.components[finding.Component], seen.kinds[finding.Kind] = true, true
	}
	var writers []Writer
	for who, seen := range byWriter {
		delete(seen.components, "")
		writers = append(writers, Writer{who, entry(t.writers, who).span(), slices.Sorted(maps.Keys(seen.components)), slices.Sorted(maps.Keys(seen.kinds)), seen.findings})
	}
	slices.SortFunc(writers, func(a, b Writer) int { return cmp.Or(b.Count-a.Count, compareWho(a.Who, b.Who)) })
	return writers
}

func compareFindings(a, b Finding) int {
	if order := compareObjects(a.Object, b.Object); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.Path, b.Path), a.Last.Compare(b.Last), compareWho(a.Who, b.Who), cmp.Compare(a.Change, b.Change),
		compareBools(a.Allowed, b.Allowed), slices.Compare(a.Evidence, b.Evidence))
}

// compareObjects puts the objects of no component last.
func compareObjects(a, b Object) int {
	return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), compareBools(a.Component == "", b.Component == ""), cmp.Compare(a.Component, b.Component),
		cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Policy, b.Policy))
}

func compareWho(a, b Who) int {
	return cmp.Or(cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.User, b.User))
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	default:
		return 1
	}
}
