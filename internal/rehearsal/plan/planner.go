package plan

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

// planner works out one plan, in these steps:
//
//  1. Rehearse the owner's next apply as things are, and list the fields that are not as the owner wants (fields.go).
//  2. Leave those that must not be touched (rules.go), and the additions that nobody has asked for (additions.go).
//  3. Find the object that the owner would have without the others, and leave what the API server refuses (target.go).
//  4. Propose a patch (patch.go), rehearse the apply after it, and escalate each field that is off target (search.go).
//  5. Give up if the patch, or the apply after it, would lose data (losses.go).
//  6. Read all that the plan says off the first rehearsal and the last (statements.go).
type planner struct {
	*owner.Apply
	runPlanner
	plan Plan
	// live is the object, and sent the owner's next manifest, which is empty if there is none.
	live, sent *shape.Node
	receiver   habits.Receiver
	fields     []*field

	withoutPatch preview.Judgement
	// insisted is where the object would change if the owner had its way with all that it sends.
	insisted *fieldpath.Set
	target   *target
}

// field is a PlannedField under way. Its Entry is nil if nobody but the owner holds it.
type field struct {
	PlannedField
	habits.Hold
	// isSent is true if the owner is known to send the field, and isShared if it is known to send this very value.
	isSent, isShared bool
	// isAside is true for a field that --manager leaves out, unless the patch cannot do without it.
	isAside bool
	// isSettled is true for a field that a rule or the API server keeps out of the patch.
	isSettled bool
	// root is the outermost map that goes with the field.
	root fieldpath.Path
}

func (f *field) leave(why reason.Reason) {
	f.Action, f.Why, f.isSettled = Leave, why, true
}

func newPlanner(applied *owner.Apply, ofRun runPlanner) *planner {
	p := &planner{Apply: applied, runPlanner: ofRun, plan: newPlan(applied.Ref), insisted: fieldpath.NewSet()}
	p.live, p.sent = p.Rehearser.Open(p.Live.Object), p.Rehearser.Open(shape.Tree{})
	if p.Next != nil {
		p.sent = p.Rehearser.Sent(p.Wanted())
	}
	entry := cmp.Or(p.Entry, &ownership.LedgerEntry{ManagedFieldsEntry: p.OwnEntry(p.APIVersion)})
	p.receiver = habits.Receiver{Ownership: p.Ownership, Entry: entry, IsChosen: p.isChosen}
	p.plan.UID, p.plan.Evidence = string(p.Live.GetUID()), preview.EvidenceOf(applied)
	p.plan.lacksManifest = p.Next == nil && !p.IsLeftAlone()
	return p
}

func (p *planner) run(ctx context.Context) error {
	if !p.Ownership.Object.Tracked() {
		return reason.Reason{Code: reason.Untracked}
	}
	p.withoutPatch = preview.JudgeApply(ctx, p.Apply, p.Live, p.Ownership.Unexpected)
	p.plan.setVerdicts(p.withoutPatch.ObjectVerdict)
	isBeyondPatching := p.withoutPatch.Findings.Has(reason.LostVersion) || p.withoutPatch.Findings.Has(reason.LastAppliedHasVersion)
	if isBeyondPatching || (p.withoutPatch.Rehearsal == nil && !p.mayDoWithoutRehearsal()) {
		return p.withoutPatch.Why
	}
	if err := p.listFields(ctx); err != nil {
		return err
	}
	p.applyRules()
	if err := p.findTarget(ctx); err != nil {
		return err
	}
	p.leaveAllocated()
	proposal, err := p.search(ctx)
	if err != nil {
		return err
	}
	if err := p.checkLosses(ctx, proposal); err != nil {
		return err
	}
	p.state(proposal)
	return p.addEdit(proposal.patched)
}

// mayDoWithoutRehearsal is true for want of a manifest. All fields of an object without the owner are then left.
func (p *planner) mayDoWithoutRehearsal() bool {
	if !p.Doubt.IsZero() {
		return !p.Ownership.HasOwner() && p.Given == nil
	}
	return p.Next == nil
}

// openFields are those that nothing has kept out of the patch so far.
func (p *planner) openFields() []*field {
	return p.fieldsWhere(func(f *field) bool { return !f.isSettled })
}

func (p *planner) patchedFields() []*field {
	return p.fieldsWhere(func(f *field) bool { return f.Action != Leave })
}

func (p *planner) changesValues() bool {
	return slices.ContainsFunc(p.fields, func(f *field) bool { return f.Action.ChangesValue() })
}

func (p *planner) fieldsWhere(matches func(*field) bool) []*field {
	return slices.DeleteFunc(slices.Clone(p.fields), func(f *field) bool { return !matches(f) })
}

func holdsOf(fields []*field) []habits.Hold {
	holds := make([]habits.Hold, len(fields))
	for i, f := range fields {
		holds[i] = f.Hold
	}
	return holds
}
