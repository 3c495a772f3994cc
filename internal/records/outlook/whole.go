package outlook

import (
	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
)

// wholeCases returns the creates, deletes and losses of tracking.
func (o *object) wholeCases() (cases []*Case) {
	type key struct {
		Who
		change analysis.Change
	}
	byKey, open := map[key]*Case{}, map[*Case]bool{}
	for i := range o.Events {
		if o.Events[i].IsScan() {
			endByScan(open, o.step(i))
		}
		who, change := o.wholeChangeAt(i)
		if change == "" {
			continue
		}
		c := byKey[key{Who: who, change: change}]
		if c == nil {
			c = &Case{mark: mark{Who: who}, Change: change, object: o}
			cases, byKey[key{Who: who, change: change}] = append(cases, c), c
		}
		c.addWholeEvent(o.step(i))
		if c.isLanded() && change != Deleted && change != Moved {
			open[c] = true
		}
	}
	for _, c := range cases {
		if c.isOpen() {
			c.end = o.endOf(c)
		}
	}
	return cases
}

// wholeChangeAt returns no change for an event that is not about the whole object.
func (o *object) wholeChangeAt(index int) (Who, analysis.Change) {
	e := &o.Events[index]
	who := Who{Manager: e.Manager, User: e.User}
	switch isWrite := e.Event == analysis.UnexpectedWrite && !e.IsOwners(); {
	case e.IsMove():
		return who, Moved
	case e.IsScan() && e.Status == analysis.Untracked:
		return Who{}, Untracked
	case e.IsScan() && e.OwnerFails && !o.lifeOf(o.step(index)).hasWriteThatFailsOwner:
		return Who{}, Stuck
	case e.TrackingReset && e.ResetCause != "":
		return Who{}, Reset
	case e.TrackingReset:
		return who, Reset
	case isWrite && e.Operation == analysis.Create && o.isReplacement(index-1):
		return who, Replaced
	case isWrite && e.Operation == analysis.Create:
		return who, Created
	case isWrite && e.Operation == analysis.Delete && !o.isReplacement(index) && !o.undoesCreate(index):
		return who, Deleted
	default:
		return who, ""
	}
}

func (c *Case) addWholeEvent(step *history.Step) {
	if c.Change == Untracked || c.Change == Stuck {
		c.missingIn, c.end = step, ending{}
		return
	}
	c.count(step)
	if c.Change == Replaced {
		c.Deletion = c.object.step(step.Index - 1)
	}
	if c.Write != nil && c.isLanded() && !step.Fate.Counts() {
		c.refused = step
	} else {
		c.Write = step
		c.refused = nil
		c.end = ending{}
	}
}

// isReplacement reports whether the event is a user's delete that the same user's create follows.
func (o *object) isReplacement(index int) bool {
	if index < 0 || index+1 >= len(o.Events) {
		return false
	}
	deletion, creation := &o.Events[index], &o.Events[index+1]
	stored := deletion.Fate.Counts() && creation.Fate.Counts()
	return stored && deletion.Operation == analysis.Delete && creation.Operation == analysis.Create && deletion.User == creation.User
}

// undoesCreate reports whether a delete only removes an object that the owner never had, and whose create is a finding.
func (o *object) undoesCreate(index int) bool {
	deletion := &o.Events[index]
	create := o.lifeOf(o.step(index)).create
	return deletion.Fate.Counts() && deletion.Overlap == analysis.NoOverlap && create == &o.Events[0]
}

// endByScan ends the cases after which a scan shows the object in the owner's hands again.
func endByScan(open map[*Case]bool, scan *history.Step) {
	for c := range open {
		isOwners := scan.Status != analysis.Untracked && scan.OwnerPresent && (c.Change != Stuck || !scan.OwnerFails)
		if c.Change == Created || c.Change == Replaced {
			isOwners = isOwners && scan.Status == analysis.Clean && !scan.Saved && scan.Life == c.Write.Life
		}
		if isOwners {
			c.end = ending{kind: trackedAgain, by: scan}
			delete(open, c)
		}
	}
}

func (o *object) endOf(c *Case) ending {
	l := o.lifeOf(c.latest())
	if c.Change != Deleted {
		return l.end
	}
	// A delete is over when the object is back.
	for next := l.last + 1; next < len(o.Events); next++ {
		if e := &o.Events[next]; e.Version != 0 || e.Fate.Counts() {
			return ending{kind: objectReplaced, by: o.step(next)}
		}
	}
	return ending{}
}
