package outlook

import (
	"slices"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/history"
)

// wholeCases returns the creates, deletes and losses of tracking.
func (o *objectFacts) wholeCases() []*Case {
	book := casebook{object: o}
	var open []*Case
	for i := range o.Events {
		if e := &o.Events[i]; e.IsScan() {
			open = endByScan(open, o.step(i))
		}
		if c := book.wholeCaseAt(i); c != nil && c.landed() && !slices.Contains(open, c) {
			open = append(open, c)
		}
	}
	for _, c := range book.cases {
		if c.isOpen() {
			c.end = o.endOf(c)
		}
	}
	return book.cases
}

// wholeCaseAt adds an event to its case, if it is about the whole object.
func (b *casebook) wholeCaseAt(index int) *Case {
	o, e := b.object, &b.object.Events[index]
	who, change := Who{e.Manager, e.User}, analysis.Change("")
	switch isWrite := e.Event == analysis.UnexpectedWrite; {
	case e.IsScan() && e.Status == analysis.Untracked:
		c := b.caseOf(Who{}, Untracked)
		c.missingIn, c.end = o.step(index), ending{}
		return c
	case e.TrackingReset && e.ResetCause != "":
		who, change = Who{}, Reset
	case e.TrackingReset:
		change = Reset
	case isWrite && e.Operation == analysis.Create && o.isReplacement(index-1):
		change = Replaced
	case isWrite && e.Operation == analysis.Create:
		change = Created
	case isWrite && e.Operation == analysis.Delete && !o.isReplacement(index) && !o.undoesCreate(index):
		change = Deleted
	default:
		return nil
	}
	c, step := b.caseOf(who, change), o.step(index)
	if change == Replaced {
		c.Deletion = o.step(index - 1)
	}
	if c.count(step); c.Write != nil && c.landed() && !step.Fate.Counts() {
		c.refused = step
	} else {
		c.Write, c.refused, c.end = step, nil, ending{}
	}
	return c
}

// isReplacement reports whether the event is a user's delete that the same user's create follows.
func (o *objectFacts) isReplacement(index int) bool {
	if index < 0 || index+1 >= len(o.Events) {
		return false
	}
	deletion, creation := &o.Events[index], &o.Events[index+1]
	stored := deletion.Fate.Counts() && creation.Fate.Counts()
	return stored && deletion.Operation == analysis.Delete && creation.Operation == analysis.Create && deletion.User == creation.User
}

// undoesCreate reports whether a delete only removes an object that the owner never had, and whose create is a finding.
func (o *objectFacts) undoesCreate(index int) bool {
	deletion := &o.Events[index]
	create := o.lives[deletion.UID].create
	return deletion.Fate.Counts() && deletion.Overlap == analysis.NoOverlap && create == &o.Events[0]
}

// endByScan ends the cases after which a scan shows the object in the owner's hands again.
func endByScan(open []*Case, scan *history.Step) []*Case {
	return slices.DeleteFunc(open, func(c *Case) bool {
		isTracked := scan.Status != analysis.Untracked
		switch c.Change {
		case Untracked, Reset:
			isTracked = isTracked && scan.OwnerPresent
		case Created, Replaced:
			isTracked = scan.Status == analysis.Clean && scan.OwnerPresent && !scan.Saved && scan.UID == c.Write.UID
		default:
			return false
		}
		if isTracked {
			c.end = ending{trackedAgain, scan}
		}
		return isTracked
	})
}

func (o *objectFacts) endOf(c *Case) ending {
	step := c.Write
	if step == nil {
		step = c.missingIn
	}
	l := o.lives[step.UID]
	if c.Change != Deleted {
		return l.end
	}
	// A delete is over when the object is back.
	for next := l.last + 1; next < len(o.Events); next++ {
		if e := &o.Events[next]; e.Version != 0 || e.Fate.Counts() {
			return ending{objectReplaced, o.step(next)}
		}
	}
	return ending{}
}
