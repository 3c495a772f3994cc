package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
)

// offTarget returns the open fields that a proposal does not put right.
func (p *planner) offTarget(tried *proposal) ([]*field, error) {
	open, rehearsal := p.openFields(), tried.afterPatch.Rehearsal
	switch {
	case len(open) == 0:
		return nil, nil
	case tried.refusal != nil:
		// Half a revert can be invalid, as a mount is without its volume.
		return slices.DeleteFunc(open, func(f *field) bool { return !p.target.changes(f) }), nil //nolint:nilerr // It is an answer.
	case p.Next == nil:
		// Nothing shows that the owner mends a field by itself.
		return slices.DeleteFunc(open, func(f *field) bool { return f.Action != Leave }), nil
	case rehearsal == nil:
		return nil, tried.afterPatch.Why
	}
	reachesTarget := p.reachesTarget(rehearsal.Outcome)
	isStillHeld, err := p.stillHeld(tried)
	return slices.DeleteFunc(open, func(f *field) bool {
		if f.Action != Leave {
			return reachesTarget(f)
		}
		return f.isAside || (reachesTarget(f) && !isStillHeld(f))
	}), err
}

// stillHeld returns a test of whether a field that is left keeps its holder, so that a scan would go on listing it.
func (p *planner) stillHeld(tried *proposal) (func(*field) bool, error) {
	var ledgers []*ownership.Ledger
	var err error
	if slices.ContainsFunc(p.openFields(), func(f *field) bool { return f.Action == Leave && f.Entry != nil }) {
		ledgers, err = p.ledgersAfter(tried.patched, tried.afterPatch.Rehearsal)
	}
	return func(f *field) bool {
		return f.Entry != nil && slices.ContainsFunc(ledgers, func(after *ownership.Ledger) bool {
			entry := after.Find(f.Entry.ManagedFieldsEntry)
			return entry != nil && (entry.Holds(f.At) || holdsItemAround(entry, f.At))
		})
	}, err
}

// ledgersAfter gives the holders by the stored result and by the method's own. The API server settles them between
// the two: after it has filled in defaults, and before it drops a field, such as one that a Service's new type forbids.
func (p *planner) ledgersAfter(start *unstructured.Unstructured, rehearsal *apply.Rehearsal) (ledgers []*ownership.Ledger, err error) {
	if rehearsal.Object == nil {
		return []*ownership.Ledger{p.Ownership.Ledger}, nil
	}
	outcomes := []apply.Outcome{rehearsal.Outcome}
	switch {
	case p.Method.IsServerSide():
	case rehearsal.Refusal != nil:
		// A refused dry run leaves the method's own result, without defaults.
		// The target has them, and is what the apply gives after the patch.
		outcomes = append(outcomes, apply.Outcome{Object: p.target.stored})
	case rehearsal.Local != nil:
		outcomes = append(outcomes, apply.Outcome{Object: rehearsal.Local})
	}
	for _, outcome := range outcomes {
		ledger, err := p.Rehearser.LedgerAfter(start, p.Intent, outcome)
		if err != nil {
			return nil, err
		}
		ledgers = append(ledgers, ledger)
	}
	return ledgers, nil
}

// holdsItemAround reports whether an entry holds a list item that a path goes through.
// It would keep the item after losing all that is in it.
func holdsItemAround(entry *ownership.LedgerEntry, path fieldpath.Path) bool {
	for depth, step := range path {
		if step.FieldName == nil && entry.Fields.Has(path[:depth+1]) {
			return true
		}
	}
	return false
}

// reachesTarget returns a test of whether an outcome has the target's value for a field, and no conflict over it.
func (p *planner) reachesTarget(outcome apply.Outcome) func(*field) bool {
	if outcome.Object == nil {
		return func(f *field) bool { return !p.target.changes(f) && f.Entry != nil }
	}
	// An outcome has the API server's defaults or lacks them, and so it fits one form of the target or the other.
	offLocal := shape.Paths(p.Rehearser.Changes(outcome.Object, p.target.local))
	offStored := shape.Paths(p.Rehearser.Changes(outcome.Object, p.target.stored))
	conflicts := conflictsByManager(outcome)
	return func(f *field) bool {
		return !conflicts.over(f) && (!ownership.Overlaps(offLocal, f.At) || !ownership.Overlaps(offStored, f.At))
	}
}

type conflictSets map[string]*fieldpath.Set

func conflictsByManager(outcome apply.Outcome) conflictSets {
	sets := conflictSets{}
	for _, conflict := range outcome.Conflicts {
		if sets[conflict.Entry.Manager] == nil {
			sets[conflict.Entry.Manager] = fieldpath.NewSet()
		}
		sets[conflict.Entry.Manager].Insert(conflict.At)
	}
	return sets
}

func (c conflictSets) over(f *field) bool {
	return c[f.Manager] != nil && ownership.Touches(c[f.Manager], f.At)
}

// gaps returns what was taken out beside a field that is removed at once, such as a probe's handler or a
// Service's port. Without it the object would be invalid until the owner applies, or valid and broken.
func (p *planner) gaps() []*field {
	disturbed := map[*shape.Node]bool{}
	for _, f := range p.fieldsWhere(func(f *field) bool { return f.Action == Remove }) {
		if within := shape.PlaceOf(p.live, p.sent, f.root).Within; within.IsStruct() || within.IsList() {
			disturbed[within] = true
		}
	}
	if len(disturbed) == 0 {
		return nil
	}
	isGap := func(path fieldpath.Path) bool {
		place := shape.PlaceOf(p.live, p.sent, path)
		return len(place.Old) == 0 && disturbed[place.Within]
	}
	// A client-side owner tells ports apart by number alone, and so misses one that is there with another protocol.
	for _, change := range p.target.differences {
		isMissed := p.sent.Has(change.At) && !ownership.Overlaps(p.insisted, change.At)
		if isMissed && isGap(change.At) && !slices.ContainsFunc(p.fields, func(f *field) bool { return f.At.Equals(change.At) }) {
			p.add(habits.Hold{At: change.At})
		}
	}
	return slices.DeleteFunc(p.openFields(), func(f *field) bool { return f.Action != Leave || !isGap(f.root) })
}
