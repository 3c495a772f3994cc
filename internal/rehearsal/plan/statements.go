package plan

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

// state reads all that the plan says off the two rehearsals.
func (p *planner) state(final *proposal) {
	plan, patched, afterPatch := &p.plan, final.patched, final.afterPatch
	plan.AfterPatch, plan.AfterPatchWhy = afterPatch.Verdict, afterPatch.Why
	plan.RestartsAtPatch = apply.RestartsPods(patched, p.Rehearser.Changes(p.Live, patched))
	plan.RestartsAtApply = afterPatch.RestartsPods
	if p.Next == nil && plan.Patch != nil {
		// Whether the owner resets these fields or removes them, it changes the template.
		plan.RestartsAtApply = apply.RestartsPods(p.Live, p.target.differences)
	}
	plan.RestartsPods = plan.RestartsAtPatch || plan.RestartsAtApply

	effectWithout := p.effects(p.Live, p.withoutPatch.Rehearsal)
	effectAfter := p.effects(patched, afterPatch.Rehearsal)
	wanted := p.sent
	if p.target != nil {
		wanted = p.Rehearser.Sent(p.target.stored)
	}
	for _, f := range p.fields {
		if f.isAside && f.Action == Leave {
			continue
		}
		f.Drift, f.WithoutPatch, f.AfterPatch = p.driftOf(f), effectWithout(f), effectAfter(f)
		if f.Action != Leave && f.Drift != Shared {
			f.Values = preview.ValuesOf(p.live.At(f.At), wanted.At(f.At))
		}
		// A Job's template can be changed only while the Job is suspended and has never run.
		isJobsTemplate := p.GroupKind.String() == "Job.batch" && strings.HasPrefix(f.Path, ".spec.template.")
		awaitsOwner := f.Action == HandOver && f.AfterPatch != preview.LeavesField
		plan.MayWedge = plan.MayWedge || (isJobsTemplate && awaitsOwner)
		plan.Fields = append(plan.Fields, f.PlannedField)
	}
	slices.SortStableFunc(plan.Fields, func(a, b PlannedField) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Manager, b.Manager))
	})
}

func (p *planner) driftOf(f *field) Drift {
	isOfOtherVersion := f.Entry != nil && f.Entry.APIVersion != p.APIVersion && !p.live.Has(f.At)
	switch {
	case p.Next == nil && f.isShared:
		return Shared
	case p.Next == nil, p.Guessed.Has(f.At), isOfOtherVersion:
		return Unknown
	case f.Entry == nil && !p.live.Has(f.At):
		return Missing
	case !f.isSent:
		return Adds
	case !f.isShared && p.differsOnceStored(f):
		return Overrides
	default:
		return Shared
	}
}

// differsOnceStored tells another value from another spelling of the owner's.
func (p *planner) differsOnceStored(f *field) bool {
	switch {
	case ownership.Overlaps(p.insisted, f.At):
		return true
	case f.isSettled:
		// No rehearsal shows a value that the owner leaves.
		return p.isComposite(f) || p.IsLeftAlone() || p.Keeps(f.At)
	default:
		return p.target.changes(f)
	}
}

// effects returns a function that tells what a rehearsal, which may be nil, did to a field.
func (p *planner) effects(start *unstructured.Unstructured, rehearsal *apply.Rehearsal) func(*field) preview.Effect {
	if rehearsal == nil {
		return func(*field) preview.Effect { return preview.UnknownEffect }
	}
	if rehearsal.Fails() {
		conflicts := conflictsByManager(rehearsal.Outcome)
		return func(f *field) preview.Effect {
			if conflicts.over(f) {
				return preview.Conflicts
			}
			return preview.Blocked
		}
	}
	changed := shape.Paths(rehearsal.Changes)
	before := p.Rehearser.Sent(start)
	after := p.Rehearser.Sent(rehearsal.Object)
	return func(f *field) preview.Effect {
		if p.Guessed.Has(f.At) {
			return preview.UnknownEffect
		}
		was, is := before.At(f.At), after.At(f.At)
		if !ownership.Overlaps(changed, f.At) || shape.Equal(was, is) {
			return preview.LeavesField
		}
		return preview.EffectBetween(was, is)
	}
}
