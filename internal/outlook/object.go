package outlook

import (
	"slices"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/history"
	"github.com/fieldwatch/fieldwatch/policies"
)

// objectFacts is what all the cases of an object share.
type objectFacts struct {
	*history.Object
	policy *policies.FieldPolicy
	lives  map[string]*life
	// explained has the fields of scans and reclaims that a write to an item around them, or to a field within them, accounts for.
	explained map[explanation]bool
	paused    bool
}

type explanation struct {
	index         int
	path, manager string
}

// life is the time that a name had one UID.
type life struct {
	last   int
	end    ending
	create *history.Event
	// perhapsDeleted is a delete that may have been stored, if no record of a later version follows.
	perhapsDeleted *history.Step
	// reclaims has, by the owner's manager, the events in which it changed a value back.
	reclaims map[string][]int
	// lastWrites has each manager's last logged write.
	lastWrites map[string]*history.Event
}

func newObjectFacts(object *history.Object, policy *policies.FieldPolicy) *objectFacts {
	o := &objectFacts{Object: object, policy: policy, lives: make(map[string]*life, 1), paused: PausedBy(object) != nil}
	var earlier []*life
	for i := range object.Events {
		e := &object.Events[i]
		if o.lives[e.UID] == nil {
			o.lives[e.UID] = &life{}
		}
		l := o.lives[e.UID]
		if l.add(e, i); e.Version == 0 && e.Operation == analysis.Create {
			continue // A create is no proof that the name was free.
		}
		if len(earlier) == 0 || earlier[0] != l {
			for _, previous := range earlier {
				if previous.end.kind == 0 && e.UID != "" {
					previous.end = ending{objectReplaced, o.step(i)}
				}
			}
			earlier = []*life{l}
		}
		if l.end = (ending{}); e.Operation == analysis.Delete && e.Fate.Counts() {
			l.end = ending{objectDeleted, o.step(i)}
		}
		if e.Operation == analysis.Delete && e.Fate == history.Doubtful {
			l.perhapsDeleted = o.step(i)
		} else if l.perhapsDeleted != nil && (e.IsScan() || e.Version != l.perhapsDeleted.Version) {
			l.perhapsDeleted = nil
		}
	}
	o.endLives()
	return o
}

// endLives ends those that a later scan shows to be over, and those of which only the create was logged before another began.
func (o *objectFacts) endLives() {
	for _, l := range o.lives {
		next := l.last + 1
		switch {
		case l.end.kind != 0:
		case next < len(o.Events) && o.Events[next].Version != 0 && o.Events[l.last].UID != "":
			l.end = ending{objectReplaced, o.step(next)}
		case !o.Gone.IsZero() && !o.Events[l.last].MarkerRemoved:
			l.end = ending{kind: objectGone}
		}
	}
}

func (l *life) add(e *history.Event, index int) {
	l.last = index
	if e.IsScan() {
		return
	}
	if l.lastWrites == nil {
		l.lastWrites = map[string]*history.Event{}
	}
	l.lastWrites[e.Manager] = e
	switch {
	case !e.Fate.Counts():
	case e.Operation == analysis.Create:
		l.create = e
	case e.Event == analysis.Reclaimed && len(e.Fields) > 0 && e.Fields[0].Change != analysis.Reassigned:
		if l.reclaims == nil {
			l.reclaims = map[string][]int{}
		}
		l.reclaims[e.Manager] = append(l.reclaims[e.Manager], index)
	}
}

func (o *objectFacts) step(index int) *history.Step {
	return &history.Step{Event: &o.Events[index], Index: index}
}

// appliedBetween reports whether the owner applied after one step, and before the event at an index.
func (o *objectFacts) appliedBetween(step *history.Step, index int) bool {
	later := &o.Events[index]
	// An apply under the owner's name by someone else moves the owner's time too.
	if later.UID != step.UID || index <= step.Index || step.Reason == analysis.WrongUser {
		return false
	}
	known := step.OwnerApplied()
	if known.IsZero() {
		known = step.Time().Add(history.MaxSkew)
	}
	if later.Version != step.Version && later.OwnerApplied().After(known) {
		return true
	}
	return step.Field != nil && slices.ContainsFunc(step.Field.Others, func(manager string) bool {
		reclaims := o.lives[step.UID].reclaims[manager]
		next, _ := slices.BinarySearch(reclaims, step.Index+1)
		return next < len(reclaims) && reclaims[next] <= index
	})
}

// appliedSince reports whether the owner is known to have applied after a step.
func (o *objectFacts) appliedSince(step *history.Step) bool {
	return o.appliedBetween(step, o.lives[step.UID].last)
}

// PausedBy returns the event that shows an object to be paused now, or nil. It is the pause itself, if that was logged.
func PausedBy(object *history.Object) (since *history.Event) {
	for i := range object.Events {
		e := &object.Events[i]
		if since != nil && e.UID != since.UID && e.Version != 0 {
			since = nil
		}
		switch {
		case e.IsScan() && e.Paused && since == nil, e.Event == analysis.Paused && e.Fate.Counts():
			since = e
		case e.IsScan() && !e.Paused, e.Fate.Counts() && (e.Event == analysis.Resumed || e.Operation == analysis.Delete):
			since = nil
		}
	}
	if !object.Gone.IsZero() {
		return nil
	}
	return since
}
