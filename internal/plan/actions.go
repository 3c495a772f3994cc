package plan

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/apply"
	"github.com/fieldwatch/fieldwatch/internal/foreign"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/shape"
)

// chooseActions tries each action on all the fields that a gentler one did not put right. That takes no dry run.
func (p *planner) chooseActions() error {
	for _, f := range p.openFields() {
		if !f.isSent && ownership.IsAllocated(p.Kind, ownership.PathOf(f.At)) && !ownership.Overlaps(p.target.changed, f.At) {
			f.leave("The API server puts it back when a write leaves it out.")
		}
	}
	open := p.openFields()
	if len(open) == 0 {
		return nil
	}
	if p.Owner.Next == nil {
		setAction(open, HandOver)
		return nil
	}
	rest, err := p.leaveWhatTheOwnerMends(open)
	if err != nil {
		return err
	}
	rest, err = p.handOver(rest)
	if err != nil {
		return err
	}
	for _, f := range rest {
		p.writeAtOnce(f)
	}
	p.restoreNeighbours()
	return nil
}

func setAction(fields []*field, action Action) {
	for _, f := range fields {
		f.Action, f.Reason = action, ""
	}
}

// ledgersAfter gives the holders by the stored result and by the method's own. The API server settles them between
// the two: after it has filled in defaults, and before it drops a field, such as one that a Service's new type forbids.
func (p *planner) ledgersAfter(rehearsal *apply.Rehearsal) (ledgers []*ownership.Ledger, err error) {
	if rehearsal.Object == nil {
		return []*ownership.Ledger{p.holds.Ledger}, nil
	}
	outcomes := []apply.Outcome{rehearsal.Outcome}
	switch {
	case p.Owner.Method.IsServerSide():
	case rehearsal.Refusal != nil:
		// A refused dry run leaves the method's own result, without defaults.
		// The target has them, and is what the apply gives after the patch.
		outcomes = append(outcomes, apply.Outcome{Object: p.target.stored})
	case rehearsal.Local != nil:
		outcomes = append(outcomes, apply.Outcome{Object: rehearsal.Local})
	}
	for _, outcome := range outcomes {
		ledger, err := p.Stage.LedgerAfter(p.Live, p.Owner.Intent, outcome)
		if err != nil {
			return nil, err
		}
		ledgers = append(ledgers, ledger)
	}
	return ledgers, nil
}

// leaveWhatTheOwnerMends returns the fields that need more. The holder must lose the field too, or a scan would go on listing it.
func (p *planner) leaveWhatTheOwnerMends(fields []*field) (rest []*field, err error) {
	outcome := p.withoutPatch.Rehearsal.Outcome
	ledgers, err := p.ledgersAfter(p.withoutPatch.Rehearsal)
	if err != nil {
		return nil, err
	}
	isStillHeld := func(f *field) bool {
		return f.Entry != nil && slices.ContainsFunc(ledgers, func(after *ownership.Ledger) bool {
			entry := after.Find(f.Entry.ManagedFieldsEntry)
			return entry != nil && (entry.Holds(f.At) || holdsItemAround(entry, f.At))
		})
	}
	reachesTarget := p.reachesTarget(outcome)
	for _, f := range fields {
		f.Reason = NeedsNoPatch
		if !f.isAside && (!reachesTarget(f) || isStillHeld(f)) {
			rest = append(rest, f)
		}
	}
	return rest, nil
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

// handOver returns the fields that the owner's apply does not put right even when they are its own.
func (p *planner) handOver(fields []*field) (rest []*field, err error) {
	if len(fields) == 0 {
		return nil, nil
	}
	setAction(fields, HandOver)
	handedOver := p.Live.DeepCopy()
	handedOver.SetManagedFields(p.holds.Ledger.After(p.handOverOf(fields)).ManagedFields())
	outcome, err := p.Stage.CarryOut(handedOver, p.Owner.Intent)
	if err != nil {
		return nil, err
	}
	reachesTarget := p.reachesTarget(outcome)
	return slices.DeleteFunc(fields, func(f *field) bool {
		// An entry that the owner no longer uses would keep an addition for good, and hide it from every scan.
		restsOnEntry := p.Owner.EntryInDoubt && !f.isSent && ownership.Overlaps(p.target.changed, f.At)
		return f.Entry != nil && reachesTarget(f) && !restsOnEntry
	}), nil
}

// reachesTarget returns a test of whether an outcome has the target's value for a field, and no conflict over it.
func (p *planner) reachesTarget(outcome apply.Outcome) func(*field) bool {
	if outcome.Object == nil {
		return func(f *field) bool { return !ownership.Overlaps(p.target.changed, f.At) && f.Entry != nil }
	}
	// An outcome has the API server's defaults or lacks them, and so it fits one form of the target or the other.
	offLocal := shape.Paths(p.Stage.Changes(outcome.Object, p.target.local))
	offStored := shape.Paths(p.Stage.Changes(outcome.Object, p.target.stored))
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

// writeAtOnce is the last resort, because it does not wait for the owner.
func (p *planner) writeAtOnce(f *field) {
	edit := shape.EditAt(p.live, p.sent, f.root)
	switch {
	case slices.ContainsFunc(edit.New, (*shape.Node).MayBeSecret):
		f.leave("Only the owner's value would put it right, and a patch never has what may be a Secret's value.")
	case len(edit.New) > 0:
		f.Action, f.Reason = Restore, ""
	default:
		f.Action, f.Reason = Remove, ""
	}
}

// restoreNeighbours brings back what was taken out beside a field that is removed at once, such as a probe's handler or a
// Service's port. Otherwise the object would be invalid until the owner applies, or valid and broken.
func (p *planner) restoreNeighbours() {
	disturbed := map[*shape.Node]bool{}
	for _, f := range p.fields {
		if within := shape.EditAt(p.live, p.sent, f.root).Within; f.Action == Remove && (within.IsStruct() || within.IsList()) {
			disturbed[within] = true
		}
	}
	// A client-side owner tells ports apart by number alone, and so misses one that is there with another protocol.
	for _, change := range p.target.changes {
		if len(change.Before) == 0 &&
			p.sent.Has(change.At) &&
			!ownership.Overlaps(p.insisted, change.At) &&
			disturbed[shape.EditAt(p.live, p.sent, change.At).Within] {
			p.add(foreign.Hold{At: change.At})
		}
	}
	for _, f := range p.openFields() {
		if edit := shape.EditAt(p.live, p.sent, f.root); f.Action == Leave && len(edit.Old) == 0 && disturbed[edit.Within] {
			p.writeAtOnce(f)
		}
	}
}
