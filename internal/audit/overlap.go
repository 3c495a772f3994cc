package audit

import (
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
)

// fields describes the wanted changes of an update. A create or a delete has none.
func (j *judgement) fields(wanted func(*ownership.Change) bool) []Field {
	if j.Operation != Update {
		return nil
	}
	var fields []Field
	for i := range j.Effect.Changes {
		change := &j.Effect.Changes[i]
		if !wanted(change) {
			continue
		}
		field := newField(change.Path, change.HeldBefore, j.writer.Manager)
		field.Change, field.Overlap = change.Kind, j.overlap(change)
		if j.policy.Spec.LogValues && mayShowValues(j.After, change) {
			field.Old, field.New = shown(change.Old), shown(change.New)
		}
		fields = append(fields, field)
	}
	return fields
}

func newField(path ownership.Path, holders []string, own string) Field {
	field := Field{Path: path.String()}
	for _, holder := range holders {
		if holder != own {
			field.Others = append(field.Others, holder)
		}
	}
	field.Exclusive = len(field.Others) == 0
	return field
}

func (j *judgement) overlap(change *ownership.Change) Overlap {
	switch {
	case !j.Before.Tracked():
		return UnknownOverlap
	case change.Kind == ownership.Claimed && slices.ContainsFunc(change.HeldBefore, j.isOwners) && slices.ContainsFunc(change.HeldAfter, j.isOwners):
		return Shared
	case slices.ContainsFunc(change.HeldBefore, j.isOwners):
		return Taken
	case slices.ContainsFunc(j.Effect.LostElsewhere, j.isOwners):
		return UnknownOverlap
	default:
		return NoOverlap
	}
}

// assess says what the write as a whole cost the owner.
func (j *judgement) assess(record *Record) {
	record.Overlap = NoOverlap
	for _, field := range record.Fields {
		record.Overlap = Graver(record.Overlap, field.Overlap)
	}
	switch j.Operation {
	case Update:
		stripped := slices.ContainsFunc(j.Effect.Stripped, j.isOwners)
		record.TrackingReset = stripped || j.Effect.Wiped
		record.MarkerRemoved = j.policy.Spec.MarkerRemoved(j.Before, j.After)
		if stripped {
			record.Overlap = Taken
		}
	case Delete:
		if j.Before.HeldBy(j.isOwners) {
			record.Overlap = Taken
		} else if !j.Before.Tracked() {
			record.Overlap = UnknownOverlap
		}
	}
}
