package outlook

import (
	"cmp"
	"slices"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/history"
)

// replay walks one field's steps.
type replay struct {
	casebook
	steps []history.Step
	uid   string
	// standing are the cases whose write may still be in place: one that set the value, and any that claimed it.
	standing []*Case
	owner    ownerFacts
	// previous is the last write that counted, and original the value before the first of the standing ones, if it was logged.
	previous *history.Step
	original *string
}

func (o *objectFacts) fieldCases(fields []history.Field) (cases []*Case) {
	for _, field := range fields {
		r := replay{casebook: casebook{object: o, path: field.Path}, steps: field.Steps}
		r.run()
		cases = append(cases, r.cases...)
	}
	return slices.DeleteFunc(cases, o.isExplained)
}

// isExplained is true for a field without a write of its own, when the finding on a related path covers it.
func (o *objectFacts) isExplained(c *Case) bool {
	return c.superseded || c.Write == nil && o.explained[explanation{c.latest().Index, c.Path, c.Manager}]
}

func (r *replay) explain(c *Case, step *history.Step, mention history.Mention, manager string) {
	if mention.Relation == history.Same || c.Write == nil {
		return
	}
	if r.object.explained == nil {
		r.object.explained = map[explanation]bool{}
	}
	r.object.explained[explanation{step.Index, mention.Field.Path, manager}] = true
}

func (r *replay) run() {
	witnesses := witnessesOf(r.steps)
	for i := range r.steps {
		step := &r.steps[i]
		if step.UID != r.uid {
			r.endLife()
			r.uid = step.UID
		}
		if !step.IsScan() {
			setFate(step, r.fateOf(step, witnesses[i]))
		}
		r.take(step)
	}
	r.endLife()
}

func (r *replay) take(step *history.Step) {
	switch {
	case step.IsScan():
		r.scan(step)
	case step.Relation == history.Within && step.Event.Event != analysis.Reclaimed:
		r.writeWithin(step)
	case !step.Fate.Counts():
		r.attempt(step)
	case step.Event.Event == analysis.Reclaimed:
		r.reclaim(step)
	case step.Field.Change == analysis.Reassigned:
		r.reassign(step)
	default:
		r.write(step)
	}
}

func (r *replay) endLife() {
	for _, c := range r.standing {
		c.hasCompany = c.hasCompany || slices.ContainsFunc(r.standing, func(other *Case) bool { return other.Manager != c.Manager })
		c.owner, c.end = r.owner, r.object.lives[r.uid].end
		c.perhapsEnded = cmp.Or(c.perhapsEnded, r.object.lives[r.uid].perhapsDeleted)
		if c.isOpen() && c.isRestoredUnseen() {
			c.end = ending{kind: restoredUnseen}
		}
	}
	r.standing, r.owner, r.previous, r.original = nil, ownerFacts{}, nil, nil
}

// isRestoredUnseen reports whether the owner has applied, where its undoing the write would leave no record.
func (c *Case) isRestoredUnseen() bool {
	if c.handedOver != nil {
		last := &c.object.Events[c.object.lives[c.handedOver.UID].last]
		// Entries' times have whole seconds, so an apply in the second of the hand-over is taken as after it.
		return c.object.appliedSince(c.handedOver) || last.IsScan() && !last.OwnerApplied().Before(c.handedOver.Time().Truncate(entryPrecision))
	}
	leavesNoHolder := c.hidden && c.Write != nil && c.Write.Event.Event != analysis.Contested
	return leavesNoHolder && c.landed() && c.perhapsEnded == nil && c.owner.sends != nil && c.object.appliedSince(c.Write) && !c.ownerLeavesObject()
}

// endWhere ends the standing cases that match, and reports whether there were any.
func (r *replay) endWhere(end ending, matches func(*Case) bool) (ended bool) {
	r.standing = slices.DeleteFunc(r.standing, func(c *Case) bool {
		if !matches(c) {
			return false
		}
		if c.end, ended = end, ended || c.landed(); end.kind == takenBack && !c.landed() {
			c.end.kind = overwritten
		}
		return true
	})
	return ended
}

// stand makes a step the newest word on a case.
func (r *replay) stand(c *Case, write *history.Step) {
	c.Write, c.Change, c.hidden, c.hasCompany, c.perhapsEnded = write, HeldOnly, false, false, nil
	c.superseded = false
	c.Sighting, c.refused, c.missingIn, c.handedOver, c.end = nil, nil, nil, nil, ending{}
	if write != nil {
		c.Change, c.hidden = write.Field.Change, isHidden(write)
	}
	if !slices.Contains(r.standing, c) {
		r.standing = append(r.standing, c)
	}
}

// isHidden reports whether a write leaves nothing that a scan would list under its manager.
func isHidden(write *history.Step) bool {
	field := write.Field
	leavesNoHold := field.Change == analysis.Removed || field.Change == analysis.Reassigned || field.Released
	isTrustedName := write.Event.Event == analysis.Contested || write.Reason == analysis.WrongUser
	return leavesNoHold || isTrustedName || write.Manager == ""
}
