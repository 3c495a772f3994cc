package rehearsals

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/render"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// checkPlans compares what each plan says with the apply that had no patch, and then with the script and the apply after it.
func (r *round) checkPlans(plans map[int]plan.Plan, failedWithout failures, appliedWithout []tree) {
	result := r.revert()
	patched := r.patched.snapshot()
	failed, applied := r.patched.apply(r.version), r.patched.snapshot()
	wanted, hasError := r.wanted, false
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
		if r.isNow {
			r.checkNow(p, patched[object], applied[object], hasFailed, story)
		}
		if !slices.ContainsFunc(p.Fields, func(f plan.PlannedField) bool { return f.Action.ChangesValue() }) {
			assert.Equal(r, before, patched[object], "the script changed a value: %s", story)
		}
		without := realApply{before, appliedWithout[object], failedWithout.objects[object], failedWithout.conflictsOn(r.unpatched.nameOf(object))}
		after := realApply{patched[object], applied[object], hasFailed, failed.conflictsOn(r.patched.nameOf(object))}
		for _, field := range p.Fields {
			r.counts["action: "+string(field.Action)]++
			if !isUntouchable(field.Path) {
				assert.Equal(r, without.effectOn(field), field.WithoutPatch, "%s without the patch: %s", field.Path, story)
				assert.Equal(r, after.effectOn(field), field.AfterPatch, "%s after the patch: %s", field.Path, story)
			}
		}
		if r.leavesAdditions {
			continue // Such a plan does not promise the owner's own object.
		}
		if hasLostPartition(before) {
			r.counts["left: a default that someone removed"]++
			unstructured.RemoveNestedField(wanted[object], "spec", "updateStrategy", "rollingUpdate")
			unstructured.RemoveNestedField(applied[object], "spec", "updateStrategy", "rollingUpdate")
		}
		r.checkRevert(p, second[object], wanted[object], after, story)
	}
	assert.Equal(r, hasError, result.ExitCode != 0, result.Stderr)
	assert.Equal(r, strings.Count(result.Stderr, "\n"), strings.Count(result.Stderr, "No plan for"), result.Stderr)
}

// revert goes through the script, or through the command. Some rounds first make the revert, and undo it.
func (r *round) revert() testcluster.Result {
	run := func() testcluster.Result {
		if r.usesScript {
			return r.patched.run(r.patched.fieldwatch(r.version, r.withChoice("plan", "-o", "script")...).Stdout)
		}
		return r.patched.fieldwatch(r.version, r.withChoice("revert", "--yes")...)
	}
	if !r.undoes {
		return run()
	}
	holders := r.patched.holders()
	run()
	undone := r.patched.run("sh fieldwatch-saved.*/undo.sh")
	require.Zero(r, undone.ExitCode, undone.Stderr)
	r.counts["undone"] += strings.Count(undone.Stdout, "Put back")
	restored := r.patched.holders()
	for object, content := range r.patched.snapshot() {
		assert.Equal(r, r.edited[object], content, "the undo's values: %s", r.about(object, nil, ""))
		assert.Equal(r, holders[object], restored[object], "the undo's holders: %s", r.about(object, nil, ""))
	}
	return run()
}

func (r *round) withChoice(arguments ...string) []string {
	if r.isNow {
		arguments = append(arguments, "--now")
	}
	if !r.leavesAdditions {
		arguments = append(arguments, "--additions")
	}
	return append(arguments, "--show-values")
}

// checkNow requires that an unchanged upgrade has nothing left to do, but for an order and for what the plan left or could not write.
func (r *round) checkNow(p plan.Plan, patched, applied tree, hasFailed bool, story string) {
	isWhole := !slices.ContainsFunc(p.Fields, func(f plan.PlannedField) bool { return f.Action == plan.Leave && !isLeftToOwner(f) })
	if r.version == 1 && isWhole && !hasFailed && patched["kind"] != "Secret" {
		r.counts["reverted at once"]++
		assert.Empty(r, differences(inOrder(patched), inOrder(applied)), "--now left work to the owner: %s", story)
	}
}

func isLeftToOwner(field plan.PlannedField) bool {
	return field.Reason == render.Sentence(reason.Reason{Code: reason.NeedsNoPatch})
}

// hasLostPartition is a limit that docs/plan.md names: the owner does not send this default, and the API server does not fill it in again.
func hasLostPartition(object tree) bool {
	strategy, _, _ := unstructured.NestedMap(object, "spec", "updateStrategy")
	return object["kind"] == "StatefulSet" && reflect.DeepEqual(strategy, tree{"type": "RollingUpdate"})
}

// realApply is what the owner did to one object.
type realApply struct {
	before, after tree
	hasFailed     bool
	conflicts     []conflict
}

func (a realApply) effectOn(field plan.PlannedField) preview.Effect {
	was, is := valuesAt(a.before, field.Path), valuesAt(a.after, field.Path)
	switch {
	case conflictsOver(a.conflicts, field.Path, field.Manager):
		return preview.Conflicts
	case a.hasFailed:
		return preview.Blocked
	case reflect.DeepEqual(was, is):
		return preview.LeavesField
	case len(is) == 0:
		return preview.Removes
	case len(was) == 0:
		return preview.Restores
	default:
		return preview.Resets
	}
}

// checkRevert requires the owner's own object and no further work, but for the very fields that the plan says that it leaves.
func (r *round) checkRevert(first, second plan.Plan, wanted tree, actual realApply, story string) {
	var left []string
	for _, field := range first.Fields {
		if field.Action == plan.Leave && !isLeftToOwner(field) {
			why, _, _ := strings.Cut(field.Reason, ":")
			r.counts["left: "+why]++
			left = append(left, field.Path)
		}
	}
	r.counts["objects with a field left"] += min(len(left), 1)
	isLeft := func(path string) bool {
		return slices.ContainsFunc(left, func(outer string) bool { return isWithin(path, outer) })
	}
	if actual.hasFailed {
		r.counts["objects whose apply fails on a field that is left"]++
		assert.NotEmpty(r, left, "nothing is left, and the apply still fails: %s", story)
		for _, conflict := range actual.conflicts {
			assert.True(r, isLeft(conflict.path), "%s was not left, and conflicts: %s", conflict.path, story)
		}
		return
	}
	wanted, applied := without(wanted, left), without(actual.after, left)
	// docs/plan.md names this limit: nobody holds the order of a list, and a two-way owner does not put it right.
	isTwoWay := r.patched.helm != "" && !slices.Contains(r.patched.flags, "--server-side=true") && wanted["kind"] == "Widget"
	if isTwoWay && !reflect.DeepEqual(wanted, applied) {
		r.counts["left: the order of a custom kind's list"]++
		wanted, applied = inOrder(wanted), inOrder(applied)
	}
	assert.Equal(r, wanted, applied, "the revert is not complete: %s", story)
	for _, field := range second.Fields {
		assert.True(r, isLeft(field.Path), "a second plan still finds %s: %s", field.Path, story)
	}
}

func inOrder(widget tree) tree {
	sorted := runtime.DeepCopyJSON(widget)
	for _, list := range slices.Concat(valuesAt(sorted, ".spec.tags"), valuesAt(sorted, ".spec.routes")) {
		slices.SortFunc(list.([]any), func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	return sorted
}
