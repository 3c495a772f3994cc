package outlook

import (
	"slices"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/policies"
)

// object is what all the cases of an object share.
type object struct {
	*history.ObjectHistory
	policy *policies.FieldPolicy
	// lives are in order, from that of the first event.
	lives    []life
	isPaused bool
	// lastWrites is filled when a scan first needs it.
	lastWrites map[managerInLife]*history.Event
}

type managerInLife struct {
	manager string
	life    int32
}

// life is the time in which a name had one object.
type life struct {
	// last is the index of its last event, and lastWholeScan that of the last scan which listed all unexpected fields.
	last, lastWholeScan int
	end                 ending
	create              *history.Event
	// perhapsDeleted is a delete that may have been stored, if no record of a later version follows.
	perhapsDeleted *history.Step
	// reclaims has, by the owner's manager, the events in which it changed a value back.
	reclaims map[string][]int
	// hasWriteThatFailsOwner is true if a logged write left the object without the last manifest that the owner needs.
	hasWriteThatFailsOwner bool
}

func newObject(source *history.ObjectHistory, policy *policies.FieldPolicy) *object {
	o := &object{ObjectHistory: source, policy: policy, isPaused: PausedBy(source) != nil}
	first, last := o.Events[0].Life, o.Events[len(o.Events)-1].Life
	o.lives = make([]life, last-first+1)
	for i := range o.Events {
		o.addToLife(&o.lives[o.Events[i].Life-first], i)
	}
	for i := range o.lives {
		if life := &o.lives[i]; life.end.kind == 0 {
			life.end = o.endAfter(life.last)
		}
	}
	return o
}

func (o *object) lifeOf(step *history.Step) *life {
	return &o.lives[step.Life-o.Events[0].Life]
}

// lastWrite returns a manager's last logged write in the life of a step, or nil.
func (o *object) lastWrite(manager string, step *history.Step) *history.Event {
	if o.lastWrites == nil {
		o.lastWrites = map[managerInLife]*history.Event{}
		for i := range o.Events {
			if e := &o.Events[i]; !e.IsScan() {
				o.lastWrites[managerInLife{manager: e.Manager, life: e.Life}] = e
			}
		}
	}
	return o.lastWrites[managerInLife{manager: manager, life: step.Life}]
}

func (o *object) step(index int) *history.Step {
	return &history.Step{Event: &o.Events[index], Index: index}
}

func (o *object) addToLife(l *life, index int) {
	e := &o.Events[index]
	l.last = index
	l.end = ending{}
	if l.perhapsDeleted != nil && (e.IsScan() || e.Version != l.perhapsDeleted.Version) {
		l.perhapsDeleted = nil
	}
	if !e.IsScan() && e.OwnerFails && e.Fate.Counts() {
		l.hasWriteThatFailsOwner = true
	}
	switch {
	case e.IsScan() && e.Status != analysis.Untracked && e.UnlistedFields() == 0:
		l.lastWholeScan = index
	case e.Operation == analysis.Delete && e.Fate == history.Doubtful:
		l.perhapsDeleted = o.step(index)
	case !e.Fate.Counts():
	case e.Operation == analysis.Delete:
		l.end = ending{kind: objectDeleted, by: o.step(index)}
	case e.Operation == analysis.Create:
		l.create = e
	case e.Event == analysis.Reclaimed && len(e.Fields) > 0 && e.Fields[0].Change != analysis.Reassigned:
		if l.reclaims == nil {
			l.reclaims = map[string][]int{}
		}
		l.reclaims[e.Manager] = append(l.reclaims[e.Manager], index)
	}
}

// endAfter says what the records after a life's last event show. A create is no proof that the name was free.
func (o *object) endAfter(last int) ending {
	own := &o.Events[last]
	for next := last + 1; next < len(o.Events); next++ {
		switch e := &o.Events[next]; {
		case e.UID == own.UID:
			return ending{kind: objectRewound, by: o.step(next)}
		case e.UID != "" && (e.Version != 0 || e.Operation != analysis.Create):
			return ending{kind: objectReplaced, by: o.step(next)}
		}
	}
	if !o.Gone.IsZero() && !own.MarkerRemoved {
		return ending{kind: objectGone}
	}
	return ending{}
}

// appliedBetween reports whether the owner applied after one step, and before the event at an index.
func (o *object) appliedBetween(step *history.Step, index int) bool {
	later := &o.Events[index]
	if later.Life != step.Life || index <= step.Index || step.Reason == analysis.WrongUser {
		return false
	}
	return later.ShowsApplySince(step.Event) || (step.Field != nil && slices.ContainsFunc(step.Field.Others, func(manager string) bool {
		reclaims := o.lifeOf(step).reclaims[manager]
		next, _ := slices.BinarySearch(reclaims, step.Index+1)
		return next < len(reclaims) && reclaims[next] <= index
	}))
}

// appliedSince reports whether the owner is known to have applied after a step.
func (o *object) appliedSince(step *history.Step) bool {
	return o.appliedBetween(step, o.lifeOf(step).last)
}

// PausedBy returns the event that shows an object to be paused now, or nil. It is the pause itself, if that was logged.
func PausedBy(object *history.ObjectHistory) (since *history.Event) {
	for i := range object.Events {
		e := &object.Events[i]
		if since != nil && e.Life != since.Life && e.Version != 0 {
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
