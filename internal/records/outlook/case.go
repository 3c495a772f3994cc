package outlook

import (
	"cmp"
	"slices"
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// The changes that a finding can have besides those of a record's field.
const (
	// HeldOnly is a field for which no write was logged.
	HeldOnly  analysis.Change = "held"
	Created   analysis.Change = "created"
	Deleted   analysis.Change = "deleted"
	Replaced  analysis.Change = "forced-replacement"
	Reset     analysis.Change = "tracking-reset"
	Untracked analysis.Change = "untracked"
	// Moved is an object that the owner gave from one component to another.
	Moved analysis.Change = "moved"
	// Stuck is an object that the owner cannot apply, where no logged write accounts for that.
	Stuck analysis.Change = "last-manifest-lost"
)

// Case is one writer's stretch of a field's states, or of the events of a whole object.
type Case struct {
	// mark is the writer's last one. If no attempt of the writer's can have been stored, its Write is the last attempt.
	mark
	// Path is empty for the whole object.
	Path   string
	Change analysis.Change
	// Writes counts those that were stored, as far as is known, and Reviews all attempts.
	Writes, Reviews int
	First, Last     time.Time
	// Fields is how many fields the case stands for, if its Path is a map that came or went whole.
	Fields int
	// Deletion is the first half of a forced replacement.
	Deletion *history.Step

	object *object
	// states are all of the field's, and owner the interest in the last one that has the mark.
	states []state
	owner  interest
	// turns are the indices of the states in which the writer wrote, or in which its mark ended.
	turns []int
	// refused is an attempt after Write that does not count.
	refused *history.Step
	end     ending
}

// ending is why a write's result is no longer there. Its zero value means that it may be.
type ending struct {
	kind endingKind
	by   *history.Step
}

// casesOf returns a case for each writer that a field's states show, in the order in which they began.
func (o *object) casesOf(field history.FieldHistory) (cases []*Case) {
	states, byWho := o.fold(field), map[Who]*Case{}
	caseOf := func(who Who) *Case {
		if byWho[who] == nil {
			byWho[who] = &Case{mark: mark{Who: who}, Path: field.Path, object: o, states: states}
			cases = append(cases, byWho[who])
		}
		return byWho[who]
	}
	for i := range states {
		s := &states[i]
		if s.isFinding {
			caseOf(whoOf(s.step)).addAttempt(i)
		}
		for _, m := range s.ended {
			c := caseOf(m.Who)
			c.mark, c.end, c.turns = m, ending{kind: s.ending, by: s.step}, append(c.turns, i)
		}
		if i+1 == len(states) || states[i+1].step.Life != s.step.Life {
			for _, m := range s.marks {
				caseOf(m.Who).outlast(m, s)
			}
		}
	}
	for _, c := range cases {
		c.Change = c.change()
		if c.isSetBack() {
			c.count(c.Write)
		}
		if c.refused != nil && c.Write != nil && c.refused.Index <= c.Write.Index {
			c.refused = nil
		}
	}
	return cases
}

func (c *Case) addAttempt(index int) {
	step := c.states[index].step
	c.count(step)
	switch {
	case step.Fate.Counts():
		c.turns = append(c.turns, index)
	case c.Write == nil && len(c.turns) == 0, c.Write != nil && c.Write.Fate > history.Doubtful:
		c.Write = step
	default:
		c.refused = step
	}
}

// outlast takes a mark that no step of its life has ended.
func (c *Case) outlast(m mark, last *state) {
	life := c.object.lifeOf(last.step)
	c.mark = m
	c.owner = last.owner
	c.end = life.end
	c.hasCompany = c.hasCompany ||
		slices.ContainsFunc(last.marks, func(other mark) bool { return other.Manager != m.Manager && other.handedOver == nil })
	c.perhapsEnded = cmp.Or(c.perhapsEnded, life.perhapsDeleted)
	if c.Write != nil && c.Sighting != nil && c.Sighting.Scan.Index < life.lastWholeScan {
		c.Sighting = nil
	}
	if c.isOpen() && c.isRestoredUnseen() {
		c.end = ending{kind: restoredUnseen, by: cmp.Or(c.handedOver, c.Write)}
	}
}

// count adds an attempt to the totals.
func (c *Case) count(step *history.Step) {
	c.First, c.Last = history.Earlier(c.First, step.Time()), history.Later(c.Last, step.Time())
	c.Reviews += int(step.Reviews)
	if step.Fate.Counts() {
		c.Writes += int(step.Writes)
	}
}

// isSetBack is true when the case's write only restored the original value, and a scan then showed its manager's hold.
func (c *Case) isSetBack() bool {
	return c.Write != nil && slices.ContainsFunc(c.states, func(s state) bool { return s.setBack == c.Write })
}

func (c *Case) isOpen() bool {
	return c.end.kind == 0
}

func (c *Case) isWholeObject() bool {
	return c.Path == ""
}

// Surviving reports whether the latest scan shows the writer's hold, and nothing has happened to it since.
func (c *Case) Surviving() bool {
	return c.isOpen() && c.isLanded() && c.Sighting != nil && c.missingIn == nil && c.perhapsEnded == nil
}

// RestartsPods reports whether a change of the field rolls out new pods.
func (c *Case) RestartsPods() bool {
	return kinds.InPodTemplate(c.object.Kind, c.Path)
}

// Attribution returns the users that the latest scan with an audit log gives the manager, or nil.
// A later scan without one changes nothing about them, unless the entry's time has moved.
func (c *Case) Attribution() *record.Attribution {
	if c.Sighting == nil {
		return nil
	}
	seen := c.Sighting.Entry
	for _, s := range slices.Backward(c.states) {
		for _, listing := range s.step.Listings {
			entry := listing.Entry
			isSame := entry.Name == seen.Name && entry.Operation == seen.Operation && entry.Subresource == seen.Subresource
			isCurrent := entry == seen || (!entry.Time.IsZero() && entry.Time.Equal(seen.Time) && s.step.Life == c.Sighting.Scan.Life)
			if isSame && isCurrent && entry.Attribution != nil {
				return entry.Attribution
			}
		}
	}
	return seen.Attribution
}

// latest is the last step that shows the case.
func (c *Case) latest() *history.Step {
	if c.Sighting != nil {
		return c.Sighting.Scan
	}
	return cmp.Or(c.Write, c.handedOver, c.end.by, c.missingIn)
}

// Reclaims returns the owner's writes that took the field back from this writer.
func (c *Case) Reclaims() (events []*history.Event) {
	for _, turn := range c.turns {
		if event := c.states[turn].step.Event; event.Event == analysis.Reclaimed {
			events = append(events, event)
		}
	}
	return events
}
