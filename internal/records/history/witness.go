package history

import (
	"slices"

	"github.com/fieldwatch/fieldwatch/analysis"
)

// testimony is what the later records of a write's fields say about it. The stronger one counts.
type testimony uint8

const (
	silent testimony = iota
	showsNoTrace
	showsResult
)

// settleByWitnesses weighs what the versions say about each write against what later records show of its fields.
func (o *ObjectHistory) settleByWitnesses() {
	testimonies := make([]testimony, len(o.Events))
	for _, field := range o.Fields {
		hearing := hearing{isSecret: o.Kind == "Secret", testimonies: testimonies}
		hearing.hear(field.Steps)
	}
	for i, said := range testimonies {
		switch e := &o.Events[i]; {
		case e.Fate > Doubtful:
		case said == showsResult:
			e.Fate = Confirmed
		case said == showsNoTrace:
			e.Fate = Doubtful
		}
	}
}

// hearing goes through one field's steps.
type hearing struct {
	isSecret    bool
	testimonies []testimony
	// holders are who holds the field so far, by the stored writes and the scans.
	holders []holder
	// inDoubt are the attempts since the last stored write.
	inDoubt []*Step
}

type holder struct{ manager, user string }

func (h *hearing) hear(steps []Step) {
	witness := 0
	for i := range steps {
		step := &steps[i]
		if i > 0 && step.Life != steps[i-1].Life {
			h.holders, h.inDoubt = nil, nil
		}
		// A witness is the first step from a later version. Even an attempt shows who held the field then.
		for witness <= i || (witness < len(steps) && step.Version != 0 && sameVersion(step.Event, steps[witness].Event)) {
			witness++
		}
		switch {
		case step.IsScan():
			h.hearScan(step)
		case step.Fate > Doubtful || step.Relation == Within:
		case witness < len(steps) && steps[witness].Life == step.Life:
			h.hearWrite(step, h.testimonyOn(step, &steps[witness]))
		default:
			h.hearWrite(step, silent)
		}
	}
}

func (h *hearing) holds(manager string) bool {
	return slices.ContainsFunc(h.holders, func(known holder) bool { return known.manager == manager })
}

func (h *hearing) hearWrite(write *Step, said testimony) {
	h.testimonies[write.Index] = max(h.testimonies[write.Index], said)
	if said == showsNoTrace || (said == silent && !write.Fate.Counts()) {
		h.inDoubt = append(h.inDoubt, write)
		return
	}
	switch write.Field.Change {
	case analysis.Claimed:
	case analysis.Reassigned:
		h.holders = slices.DeleteFunc(h.holders, func(known holder) bool { return !slices.Contains(write.Field.HeldBy, known.manager) })
	default:
		h.holders, h.inDoubt = h.holders[:0], nil
	}
	if write.Relation == Same && write.Event.Event == analysis.UnexpectedWrite && !write.LeavesNoHold() {
		h.holders = append(h.holders, holder{manager: write.Manager, user: write.User})
	}
}

// hearScan confirms the last attempt in doubt of each manager that turns out to hold the field.
func (h *hearing) hearScan(scan *Step) {
	if !scan.Saved && scan.UnlistedFields() == 0 {
		h.holders = slices.DeleteFunc(h.holders, func(known holder) bool {
			return !slices.ContainsFunc(scan.Listings, func(listing Listing) bool { return listing.Entry.Name == known.manager })
		})
	}
	for _, attempt := range slices.Backward(h.inDoubt) {
		if attempt.Relation == Same && h.showsResult(attempt, scan) && !scan.Predates(attempt) {
			h.testimonies[attempt.Index] = showsResult
			h.holders = append(h.holders, holder{manager: attempt.Manager, user: attempt.User})
		}
	}
	for _, listing := range scan.Listings {
		if listing.Relation == Same && !h.holds(listing.Entry.Name) {
			h.holders = append(h.holders, holder{manager: listing.Entry.Name})
		}
	}
	h.inDoubt = slices.DeleteFunc(h.inDoubt, func(*Step) bool { return !scan.Saved })
}

func (h *hearing) testimonyOn(write, witness *Step) testimony {
	switch {
	case write.Relation != Same || write.Field.Change == analysis.Reassigned:
		return silent
	case h.showsResult(write, witness) && (write.Fate.Counts() || !witness.Predates(write)):
		return showsResult
	// A claim changes no value, and a hold through a Secret's stringData outlasts an overwrite.
	case write.Field.Change != analysis.Claimed && !h.isSecret && h.showsNoTrace(write, witness):
		return showsNoTrace
	default:
		return silent
	}
}

// showsResult reports whether the writer's manager has come to hold the field.
func (h *hearing) showsResult(write, witness *Step) bool {
	setsValue := write.Field.Change != analysis.Removed && write.Field.Change != analysis.Reassigned
	return setsValue && !h.holds(write.Manager) && witness.shows(write.Manager)
}

// showsNoTrace reports whether the witness saw the field as it was before the write.
func (h *hearing) showsNoTrace(write, witness *Step) bool {
	for _, known := range h.holders {
		isDisplaced := known != holder{manager: write.Manager, user: write.User} && witness.shows(known.manager)
		if isDisplaced && (known.manager != write.Manager || witness.Predates(write)) {
			return true
		}
	}
	if witness.IsScan() || witness.Relation != Same || write.Event.Event == analysis.Reclaimed {
		return false
	}
	addedAgain := write.Field.Change == analysis.Added &&
		witness.Field.Change == analysis.Added &&
		witness.Event.Event != analysis.Reclaimed
	return (addedAgain && !witness.ShowsApplySince(write.Event)) || ownerKeptIt(write, witness)
}

// ownerKeptIt reports whether the owner held the field before and after a write that would have taken it, and has not applied between.
func ownerKeptIt(write, witness *Step) bool {
	heldBoth := write.Field.Overlap == analysis.Taken &&
		(witness.Field.Overlap == analysis.Taken || witness.Field.Overlap == analysis.Shared)
	applied := write.OwnerApplied()
	sameApply := !applied.IsZero() && applied.Equal(witness.OwnerApplied()) && write.Time().Sub(applied) > MaxSkew+EntryPrecision
	return heldBoth && sameApply && write.Reason != analysis.WrongUser
}

// shows reports whether a manager certainly held the field when this step saw it.
func (s *Step) shows(manager string) bool {
	if s.IsScan() {
		return slices.ContainsFunc(s.Listings, func(listing Listing) bool {
			return listing.Entry.Name == manager && listing.Relation != Around
		})
	}
	return s.Relation == Same && slices.Contains(s.Field.Others, manager)
}

// Predates reports whether the step is a scan whose entries are all too old to have been written to by a write.
// A claim changes no value, and so may leave its entry's time as it was.
func (s *Step) Predates(write *Step) bool {
	isClaim := write.Field != nil && write.Field.Change == analysis.Claimed
	return s.IsScan() && !isClaim && !slices.ContainsFunc(s.Listings, func(listing Listing) bool {
		return listing.Entry.Time.IsZero() || write.Time().Sub(listing.Entry.Time) <= MaxSkew+EntryPrecision
	})
}
