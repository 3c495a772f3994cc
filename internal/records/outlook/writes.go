package outlook

import (
	"slices"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

// isForeign reports whether a step is a write to this very field by someone other than the owner.
func isForeign(step *history.Step) bool {
	isOthers := step.Event.Event == analysis.UnexpectedWrite || step.Event.Event == analysis.Contested
	return step.Relation == history.Same && isOthers && !step.IsOwners()
}

func (o *object) afterWrite(s state, path string) state {
	step, isUndo := s.step, s.isUndo()
	s.isFinding = isForeign(step) && !isUndo
	if step.Field.Change != analysis.Claimed {
		s.setBack = stepIf(isUndo && !step.LeavesNoHold(), step)
		if len(s.marks) == 0 {
			s.original = step.Old
		}
		ending := overwritten
		if isUndo {
			ending = undone
		}
		s = s.without(ending, func(m mark) bool {
			isStillRemoved := m.change() == analysis.Removed && step.Field.Change == analysis.Removed && step.Relation == history.Around
			return isUndo || (!isStillRemoved && (!s.isFinding || m.Who != whoOf(step)))
		})
	}
	if s.isFinding {
		s = s.with(markOf(step))
	}
	s.owner, s.lastWrite = o.interestAfterWrite(s, isUndo, path), step
	return s
}

// isUndo reports whether the step only takes a finding away.
func (s state) isUndo() bool {
	step := s.step
	if !slices.ContainsFunc(s.marks, mark.isLanded) || step.Field.Overlap == analysis.Taken {
		return false
	}
	if step.Field.Change == analysis.Removed || step.Field.Released {
		hasValue := slices.ContainsFunc(s.marks, func(m mark) bool { return m.change() != analysis.Removed })
		perhapsTaken := s.owner.sends != nil || (s.owner.mayRevert != nil && s.owner.mayRevert.Relation == history.Same)
		if hasValue && !perhapsTaken {
			return true
		}
	}
	isOriginal := s.original != nil && step.New != nil && *s.original == *step.New && !record.IsCut(*step.New)
	return isOriginal && step.Field.Change != analysis.Claimed && step.Relation == history.Same
}

// interestAfterWrite says what a write shows. An overwrite takes a field out of the owner's entry, so "not held" alone shows nothing.
func (o *object) interestAfterWrite(s state, isUndo bool, path string) interest {
	step := s.step
	field := s.step.Field
	owner := s.owner
	if field.Change == analysis.Claimed && step.Relation != history.Same {
		return owner
	}
	if field.Change != analysis.Claimed {
		owner.shares = nil
	}
	wasFree := field.Change == analysis.Added || field.Unheld || (field.Change == analysis.Claimed && field.Exclusive)
	nobodyTookIt := wasFree || (s.lastWrite != nil && o.appliedBetween(s.lastWrite, step.Index))
	switch {
	case isUndo && field.Change != analysis.Removed && !field.Released:
		return interest{}
	case field.Overlap == analysis.Taken && step.Relation == history.Same && o.holdShowsSending(step, path) && !o.mayHoldByHandOver(s):
		return interest{sends: step}
	case field.Overlap == analysis.Taken, addsItemThatOwnerRemoves(step):
		owner.doesNotSend, owner.mayRevert = nil, step
	case field.Overlap == analysis.Shared && !o.mayHoldByHandOver(s):
		return interest{shares: step}
	case field.Overlap != analysis.NoOverlap || step.OwnerAbsent:
		owner.doesNotSend = nil
	case owner.sends == nil && owner.mayRevert == nil && nobodyTookIt:
		owner.doesNotSend, owner.shares = step, nil
	default:
		owner.shares = nil
	}
	return owner
}

// mayHoldByHandOver reports whether the owner's entry may have the field only because someone put it there.
func (o *object) mayHoldByHandOver(s state) bool {
	return s.handOver != nil && (!o.methodAt(s.step.Event).IsServerSide() || !o.appliedBetween(s.handOver, s.step.Index))
}

func addsItemThatOwnerRemoves(step *history.Step) bool {
	return step.Relation == history.Around && step.Field.Change == analysis.Added && step.OwnerReverts == policies.Additions
}

// forgetAcrossApply drops what an apply since has outdated: the owner has taken the field back, or no longer sends it.
func (o *object) forgetAcrossApply(s state) state {
	if s.owner.sends != nil && o.appliedBetween(s.owner.sends, s.step.Index) {
		s.owner.sends = nil
	}
	if s.owner.mayRevert != nil && o.appliedBetween(s.owner.mayRevert, s.step.Index) {
		s.owner.mayRevert = nil
	}
	return s
}

// afterAttempt takes a write that does not count. One that may have been stored still takes certainty from the rest.
func afterAttempt(s state) state {
	step, isDoubtful := s.step, s.step.Fate == history.Doubtful
	// Stored or not, it shows that the owner held the field.
	if (step.Field.Overlap == analysis.Taken || (isDoubtful && addsItemThatOwnerRemoves(step))) && s.owner.sends == nil {
		s.owner.doesNotSend, s.owner.mayRevert = nil, step
	}
	s.isFinding = isForeign(step) && (step.Fate == history.NotStored || !s.isUndo())
	if !isDoubtful {
		return s
	}
	s = s.withEach(func(m *mark) {
		// A scan that came after the attempt has seen that it had not landed.
		isOutlasted := m.Sighting != nil && m.Sighting.Scan.Time().After(step.Time())
		if step.Field.Change != analysis.Claimed && !isOutlasted {
			m.perhapsEnded = step
		}
	})
	if s.isFinding && !slices.ContainsFunc(s.marks, func(m mark) bool { return m.Who == whoOf(step) && m.isLanded() }) {
		return s.with(markOf(step))
	}
	return s
}

// afterWriteWithin leaves an item to whoever added it.
func afterWriteWithin(s state) state {
	step := s.step
	if step.Field.Overlap == analysis.Taken || step.Field.Overlap == analysis.Shared || givesAway(step) {
		s.owner.doesNotSend = nil
	}
	return s.withEach(func(m *mark) {
		m.hasCompany = m.hasCompany || (step.Fate <= history.Doubtful && step.Manager != m.Manager)
		if step.Field.Change == analysis.Reassigned && step.Fate.Counts() && !slices.Contains(step.Field.HeldBy, m.Manager) {
			m.isHidden = m.isHidden || slices.Contains(step.Field.Others, m.Manager)
		}
	})
}

func (o *object) afterReclaim(s state) state {
	step, field := s.step, s.step.Field
	s = s.without(takenBack, func(m mark) bool {
		isNamed := step.Relation != history.Within || slices.Contains(field.Others, m.Manager)
		return isNamed && !slices.Contains(field.HeldBy, m.Manager)
	})
	if !slices.ContainsFunc(s.ended, mark.isLanded) {
		s.ended = append(s.ended, o.unloggedHolders(step)...)
	}
	s.owner.doesNotSend = nil
	if step.Relation != history.Within && len(s.marks) == 0 {
		s.owner, s.lastWrite = interest{}, nil
		s.setBack = nil
	}
	return s
}

// unloggedHolders returns a mark for each manager, other than the owner's, from which a step took this very field.
func (o *object) unloggedHolders(step *history.Step) (marks []mark) {
	if step.MayBeOwner && step.Field.Overlap != analysis.NoOverlap {
		return nil // The owner is among the others, and without its policy there is no telling which it is.
	}
	for _, manager := range step.Field.Others {
		isOwners := o.policy != nil && o.policy.Spec.Owner.HasManagerOn(manager, o.Kind)
		if step.Relation == history.Same && !isOwners && !slices.Contains(step.Field.HeldBy, manager) {
			marks = append(marks, mark{Who: Who{Manager: manager}})
		}
	}
	return marks
}

// afterReassign takes an edit of managedFields. The value stays, and so does each mark.
func afterReassign(s state) state {
	step := s.step
	s = s.withEach(func(m *mark) { m.isHidden = m.isHidden || !slices.Contains(step.Field.HeldBy, m.Manager) })
	if step.Field.Overlap == analysis.Taken {
		s.owner = interest{sends: step}
	} else if step.Field.Overlap != analysis.Shared {
		s.owner.shares = nil
	}
	if givesAway(step) {
		s.owner.doesNotSend = nil
	}
	s.isFinding = isForeign(step)
	if s.isFinding {
		return s.with(markOf(step))
	}
	return s
}

// givesAway reports whether an edit of managedFields gave a field to a further manager, who may be the owner.
func givesAway(step *history.Step) bool {
	return slices.ContainsFunc(step.Field.HeldBy, func(manager string) bool { return !slices.Contains(step.Field.Others, manager) })
}

// afterHandOver takes a clean-up, which is no finding of its own.
func (o *object) afterHandOver(s state) state {
	step := s.step
	switch {
	case len(s.marks) > 0:
	case s.setBack != nil && slices.Contains(step.Field.Others, s.setBack.Manager):
		s.marks = []mark{markOf(s.setBack)}
	default:
		s.marks = o.unloggedHolders(step)
	}
	owner := o.forgetAcrossApply(s).owner
	s = s.withEach(func(m *mark) {
		m.handedOver, m.Sighting = step, nil
		m.ownerAtHandOver = owner
		m.isHidden, m.hasCompany = true, len(step.Field.HeldBy) > 1
	})
	s.owner, s.ownerBeforeHandOver = interest{}, s.owner
	// A shared field has the owner's value already, and so has one that a plan restored or that someone set back.
	isShared := step.Field.Overlap == analysis.Shared && !o.mayHoldByHandOver(s)
	return s.without(undone, func(m mark) bool {
		isSetBack := m.Write != nil && m.Write == s.setBack
		return isShared || m.Manager == ownership.PlanManager || isSetBack
	})
}

// isUndoOfRevert reports whether the step gives a field back to its holders, after a hand-over or after the undo's own write.
func (s state) isUndoOfRevert() bool {
	step := s.step
	return step.Manager == ownership.PlanManager && step.Field.Change == analysis.Reassigned && givesAway(step) &&
		slices.ContainsFunc(s.marks, func(m mark) bool { return m.Who == whoOf(step) || m.isGivenBackBy(step) })
}

func (m mark) isGivenBackBy(step *history.Step) bool {
	return m.handedOver != nil && slices.Contains(step.Field.HeldBy, m.Manager)
}

// afterUndoOfRevert takes a step that is no finding of its own.
func afterUndoOfRevert(s state) state {
	step := s.step
	if slices.ContainsFunc(s.marks, func(m mark) bool { return m.isGivenBackBy(step) }) {
		s.owner, s.handOver = s.ownerBeforeHandOver, nil
	}
	return s.withEach(func(m *mark) {
		if m.isGivenBackBy(step) {
			m.handedOver, m.isHidden, m.hasCompany = nil, false, len(step.Field.HeldBy) > 1
		} else if m.Who == whoOf(step) {
			m.heldAs = step.Field.HeldBy
		}
	})
}
