package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/apply"
	"github.com/fieldwatch/fieldwatch/internal/foreign"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/preview"
)

// finish proves the patch: it must pass a dry run, and the owner's apply after it must do what the patch is for.
func (p *planner) finish(ctx context.Context) error {
	if len(p.patchedFields()) == 0 {
		p.state(p.Live, p.withoutPatch)
		return nil
	}
	patched, afterPatch, err := p.rehearsePatch(ctx)
	if err != nil {
		return err
	}
	if stranded := p.strandedBy(afterPatch.Rehearsal); len(stranded) > 0 {
		for _, f := range stranded {
			p.writeAtOnce(f)
		}
		patched, afterPatch, err = p.rehearsePatch(ctx)
		if err != nil {
			return err
		}
	}
	if err := p.check(afterPatch); err != nil {
		return err
	}
	p.state(patched, afterPatch)
	return nil
}

// rehearsePatch returns the patched object, and the judgement of the owner's apply on it.
func (p *planner) rehearsePatch(ctx context.Context) (*unstructured.Unstructured, preview.Judgement, error) {
	patched, err := p.tryPatch(ctx)
	if apply.IsRefusal(err) && slices.ContainsFunc(p.fields, func(f *field) bool { return f.Action.ChangesValue() }) {
		// Half a revert can be invalid, as a mount is without its volume.
		for _, f := range p.openFields() {
			if ownership.Overlaps(p.target.changed, f.At) {
				p.writeAtOnce(f)
			}
		}
		patched, err = p.tryPatch(ctx)
	}
	if err != nil {
		return nil, preview.Judgement{}, apply.DryRunError{Context: "the dry run of the patch failed", Cause: err}
	}
	if err := p.addFollowUp(patched); err != nil {
		return nil, preview.Judgement{}, err
	}
	return patched, p.Judge(ctx, patched, p.holdsLeft()), nil
}

// strandedBy returns the fields that were left to the owner's apply, and that it no longer puts right after the patch.
func (p *planner) strandedBy(afterPatch *apply.Rehearsal) []*field {
	if afterPatch == nil || afterPatch.Fails() {
		return nil
	}
	leftToOwner := p.fieldsWhere(func(f *field) bool {
		return f.Action == Leave && !f.isSettled && !f.isAside && ownership.Overlaps(p.target.changed, f.At)
	})
	if len(leftToOwner) == 0 {
		return nil
	}
	return slices.DeleteFunc(leftToOwner, p.reachesTarget(afterPatch.Outcome))
}

func (p *planner) patchedFields() []*field {
	return p.fieldsWhere(func(f *field) bool { return f.Action != Leave })
}

// holdsLeft are the unexpected holds that the patch does not take.
func (p *planner) holdsLeft() []foreign.Hold {
	staying := p.holds.StayingAfter(p.handOverOf(p.patchedFields()))
	return slices.DeleteFunc(slices.Clone(p.holds.Unexpected), func(hold foreign.Hold) bool {
		return !ownership.Touches(staying[hold.Entry], hold.At)
	})
}

// check is the last guard: no patch makes an apply fail that would have worked, or hides a field that the owner then leaves as it is.
func (p *planner) check(afterPatch preview.Judgement) error {
	rehearsal := afterPatch.Rehearsal
	switch {
	case p.Owner.Next == nil:
		return nil
	case rehearsal == nil:
		return errors.New(afterPatch.Reason)
	case rehearsal.Fails() && !p.withoutPatch.Rehearsal.Fails(), rehearsal.Object == nil:
		return fmt.Errorf("the owner's apply would fail after the patch. %s", afterPatch.Reason)
	}
	reachesTarget := p.reachesTarget(rehearsal.Outcome)
	for _, f := range p.patchedFields() {
		if !reachesTarget(f) {
			return fmt.Errorf("no patch was found after which the owner's apply puts %s right", f.Path)
		}
	}
	return nil
}
