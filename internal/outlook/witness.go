package outlook

import (
	"slices"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/history"
)

// witnessesOf returns for each step the first from a later version, if any. Even an attempt shows who held the field then.
func witnessesOf(steps []history.Step) []*history.Step {
	witnesses := make([]*history.Step, len(steps))
	for i := len(steps) - 2; i >= 0; i-- {
		switch step, next := &steps[i], &steps[i+1]; {
		case step.UID != next.UID:
		case step.Version == next.Version && step.Version != 0:
			witnesses[i] = witnesses[i+1]
		default:
			witnesses[i] = next
		}
	}
	return witnesses
}

// setFate copies the event, so that what one field's history shows does not change it for the others.
func setFate(step *history.Step, fate history.Fate) {
	if fate != step.Fate {
		step.Event = new(*step.Event)
		step.Fate = fate
	}
}

// fateOf weighs what the versions say about a write against what its witness shows of this field.
func (r *replay) fateOf(write, witness *history.Step) history.Fate {
	if write.Fate > history.Doubtful || witness == nil || write.Relation != history.Same || write.Field.Change == analysis.Reassigned {
		return write.Fate
	}
	holdsAlready := slices.ContainsFunc(r.standing, func(c *Case) bool { return c.landed() && c.Manager == write.Manager })
	switch {
	case write.Field.Change != analysis.Removed && !holdsAlready && shows(witness, write.Manager) && (write.Fate.Counts() || !predates(witness, write)):
		return history.Confirmed
	case write.Field.Change != analysis.Claimed && r.showsNoTrace(write, witness):
		return history.Doubtful
	default:
		return write.Fate
	}
}

// shows reports whether a manager certainly held the field when the witness saw it.
func shows(witness *history.Step, manager string) bool {
	if witness.IsScan() {
		return slices.ContainsFunc(witness.Listings, func(listing history.Listing) bool {
			return listing.Entry.Name == manager && listing.Relation != history.Around
		})
	}
	return witness.Relation == history.Same && slices.Contains(witness.Field.Others, manager)
}

// showsNoTrace reports whether the witness saw the field as it was before the write.
func (r *replay) showsNoTrace(write, witness *history.Step) bool {
	if r.object.Kind == "Secret" {
		return false // A hold through stringData outlasts an overwrite.
	}
	for _, c := range r.standing {
		displaced := c.landed() && !c.hidden && c.Who != whoOf(write) && shows(witness, c.Manager)
		if displaced && (c.Manager != write.Manager || predates(witness, write)) {
			return true
		}
	}
	if witness.IsScan() || witness.Relation != history.Same || write.Event.Event == analysis.Reclaimed {
		return false
	}
	addedAgain := write.Field.Change == analysis.Added && witness.Field.Change == analysis.Added && !r.object.appliedBetween(write, witness.Index)
	return addedAgain || ownerKeptIt(write, witness)
}

// predates reports whether the entries that a scan lists are all too old to have been written to by the write.
// A claim changes no value, and so may leave its entry's time as it was.
func predates(scan, write *history.Step) bool {
	isClaim := write.Field != nil && write.Field.Change == analysis.Claimed
	return scan.IsScan() && !isClaim && !slices.ContainsFunc(scan.Listings, func(listing history.Listing) bool {
		return listing.Entry.Time.IsZero() || write.Time().Sub(listing.Entry.Time) <= history.MaxSkew+entryPrecision
	})
}

// ownerKeptIt reports whether the owner held the field before and after a write that would have taken it, and has not applied between.
func ownerKeptIt(write, witness *history.Step) bool {
	heldBoth := write.Field.Overlap == analysis.Taken && (witness.Field.Overlap == analysis.Taken || witness.Field.Overlap == analysis.Shared)
	applied := write.OwnerApplied()
	sameApply := !applied.IsZero() && applied.Equal(witness.OwnerApplied()) && write.Time().Sub(applied) > history.MaxSkew+entryPrecision
	return heldBoth && sameApply && write.Reason != analysis.WrongUser
}
