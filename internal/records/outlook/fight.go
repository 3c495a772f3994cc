package outlook

import (
	"slices"
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
)

// peace is how long the records must run on without a further turn for a fight to be over.
const peace = 24 * time.Hour

// fight fits when stored writes to one object have the other party's between them, and that may still be going on.
func fight(c *Case) string {
	between := c.otherPartysTurn()
	if between == nil || c.object.lifeOf(c.latest()).end.kind != 0 {
		return ""
	}
	// A write that is still in place may yet be undone by the owner, however long that takes.
	isOwnersTurn := between.IsOwners() || whoOf(between) == c.Who
	lastTurn := history.Later(c.Last, between.Time())
	if c.end.by != nil {
		lastTurn = history.Later(lastTurn, c.end.by.Time())
	}
	if (!c.isOpen() || !isOwnersTurn) && c.object.Cluster.Last.Sub(lastTurn) >= peace {
		return ""
	}
	return c.fightStory(between)
}

func (c *Case) fightStory(between *history.Step) string {
	written := "Written " + printable.Count(c.Writes, "time") + " from " + TimeText(c.First) + " to " + TimeText(c.Last)
	switch {
	case c.Write == nil:
		return "It was taken from " + c.Manager + " at " + when(between) + ", and again later, by " + ownerIn(between) + "."
	case between.IsOwners():
		return written + ", and taken back in between by " + ownerIn(between) + ", last at " + when(between) + "."
	case whoOf(between) == c.Who:
		return written + ". The owner applied in between, and had the field again."
	default:
		return written + ", in turns with " + whoOf(between).String() + ", who wrote at " + when(between) + "."
	}
}

// otherPartysTurn returns the last step that came between two of the writer's in its last life, or that answered it, or nil.
func (c *Case) otherPartysTurn() *history.Step {
	for n := len(c.turns) - 1; n > 0; n-- {
		turn, before := &c.states[c.turns[n]], &c.states[c.turns[n-1]]
		if before.step.Life != c.latest().Life {
			return nil
		}
		if between := c.between(before, turn); between != nil {
			return between
		}
	}
	return nil
}

// between looks at two neighbouring turns of the writer's. Each is a write of its own, or the end of its mark.
func (c *Case) between(first, second *state) *history.Step {
	endsFirst, endsSecond := c.isEndedIn(first), c.isEndedIn(second)
	switch {
	case endsFirst && endsSecond:
		// Each reclaim shows that a manager without logged writes had come back. A Secret's stale hold does not.
		areReclaims := first.ending == takenBack && second.ending == takenBack && c.Write == nil && c.object.Kind != "Secret"
		// The API server's retry of one write looks like a second, but comes at once, and seldom twice.
		isRepeated := second.step.Time().Sub(first.step.Time()) > history.MaxSkew || len(c.turns) > 2
		return stepIf(areReclaims && isRepeated, first.step)
	case endsFirst:
		isUndoneByOther := first.ending == undone && first.step.User != c.User && changesValue(first.step)
		isByOther := first.ending == takenBack || isUndoneByOther || isOverwrite(first)
		return stepIf(isByOther && endsValueOf(first, c.Who) && changesValue(second.step), first.step)
	case endsSecond:
		// The one whose write this writer had replaced is back.
		isAnswer := isOverwrite(second) && endsValueOf(first, whoOf(second.step))
		return stepIf(isAnswer && isOverwrite(first) && second.isFinding, second.step)
	default:
		// The owner's putting back a field that nobody holds leaves no record.
		isBack := first.step.LeavesNoHold() &&
			second.step.Field.Overlap == analysis.Taken &&
			c.object.appliedBetween(first.step, second.step.Index)
		return stepIf(isBack && changesValue(first.step) && changesValue(second.step), first.step)
	}
}

// isEndedIn tells a turn in which the mark ended from one in which the writer wrote.
func (c *Case) isEndedIn(s *state) bool {
	return !s.isFinding || whoOf(s.step) != c.Who
}

// endsValueOf reports whether a step replaced a value that a writer had stored.
func endsValueOf(s *state, who Who) bool {
	return slices.ContainsFunc(s.ended, func(m mark) bool {
		return m.Who == who && m.Write != nil && m.isLanded() && changesValue(m.Write)
	})
}

func isOverwrite(s *state) bool {
	return len(s.ended) > 0 && s.ending == overwritten && s.step.Relation == history.Same
}

func changesValue(write *history.Step) bool {
	return write.Field.Change != analysis.Claimed && write.Field.Change != analysis.Reassigned
}

func stepIf(isSo bool, step *history.Step) *history.Step {
	if !isSo {
		return nil
	}
	return step
}
