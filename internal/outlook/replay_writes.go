package outlook

import (
	"slices"
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/history"
	"github.com/fieldwatch/fieldwatch/internal/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

func everyCase(*Case) bool { return true }

// isFinding reports whether a step is someone's own write to this very field.
func isFinding(step *history.Step) bool {
	return step.Relation == history.Same && (step.Event.Event == analysis.UnexpectedWrite || step.Event.Event == analysis.Contested)
}

// writeWithin leaves an item to whoever added it.
func (r *replay) writeWithin(step *history.Step) {
	if step.Field.Overlap == analysis.Taken || step.Field.Overlap == analysis.Shared {
		r.owner.doesNotSend = nil
	}
	for _, c := range r.standing {
		c.hasCompany = c.hasCompany || step.Fate <= history.Doubtful && step.Manager != c.Manager
	}
	// To claim a part of an item is to claim the item, which reopens the writer's case on an earlier item of that name.
	if c := r.index[caseKey{Who: whoOf(step)}]; c != nil && step.Field.Change == analysis.Claimed && step.Fate.Counts() && c.wasRemoved() {
		c.count(step)
		r.stand(c, step)
	}
}

func (c *Case) wasRemoved() bool {
	return c.Change != analysis.Removed && c.end.by != nil && c.end.by.Field != nil && c.end.by.Field.Change == analysis.Removed && c.end.by.Relation != history.Within
}

// attempt takes a write that does not count. One that may have been stored still takes certainty from the rest.
func (r *replay) attempt(step *history.Step) {
	r.forgetAcrossApply(step)
	if step.Fate == history.Doubtful {
		r.doubt(step)
	} else if step.Field.Overlap == analysis.Taken && r.owner.sends == nil {
		r.owner.doesNotSend, r.owner.mayRevert = nil, step // Stored or not, it shows that the owner held the field.
	}
	if !isFinding(step) || step.Fate != history.NotStored && r.isUndo(step) {
		return
	}
	c := r.caseOf(whoOf(step), "")
	c.count(step)
	switch hasLanded := c.Write != nil && c.landed() && c.Write.UID == step.UID; {
	case hasLanded && (step.Fate != history.Doubtful || c.isOpen()):
		c.refused = step
	case step.Fate == history.Doubtful:
		r.stand(c, step)
	case c.Write == nil || c.Write.Fate > history.Doubtful:
		c.Write, c.Change = step, step.Field.Change
	}
}

func (r *replay) doubt(step *history.Step) {
	if (step.Field.Overlap == analysis.Taken || addsItemThatOwnerRemoves(step)) && r.owner.sends == nil {
		r.owner.doesNotSend, r.owner.mayRevert = nil, step
	}
	for _, c := range r.standing {
		// A scan that came after the attempt has seen that it had not landed.
		outlasted := c.Sighting != nil && c.Sighting.Scan.Time().After(step.Time())
		if step.Field.Change != analysis.Claimed && !outlasted {
			c.perhapsEnded = step
		}
	}
}

func (r *replay) write(step *history.Step) {
	r.forgetAcrossApply(step)
	undoes := r.isUndo(step)
	var own *Case
	if isFinding(step) && !undoes {
		own = r.caseOf(whoOf(step), "")
		own.count(step)
		r.noteComeback(own, step)
	}
	if step.Field.Change != analysis.Claimed {
		if len(r.standing) == 0 {
			r.original = step.Old
		}
		end := ending{overwritten, step}
		if undoes {
			end.kind = undone
		}
		r.endWhere(end, func(c *Case) bool { return c != own && (undoes || !c.isStillRemovedAfter(step)) })
	}
	if own != nil {
		r.stand(own, step)
	}
	r.learnFrom(step, undoes)
	r.previous = step
}

// isStillRemovedAfter is true for a removed field when the item around it goes too.
func (c *Case) isStillRemovedAfter(step *history.Step) bool {
	return c.Change == analysis.Removed && step.Field.Change == analysis.Removed && step.Relation == history.Around
}

// isUndo reports whether a write only takes a finding away.
func (r *replay) isUndo(step *history.Step) bool {
	if !slices.ContainsFunc(r.standing, (*Case).landed) || step.Field.Overlap == analysis.Taken {
		return false
	}
	removes := step.Field.Change == analysis.Removed || step.Field.Released
	restores := step.Field.Change != analysis.Claimed && r.original != nil && step.New != nil && *r.original == *step.New && !record.IsCut(*step.New)
	perhapsTaken := r.owner.mayRevert != nil && r.owner.mayRevert.Relation == history.Same
	return removes && r.owner.sends == nil && !perhapsTaken || restores && step.Relation == history.Same
}

// noteComeback sees whether a writer returns to a field that another party has changed since its last write.
func (r *replay) noteComeback(c *Case, step *history.Step) {
	if c.Write == nil || c.Write.UID != step.UID {
		c.comeback = nil
		return
	}
	if !c.landed() || step.Field.Change == analysis.Claimed || c.Change == analysis.Claimed {
		return
	}
	switch by := c.end.by; {
	case c.end.kind == takenBack, c.end.kind == undone && by.User != c.User:
		c.comeback = by
	case c.end.kind == overwritten && by.Relation == history.Same:
		c.comeback = by
		if other := r.index[caseKey{Who: whoOf(by)}]; other != nil && other.Write == by && other.isOpen() {
			other.comeback = step
		}
	case c.isOpen() && c.hidden && step.Field.Overlap == analysis.Taken && r.object.appliedBetween(c.Write, step.Index):
		c.comeback = c.Write // The owner's putting it back left no record.
	}
}

// forgetAcrossApply drops what an apply since has outdated: the owner has taken the field back, or no longer sends it.
func (r *replay) forgetAcrossApply(step *history.Step) {
	for _, fact := range []**history.Step{&r.owner.sends, &r.owner.mayRevert} {
		if *fact != nil && r.object.appliedBetween(*fact, step.Index) {
			*fact = nil
		}
	}
}

// learnFrom notes what a write shows of the owner's interest. An overwrite
// takes a field out of the owner's entry, so "not held" alone shows nothing.
func (r *replay) learnFrom(step *history.Step, undoes bool) {
	field := step.Field
	if field.Change == analysis.Claimed && step.Relation != history.Same {
		return
	}
	if field.Change != analysis.Claimed {
		r.owner.shares = nil
	}
	switch {
	case undoes && field.Change != analysis.Removed && !field.Released:
		r.owner = ownerFacts{}
	case field.Overlap == analysis.Taken && step.Relation == history.Same:
		r.owner = ownerFacts{sends: step}
	case field.Overlap == analysis.Taken, addsItemThatOwnerRemoves(step):
		r.owner.doesNotSend, r.owner.mayRevert = nil, step
	case field.Overlap == analysis.Shared:
		r.owner = ownerFacts{shares: step}
	case field.Overlap != analysis.NoOverlap || step.OwnerAbsent:
		r.owner.doesNotSend = nil
	case r.owner.sends == nil && r.owner.mayRevert == nil && r.hadNoEarlierTaker(step):
		r.owner.doesNotSend, r.owner.shares = step, nil
	default:
		r.owner.shares = nil
	}
}

func addsItemThatOwnerRemoves(step *history.Step) bool {
	return step.Relation == history.Around && step.Field.Change == analysis.Added && step.OwnerReverts == policies.Additions
}

// hadNoEarlierTaker reports whether nobody can have taken the field from the owner before this write.
func (r *replay) hadNoEarlierTaker(step *history.Step) bool {
	field := step.Field
	wasFree := field.Change == analysis.Added || field.Unheld || field.Change == analysis.Claimed && field.Exclusive
	return wasFree || r.previous != nil && r.object.appliedBetween(r.previous, step.Index)
}

func (r *replay) reclaim(step *history.Step) {
	r.owner.doesNotSend = nil
	names := step.Field.Others
	ended := r.endWhere(ending{takenBack, step}, func(c *Case) bool {
		if step.Relation == history.Within && !slices.Contains(names, c.Manager) || slices.Contains(step.Field.HeldBy, c.Manager) {
			return false
		}
		r.explain(c, step, step.Mention, c.Manager)
		return true
	})
	if step.Relation != history.Within && len(r.standing) == 0 {
		r.owner, r.previous = ownerFacts{}, nil
	}
	if ended || step.Relation != history.Same {
		return
	}
	for _, c := range r.unloggedHolders(step) {
		// Each reclaim shows that the manager had come back. A Secret's stale hold does not.
		if last := c.end.by; c.end.kind == takenBack && last.UID == step.UID && step.Time().Sub(last.Time()) >= time.Minute && r.object.Kind != "Secret" {
			c.comeback = last
		}
		c.Change, c.Sighting, c.end = HeldOnly, nil, ending{takenBack, step}
	}
}

// unloggedHolders returns a case for each manager, other than the owner's, from which a step took the field.
func (r *replay) unloggedHolders(step *history.Step) (cases []*Case) {
	for _, manager := range step.Field.Others {
		isOwners := r.object.policy != nil && r.object.policy.Spec.Owner.HasManagerOn(manager, r.object.Kind)
		if !isOwners && !slices.Contains(step.Field.HeldBy, manager) {
			cases = append(cases, r.caseOf(Who{Manager: manager}, ""))
		}
	}
	return cases
}

// reassign takes an edit of managedFields. The value stays, and so does each case.
func (r *replay) reassign(step *history.Step) {
	if step.Field.ToOwner {
		r.handOver(step)
		return
	}
	for _, c := range r.standing {
		c.hidden = c.hidden || !slices.Contains(step.Field.HeldBy, c.Manager)
	}
	if step.Field.Overlap == analysis.Taken {
		r.owner = ownerFacts{sends: step}
	} else if step.Field.Overlap != analysis.Shared {
		r.owner.shares = nil
	}
	if isFinding(step) {
		own := r.caseOf(whoOf(step), "")
		own.count(step)
		r.stand(own, step)
	}
}

// handOver is a clean-up, and so no finding of its own.
func (r *replay) handOver(step *history.Step) {
	if len(r.standing) == 0 && step.Relation == history.Same {
		for _, c := range r.unloggedHolders(step) {
			r.stand(c, nil)
		}
	}
	for _, c := range r.standing {
		r.explain(c, step, step.Mention, c.Manager)
		c.handedOver, c.Sighting, c.hidden = step, nil, true
	}
	if step.Field.Overlap == analysis.Shared {
		r.endWhere(ending{undone, step}, everyCase) // It had the owner's value already.
	}
	r.owner = ownerFacts{}
}
