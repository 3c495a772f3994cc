package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/apply"
	"github.com/fieldwatch/fieldwatch/internal/foreign"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/preview"
	"github.com/fieldwatch/fieldwatch/internal/shape"
)

// planner works out one plan, in these steps:
//
//  1. Rehearse the owner's next apply as things are, and list the fields that are not as the owner wants (fields.go).
//  2. Leave those that must not be touched (rules.go).
//  3. Find the object that the owner would have without the others, and leave what the API server refuses (target.go).
//  4. Give each field the gentlest action whose rehearsal reaches that target (actions.go).
//  5. Build the patch (patch.go), and rehearse the apply after it (proof.go).
//     All that the plan says is read off the two rehearsals (statements.go).
type planner struct {
	*preview.Subject
	Choice
	plan  Plan
	holds *foreign.Holds
	// live is the object, and sent the owner's next manifest, which is empty if there is none.
	live, sent *shape.Node
	// receiver is the entry that fields are handed to. It may not be in the object yet.
	receiver *ownership.LedgerEntry
	fields   []*field
	kept     []string

	withoutPatch preview.Judgement
	// insisted is where the object would change if the owner had its way with all that it sends.
	insisted *fieldpath.Set
	target   *target
}

// field is a Field under way. Its Entry is nil if nobody but the owner holds it.
type field struct {
	PlannedField
	foreign.Hold
	// isSent is true if the owner is known to send the field, and isShared if it is known to send this very value.
	isSent, isShared bool
	// isAside is true for a field that --manager leaves out, unless the patch cannot do without it.
	isAside bool
	// isSettled is true for a field that a rule or the API server keeps out of the patch.
	isSettled bool
	// root is the outermost map that goes with the field.
	root fieldpath.Path
}

func (f *field) leave(reason string) {
	f.Action = Leave
	f.Reason = reason
	f.isSettled = true
}

var errUntracked = errors.New("it has no managedFields, so nothing says who wrote what; plan again after the owner's next apply")

func newPlanner(subject *preview.Subject, choice Choice) *planner {
	return &planner{Subject: subject, Choice: choice, plan: Plan{
		APIVersion: subject.APIVersion, Kind: subject.Kind, Namespace: subject.Namespace, Name: subject.Name,
		WithoutPatch: preview.Unknown, AfterPatch: preview.Unknown, Fields: []PlannedField{},
	}}
}

func (p *planner) run(ctx context.Context) error {
	if p.Problem != nil {
		p.setVerdicts(p.Preview(ctx))
		return p.Problem
	}
	if p.Live == nil {
		return p.planMissing(ctx)
	}
	p.open()
	if !p.holds.Object.Tracked() {
		return errUntracked
	}
	p.withoutPatch = p.Judge(ctx, p.Live, p.holds.Unexpected)
	p.setVerdicts(p.withoutPatch.ObjectVerdict)
	isInDoubt := p.Owner.Doubt != "" && p.holds.Object.HeldBy(p.holds.Spec.Owner.HasManager)
	if isInDoubt || p.Owner.Doubt == "" && p.Owner.Next != nil && p.withoutPatch.Rehearsal == nil {
		return errors.New(p.withoutPatch.Reason)
	}
	if err := p.listFields(ctx); err != nil {
		return err
	}
	p.applyRules()
	if err := p.findTarget(ctx); err != nil {
		return err
	}
	if err := p.chooseActions(); err != nil {
		return err
	}
	return p.finish(ctx)
}

func (p *planner) open() {
	p.holds, p.live, p.sent = p.Owner.Holds, p.Stage.Open(p.Live.Object), p.Stage.Open(shape.Tree{})
	if p.Owner.Next != nil {
		p.sent = p.Stage.Sent(p.Owner.Next)
	}
	p.receiver = cmp.Or(p.Owner.Entry, &ownership.LedgerEntry{ManagedFieldsEntry: p.Owner.Intent.Entry(p.APIVersion)})
	p.plan.UID = string(p.Live.GetUID())
	p.plan.Method = p.Owner.Method
	p.plan.MethodFrom = p.Owner.MethodFrom
	p.plan.Paused = p.IsPaused()
	p.plan.Governor = p.Terms.Name
	p.plan.AssumesDefaults = p.Terms.Unread != ""
	p.plan.MayHoldSecret = apply.MayHoldSecret(p.Live) || apply.MayHoldSecret(p.Owner.Next)
}

// setVerdicts gives the plan the verdicts of one without a patch.
func (p *planner) setVerdicts(object preview.ObjectVerdict) {
	p.plan.WithoutPatch = object.Verdict
	p.plan.WithoutPatchReason = object.Reason
	p.plan.AfterPatch = object.Verdict
	p.plan.AfterPatchReason = object.Reason
}

func (p *planner) planMissing(ctx context.Context) error {
	object := p.Preview(ctx)
	p.setVerdicts(object)
	if p.NamespaceIsGuess {
		return errors.New(object.Reason)
	}
	fate := Restored
	if object.Verdict == preview.Fails {
		fate = Blocked
	}
	if len(p.Managers) == 0 && object.Verdict != preview.Updates {
		p.plan.Fields = []PlannedField{{
			Drift:        Missing,
			Action:       Leave,
			Reason:       "The object does not exist.",
			WithoutPatch: fate,
			AfterPatch:   fate,
		}}
	}
	return nil
}

// failed keeps what is known of the owner's next apply, and drops the rest.
func (p *planner) failed(err error) Plan {
	known := p.plan
	return Plan{
		APIVersion:         known.APIVersion,
		Kind:               known.Kind,
		Namespace:          known.Namespace,
		Name:               known.Name,
		UID:                known.UID,
		Method:             known.Method,
		MethodFrom:         known.MethodFrom,
		Governor:           known.Governor,
		AssumesDefaults:    known.AssumesDefaults,
		Paused:             known.Paused,
		WithoutPatch:       known.WithoutPatch,
		WithoutPatchReason: known.WithoutPatchReason,
		AfterPatch:         known.WithoutPatch,
		AfterPatchReason:   known.WithoutPatchReason,
		Fields:             []PlannedField{},
		Error:              p.Describe(err),
	}
}

// openFields are those that nothing has kept out of the patch so far.
func (p *planner) openFields() []*field {
	return p.fieldsWhere(func(f *field) bool { return !f.isSettled })
}

func (p *planner) fieldsWhere(matches func(*field) bool) []*field {
	return slices.DeleteFunc(slices.Clone(p.fields), func(f *field) bool { return !matches(f) })
}

// handOverOf moves fields into the owner's entry.
func (p *planner) handOverOf(fields []*field) ownership.HandOver {
	holds := make([]foreign.Hold, len(fields))
	for i, f := range fields {
		holds[i] = f.Hold
	}
	return p.holds.HandOver(holds, p.receiver, p.isChosen)
}
