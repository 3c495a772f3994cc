package analysis

import (
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
)

// fields describes the wanted changes of an update. A create or a delete has none.
func (j *judgement) fields(changes []ownership.Change, wanted func(*ownership.Change) bool) []Field {
	if j.operation() != Update {
		return nil
	}
	var fields []Field
	keeping := j.keeping()
	for i := range changes {
		change := &changes[i]
		if !wanted(change) {
			continue
		}
		field := Field{
			Path:         Path(change.Path),
			Whole:        firstSteps(change.Path, change.Whole),
			APIVersion:   change.APIVersion,
			Change:       Change(change.Kind),
			Overlap:      j.overlap(change),
			Holders:      change.HeldBefore,
			HoldersAfter: change.HeldAfter,
		}
		field.ToOwner = change.Kind == ownership.Reassigned &&
			len(change.HeldAfter) > 0 &&
			!slices.ContainsFunc(change.HeldAfter, j.isNotOwners) &&
			lostBy(change, j.isNotOwners)
		field.Kept = keptOf(keeping, change.Path, field.Change != Removed)
		field.Old, field.New = j.valuesOf(change)
		fields = append(fields, field)
	}
	sortByPath(fields)
	return fields
}

func (j *judgement) overlap(change *ownership.Change) Overlap {
	held := slices.ContainsFunc(change.HeldBefore, j.isOwners)
	holds := slices.ContainsFunc(change.HeldAfter, j.isOwners)
	isUnheldValue := change.Kind != ownership.Added && len(change.HeldBefore) == 0
	switch {
	case !j.before.Tracked():
		return UnknownOverlap
	case held && change.ValueStays() && holds && !lostBy(change, j.isOwners):
		return Shared
	case held:
		return Taken
	case j.ownerLostElsewhere(), isUnheldValue && slices.ContainsFunc(change.SentWholeBy, j.isOwners):
		return UnknownOverlap
	default:
		return NoOverlap
	}
}

func (j *judgement) ownerLostElsewhere() bool {
	return slices.ContainsFunc(j.effect.LostElsewhere, func(change ownership.Change) bool { return j.isOwners(change.HeldBefore[0]) })
}

// addCost says what the write as a whole cost the owner.
func (j *judgement) addCost(finding *Finding) {
	finding.Overlap = NoOverlap
	for i := range finding.Fields {
		finding.Overlap.raiseTo(finding.Fields[i].Overlap)
	}
	switch finding.Operation {
	case Update:
		finding.MarkerRemoved = j.spec.MarkerRemoved(j.before, j.after)
		finding.TrackingReset = j.resetsTracking()
		j.addReset(finding)
		if j.resetsTracking() && j.before.HeldBy(j.isOwners) {
			finding.Overlap = Taken
		} else if finding.ResetCauseUnknown {
			finding.Overlap.raiseTo(UnknownOverlap)
		}
	case Delete:
		if j.before.HeldBy(j.isOwners) {
			finding.Overlap = Taken
		} else if !j.before.Tracked() {
			finding.Overlap = UnknownOverlap
		}
	}
}

// resetsTracking reports whether the writer itself emptied managedFields, or left a field of the owner's without any holder.
func (j *judgement) resetsTracking() bool {
	cutsOwner := func(change ownership.Change) bool {
		return change.Kind == ownership.Reassigned && len(change.HeldAfter) == 0 && lostBy(&change, j.isOwners)
	}
	return (j.effect.Wiped && !j.effect.ServerMayHaveWiped) || slices.ContainsFunc(j.effect.Changes, cutsOwner)
}

// addReset notes a wipe or a dropped entry, whoever caused it.
func (j *judgement) addReset(finding *Finding) {
	doubtful := j.effect.ServerMayHaveWiped || len(j.effect.Dropped) > 0
	finding.ResetCauseUnknown = doubtful && !finding.TrackingReset
	finding.TrackingReset = finding.TrackingReset || doubtful || j.effect.Wiped
}
