package plan

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

// proposal is a patch, tried.
type proposal struct {
	// refusal is the API server's, of the patch itself. There is then nothing more to know.
	refusal error
	patched *unstructured.Unstructured
	// afterPatch is the judgement of the owner's apply on the patched object.
	afterPatch preview.Judgement
}

// search finds the gentlest actions that reach the target. It starts by leaving every field to the owner, unless
// the values are wanted now.
// Each round escalates at least one field, and a field can be escalated twice, so it ends.
func (p *planner) search(ctx context.Context) (*proposal, error) {
	for _, f := range p.openFields() {
		isWanted := p.Now && p.Next != nil && !f.isAside
		if isWanted && p.target.changes(f) && p.mayWrite(f) {
			p.writeAtOnce(f)
		} else if p.needsConsent(f) {
			f.Action, f.Why = HandOver, reason.Reason{}
		}
	}
	for {
		if p.escalate(p.gaps()) {
			continue
		}
		proposal, err := p.propose(ctx)
		if err != nil {
			return nil, err
		}
		offTarget, err := p.offTarget(proposal)
		if err != nil {
			return nil, err
		}
		if !p.escalate(offTarget) {
			return proposal, p.check(proposal, offTarget)
		}
	}
}

// needsConsent is true for an edit that the owner would undo by itself, if people run the owner or --only names the edit.
// A gate lets that pass once it is handed over.
func (p *planner) needsConsent(f *field) bool {
	isUndoneAnyway := p.target.changes(f) && ownership.Overlaps(p.insisted, f.At)
	return (p.Ownership.Spec.Owner.RunByPeople || (f.isAskedFor && len(p.Only) > 0)) && isUndoneAnyway && p.mayHandOver(f)
}

// escalate gives each field the next action that could help it, and reports whether any field had one left.
func (p *planner) escalate(fields []*field) (hasEscalated bool) {
	for _, f := range fields {
		switch {
		case f.Action.ChangesValue():
			continue
		case f.Action == Leave && p.mayHandOver(f):
			f.Action, f.Why = HandOver, reason.Reason{}
		default:
			p.writeAtOnce(f)
		}
		hasEscalated = true
	}
	return hasEscalated
}

// mayHandOver is false for an addition if the owner may no longer use its entry, which would keep the addition for good, and hide it.
func (p *planner) mayHandOver(f *field) bool {
	restsOnEntry := p.EntryInDoubt && !f.isSent && p.target.changes(f)
	return f.Entry != nil && !restsOnEntry
}

// writeAtOnce is the last resort, because it does not wait for the owner.
func (p *planner) writeAtOnce(f *field) {
	switch {
	case !p.mayWrite(f):
		f.leave(reason.Reason{Code: reason.NeedsSecretValue})
	case p.differsInAttempts(f):
		f.leave(reason.Reason{Code: reason.RevisionsDiffer})
	case len(shape.PlaceOf(p.live, p.sent, f.root).New) > 0:
		f.Action, f.Why = Restore, reason.Reason{}
	default:
		f.Action, f.Why = Remove, reason.Reason{}
	}
}

// differsInAttempts is true if a run that has failed since, and that may well be live, has another value for the field.
// To write either could give a mixture that no revision had.
func (p *planner) differsInAttempts(f *field) bool {
	return p.Given == nil && slices.ContainsFunc(p.Attempted, func(attempt *unstructured.Unstructured) bool {
		return !shape.Equal(p.Rehearser.Sent(attempt).At(f.root), p.sent.At(f.root))
	})
}

// mayWrite keeps a Secret's values out of a plan that could be saved, and out of any that does not ask for the values now.
func (p *planner) mayWrite(f *field) bool {
	return (p.Now && p.IsNeverSaved) || !slices.ContainsFunc(shape.PlaceOf(p.live, p.sent, f.root).New, (*shape.Node).MayBeSecret)
}

// propose builds the patch of the fields' present actions, and rehearses the owner's apply after it.
func (p *planner) propose(ctx context.Context) (*proposal, error) {
	p.plan.Patch, p.plan.FollowUp = nil, nil
	if len(p.patchedFields()) == 0 {
		return &proposal{patched: p.Live, afterPatch: p.withoutPatch}, nil
	}
	patched, err := p.tryPatch(ctx)
	if apply.IsRefusal(err) && p.changesValues() {
		return &proposal{refusal: err}, nil
	} else if err != nil {
		return nil, reason.Reason{Code: reason.PatchFailed, Message: p.Explain(err)}
	}
	if len(patched.GetManagedFields()) == 0 {
		return nil, reason.Reason{Code: reason.LosesEntries}
	}
	if err := p.addFollowUp(patched); err != nil {
		return nil, err
	}
	staying := p.receiver.StayingAfter(holdsOf(p.patchedFields()))
	left := slices.DeleteFunc(slices.Clone(p.Ownership.Unexpected), func(hold habits.Hold) bool {
		return !ownership.Touches(staying[hold.Entry], hold.At)
	})
	return &proposal{patched: patched, afterPatch: preview.JudgeApply(ctx, p.Apply, patched, left)}, nil
}

// check is the last guard: no patch makes an apply fail that would have worked, or hides a field that the owner then leaves as it is.
func (p *planner) check(final *proposal, offTarget []*field) error {
	switch rehearsal := final.afterPatch.Rehearsal; {
	case final.refusal != nil:
		return reason.Reason{Code: reason.PatchFailed, Message: p.Explain(final.refusal)}
	case p.Next == nil || p.plan.Patch == nil:
		return nil
	case rehearsal == nil:
		return final.afterPatch.Why
	case rehearsal.Object == nil, rehearsal.Fails() && !p.withoutPatch.Rehearsal.Fails():
		return reason.Reason{Code: reason.FailsAfterPatch, Message: final.afterPatch.Why.Message}
	case len(offTarget) > 0:
		return reason.Reason{Code: reason.NoPatchFound, About: offTarget[0].Path}
	default:
		return nil
	}
}
