package audit

import (
	"slices"
	"strings"
)

// togglesPause is false for a delete, which resumes nothing.
func (j *judgement) togglesPause() bool {
	spec := &j.policy.Spec
	return j.After != nil && (spec.PauseMarker(j.Before) == nil) != (spec.PauseMarker(j.After) == nil)
}

func (j *judgement) onPause() (Record, bool) {
	if !j.togglesPause() {
		return Record{}, false
	}
	var record Record
	if marker := j.policy.Spec.PauseMarker(j.After); marker != nil {
		record = j.record(Paused)
		record.PausedBy = strings.Join(j.After.Holders(marker...), ",")
	} else {
		holders := j.Before.Holders(j.policy.Spec.PauseMarker(j.Before)...)
		record = j.record(Resumed)
		record.PausedBy, record.LiftedBy = strings.Join(holders, ","), j.lifter(holders)
	}
	record.Level = levelWarn
	return record, true
}

func (j *judgement) lifter(holders []string) Lifter {
	switch {
	case len(holders) == 0:
		return UnknownLifter
	case slices.Contains(holders, j.writer.Manager):
		return SameManager
	case j.writer.Manager != "":
		return OtherManager
	case j.policy.Spec.Owner.Is(j.writer) && !slices.ContainsFunc(holders, j.isOwners):
		// A removal leaves no name, but the user shows that it was the owner.
		return OtherManager
	default:
		return UnknownLifter
	}
}
