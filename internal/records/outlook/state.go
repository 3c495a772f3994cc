package outlook

import (
	"slices"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
)

// state is what is known of a field after one step. It never changes: each step makes a new one.
type state struct {
	step *history.Step
	// marks are the writes that may still be in place: one that set the value, and any that claimed it.
	marks []mark
	owner interest
	// lastWrite is the last one that was stored. original is the value before the marks, if it was logged.
	lastWrite *history.Step
	original  *string
	// handOver is the last edit of managedFields that gave the field, or a part of it, to the owner.
	handOver *history.Step
	// ownerBeforeHandOver is the interest as it was then.
	ownerBeforeHandOver interest
	// setBack is a write that restored the original value by hand, which leaves its manager holding the field.
	setBack *history.Step
	// formerHolders are the managers whose marks have ended in this life. They are kept for Secrets only.
	formerHolders []string

	// ended are the marks that this very step ended, and ending says how.
	ended  []mark
	ending endingKind
	// isFinding is true if this step is its writer's own attempt on the field, and no mere clean-up.
	isFinding bool
}

// mark is one writer's part in a field.
type mark struct {
	Who
	// Write is nil if no write was logged, and only a scan or the owner's taking it back shows the manager.
	Write *history.Step
	// Sighting is the latest scan after Write, if it shows the writer's manager holding the field.
	Sighting *Sighting
	// isHidden is true when no scan would list the writer as the field's holder.
	isHidden bool
	// hasCompany is true when another foreign manager holds the field too, or a part of it.
	hasCompany bool
	// handedOver is an edit of managedFields that gave the field to the owner.
	handedOver *history.Step
	// ownerAtHandOver is what was then known of the owner's interest in the field.
	ownerAtHandOver interest
	// heldAs are the managers to whom an undo has given the value that it wrote.
	heldAs []string
	// perhapsEnded is a later attempt that may have been stored, and missingIn a later saved copy that lacks the field.
	perhapsEnded, missingIn *history.Step
}

// Sighting is a scan that shows a field.
type Sighting struct {
	Scan *history.Step
	history.Listing
}

// interest is what is known of the owner's interest in a field. Each is the step that shows it.
type interest struct {
	sends, doesNotSend, shares *history.Step
	// mayRevert is a step after which the owner's next apply may change the field, or may not.
	mayRevert *history.Step
}

type endingKind int

const (
	takenBack endingKind = iota + 1
	overwritten
	undone
	notInScan
	restoredUnseen
	trackedAgain
	objectDeleted
	objectReplaced
	objectGone
	objectRewound
)

// fold returns the state after each of a field's steps.
func (o *object) fold(field history.FieldHistory) []state {
	states := make([]state, len(field.Steps))
	for i := range field.Steps {
		var s state
		if i > 0 && field.Steps[i].Life == field.Steps[i-1].Life {
			s = states[i-1]
		}
		s.step = &field.Steps[i]
		s.ended = nil
		s.isFinding = false
		states[i] = o.next(s, field.Path)
	}
	return states
}

// next takes a copy of the state before its step.
func (o *object) next(s state, path string) state {
	switch step := s.step; {
	case step.IsScan():
		s = o.afterScan(s)
	case step.Relation == history.Within && !step.IsOwners():
		s = afterWriteWithin(s)
	case !step.Fate.Counts():
		s = afterAttempt(o.forgetAcrossApply(s))
	case step.IsOwners():
		s = o.afterReclaim(s)
	case step.Field.ToOwner:
		s = o.afterHandOver(s)
	case s.isUndoOfRevert():
		s = afterUndoOfRevert(s)
	case step.Field.Change == analysis.Reassigned:
		s = afterReassign(s)
	default:
		s = o.afterWrite(o.forgetAcrossApply(s), path)
	}
	if !s.step.IsScan() && s.step.Field.ToOwner && s.step.Fate <= history.Doubtful && !s.hasRestoredValue() {
		s.handOver = s.step
	}
	for _, m := range s.ended {
		if o.Kind == "Secret" && !slices.Contains(s.formerHolders, m.Manager) {
			s.formerHolders = append(slices.Clip(s.formerHolders), m.Manager)
		}
	}
	return s
}

// hasRestoredValue is true after a revert's own write, which has a value that the owner sends.
func (s state) hasRestoredValue() bool {
	return s.lastWrite != nil && s.lastWrite.Manager == ownership.PlanManager
}

// isLanded is false when nothing but an attempt in doubt speaks for the mark.
func (m mark) isLanded() bool {
	return m.Write == nil || m.Write.Fate.Counts()
}

// change is what the writer did.
func (m mark) change() analysis.Change {
	if m.Write == nil {
		return HeldOnly
	}
	return m.Write.Field.Change
}

func markOf(write *history.Step) mark {
	return mark{Who: whoOf(write), Write: write, isHidden: write.LeavesNoHold()}
}

// with returns the state with a mark in the place of its writer's earlier one.
func (s state) with(m mark) state {
	s.marks = append(slices.DeleteFunc(slices.Clone(s.marks), func(other mark) bool { return other.Who == m.Who }), m)
	return s
}

// without returns the state with the matching marks ended.
func (s state) without(ending endingKind, matches func(mark) bool) state {
	marks := s.marks
	s.marks, s.ending = nil, ending
	for _, m := range marks {
		if matches(m) {
			s.ended = append(s.ended, m)
		} else {
			s.marks = append(s.marks, m)
		}
	}
	return s
}

// withEach returns the state with a change made to a copy of each mark.
func (s state) withEach(change func(*mark)) state {
	s.marks = slices.Clone(s.marks)
	for i := range s.marks {
		change(&s.marks[i])
	}
	return s
}
