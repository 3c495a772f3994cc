package rehearsals

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fieldwatch/fieldwatch/internal/plan"
	"github.com/fieldwatch/fieldwatch/internal/preview"
)

// checkPlans compares what each plan says with the apply that had no patch, and then with the script and the apply after it.
func (r *round) checkPlans(plans map[int]plan.Plan, failedWithout failures, appliedWithout []tree) {
	result := r.patched.run(r.patched.fieldwatch(r.version, "plan", "-o", "script").Stdout)
	patched := r.patched.snapshot()
	failed, applied := r.patched.apply(r.version), r.patched.snapshot()
	wanted, hasError := r.intact.snapshot(), false
	second := r.planOf(r.patched)
	for object, before := range r.edited {
		p, isPlanned := plans[object]
		p.Patch, p.FollowUp = p.Patch[:min(len(p.Patch), 1)], nil
		story := r.about(object, p,
			fmt.Sprint("from the owner's object: ", differences(wanted[object], applied[object]), " ", failed.textOn(r.patched.nameOf(object))))
		hasFailed := failed.hasFailed(object, p.AfterPatch == preview.Fails, reflect.DeepEqual(patched[object], applied[object]))
		assert.False(r, hasFailed && !failedWithout.objects[object], "the script made the apply fail: %s", story)
		if !hasFailed && failedWithout.objects[object] {
			r.counts["mended a failing apply"]++
		}
		if p.Error != "" {
			r.Log("no plan: ", story)
			r.counts["no plan"]++
			hasError = true
			continue
		}
		if isPlanned {
			r.checkVerdict(p.WithoutPatch, failedWithout.objects[object], object, before, appliedWithout[object], "without the patch: "+story)
			r.checkVerdict(p.AfterPatch, hasFailed, object, patched[object], applied[object], "after the patch: "+story)
		}
		assert.Equal(r, restartsPods(before, patched[object]), p.RestartsAtPatch, "pods restart at the patch: %s", story)
		if isPlanned {
			assert.Equal(r, restartsPods(patched[object], applied[object]), p.RestartsAtApply, "pods restart at the apply: %s", story)
		}
		if !slices.ContainsFunc(p.Fields, func(f plan.PlannedField) bool { return f.Action.ChangesValue() }) {
			assert.Equal(r, before, patched[object], "the script changed a value: %s", story)
		}
		for _, field := range p.Fields {
			r.counts["action: "+string(field.Action)]++
			r.checkFate(field, field.WithoutPatch, failedWithout.objects[object], before, appliedWithout[object], "without the patch: "+story)
			r.checkFate(field, field.AfterPatch, hasFailed, patched[object], applied[object], "after the patch: "+story)
		}
		if hasLostPartition(before) {
			r.counts["left: a default that someone removed"]++
			unstructured.RemoveNestedField(wanted[object], "spec", "updateStrategy", "rollingUpdate")
			unstructured.RemoveNestedField(applied[object], "spec", "updateStrategy", "rollingUpdate")
		}
		r.checkRevert(p, second[object], wanted[object], applied[object], story)
	}
	assert.Equal(r, hasError, result.ExitCode != 0, result.Stderr)
	assert.NotContains(r, result.Stderr, "Did not patch")
}

// hasLostPartition is a limit that docs/plan.md names: the owner does not send this default, and the API server does not fill it in again.
func hasLostPartition(object tree) bool {
	strategy, _, _ := unstructured.NestedMap(object, "spec", "updateStrategy")
	return object["kind"] == "StatefulSet" && reflect.DeepEqual(strategy, tree{"type": "RollingUpdate"})
}

func (r *round) checkFate(field plan.PlannedField, fate plan.Fate, hasFailed bool, before, after tree, story string) {
	if isUntouchable(field.Path) {
		return
	}
	was, is := valuesAt(before, field.Path), valuesAt(after, field.Path)
	truth := plan.Reset
	switch {
	case hasFailed && fate == plan.Conflicts:
		truth = plan.Conflicts
	case hasFailed:
		truth = plan.Blocked
	case reflect.DeepEqual(was, is):
		truth = plan.Untouched
	case len(is) == 0:
		truth = plan.Removed
	case len(was) == 0:
		truth = plan.Restored
	}
	assert.Equal(r, truth, fate, "%s: %s", field.Path, story)
}

// checkRevert requires the owner's own object, but for the fields that the plan says that it leaves, and no further work.
func (r *round) checkRevert(first, second plan.Plan, wanted, applied tree, story string) {
	left := slices.DeleteFunc(slices.Clone(first.Fields),
		func(f plan.PlannedField) bool { return f.Action != plan.Leave || f.Reason == plan.NeedsNoPatch })
	for _, field := range left {
		reason, _, _ := strings.Cut(field.Reason, ":")
		r.counts["left: "+reason]++
	}
	if len(left) > 0 {
		r.counts["objects with a field left"]++
		return
	}
	assert.NotEqual(r, preview.Fails, first.AfterPatch, "nothing is left, and the apply still fails: %s", story)
	// docs/plan.md names this limit: nobody holds the order of a list, and a two-way owner does not put it right.
	isTwoWay := r.patched.helm != "" && !slices.Contains(r.patched.flags, "--server-side=true") && wanted["kind"] == "Widget"
	if isTwoWay && !reflect.DeepEqual(wanted, applied) {
		r.counts["left: the order of a custom kind's list"]++
		wanted, applied = inOrder(wanted), inOrder(applied)
	}
	assert.Equal(r, wanted, applied, "the revert is not complete: %s", story)
	assert.Empty(r, second.Fields, "a second plan still finds something: %s", story)
}

func inOrder(widget tree) tree {
	sorted := runtime.DeepCopyJSON(widget)
	for _, list := range slices.Concat(valuesAt(sorted, ".spec.tags"), valuesAt(sorted, ".spec.routes")) {
		slices.SortFunc(list.([]any), func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	return sorted
}
