package plan

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/apply"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/preview"
	"github.com/fieldwatch/fieldwatch/internal/shape"
)

// state reads all that the plan says off the two rehearsals.
func (p *planner) state(patched *unstructured.Unstructured, afterPatch preview.Judgement) {
	plan := &p.plan
	plan.AfterPatch = afterPatch.Verdict
	plan.AfterPatchReason = afterPatch.Reason
	plan.RestartsAtPatch = apply.RestartsPods(patched, p.Stage.Changes(p.Live, patched))
	plan.RestartsAtApply = afterPatch.RestartsPods
	if p.Owner.Next == nil && plan.Patch != nil {
		// Whether the owner resets these fields or removes them, it changes the template.
		plan.RestartsAtApply = apply.RestartsPods(p.Live, p.target.changes)
	}
	plan.RestartsPods = plan.RestartsAtPatch || plan.RestartsAtApply

	fateWithout := p.fates(p.Live, p.withoutPatch.Rehearsal)
	fateAfter := p.fates(patched, afterPatch.Rehearsal)
	for _, f := range p.fields {
		if f.isAside && f.Action == Leave {
			continue
		}
		f.Drift, f.WithoutPatch, f.AfterPatch = p.driftOf(f), fateWithout(f), fateAfter(f)
		// A Job's template can be changed only while the Job is suspended and has never run.
		isJobsTemplate := p.GroupKind.String() == "Job.batch" && strings.HasPrefix(f.Path, ".spec.template.")
		plan.MayWedge = plan.MayWedge || isJobsTemplate && f.Action == HandOver && f.AfterPatch != Untouched
		plan.Fields = append(plan.Fields, f.PlannedField)
	}
	slices.SortStableFunc(plan.Fields, func(a, b PlannedField) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Manager, b.Manager))
	})
}

func (p *planner) driftOf(f *field) Drift {
	isChanged := ownership.Overlaps(p.insisted, f.At) || !f.isSettled && ownership.Overlaps(p.target.changed, f.At)
	switch {
	case p.Owner.Next == nil && f.isShared:
		return Shared
	case p.Owner.Next == nil, p.Owner.Guessed.Has(f.At), f.Entry != nil && f.Entry.APIVersion != p.APIVersion && !p.live.Has(f.At):
		return Unknown
	case f.Entry == nil && !p.live.Has(f.At):
		return Missing
	case !f.isSent:
		return Adds
	case isChanged && !f.isShared, f.isSettled && !f.isShared && (p.isComposite(f) || p.IsLeftAlone() || p.Owner.Keeps(f.At)):
		return Overrides
	default:
		return Shared
	}
}

// fates returns a function that tells what a rehearsal, which may be nil, did to a field.
func (p *planner) fates(start *unstructured.Unstructured, rehearsal *apply.Rehearsal) func(*field) Fate {
	if rehearsal == nil {
		return func(*field) Fate { return Unrehearsed }
	}
	if rehearsal.Fails() {
		conflicts := conflictsByManager(rehearsal.Outcome)
		return func(f *field) Fate {
			if conflicts.over(f) {
				return Conflicts
			}
			return Blocked
		}
	}
	changed := shape.Paths(rehearsal.Changes)
	before := p.Stage.Sent(start)
	after := p.Stage.Sent(rehearsal.Object)
	return func(f *field) Fate {
		if p.Owner.Guessed.Has(f.At) {
			return Unrehearsed
		}
		return fateAt(f.At, changed, before, after)
	}
}

func fateAt(path fieldpath.Path, changed *fieldpath.Set, before, after *shape.Node) Fate {
	switch was, is := before.At(path), after.At(path); {
	case !ownership.Overlaps(changed, path) || shape.Equal(was, is):
		return Untouched
	case len(is) == 0:
		return Removed
	case len(was) == 0:
		return Restored
	default:
		return Reset
	}
}
