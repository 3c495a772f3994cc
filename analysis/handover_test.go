package analysis_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/testing/teststage"
	"github.com/fieldwatch/fieldwatch/policies"
)

func TestTheOwnersApplyCompletesAHandOver(t *testing.T) {
	stage := teststage.New(teststage.Tree{"a": "0"})
	stage.Set("ann/edit", ".spec.a", "1").Store()
	stage.Set("ann/edit", `.spec.template.env[name="X"].value`, "1").Store()
	stage.Set("ann/edit", `.spec.template.env[name="Y"].value`, "1").Store()
	stage.Set("bob/bot", `.spec.template.env[name="Y"].value`, "2").Store()
	before := stage.Live.DeepCopy()

	onlyEdits := func(manager string, _ analysis.Path) bool { return manager == "edit" }
	result, err := analysis.HandOver(stage.Live, stage.Policy, analysis.HandOverOptions{To: teststage.Owner, Only: onlyEdits})
	require.NoError(t, err)
	assert.Equal(t, before, stage.Live, "the object is not changed")
	assert.Len(t, result.Moved, 2)
	require.Len(t, result.Left, 1)
	assert.Contains(t, result.Left[0].Reason, "bot holds it too")

	stage.Live.SetManagedFields(result.ManagedFields)
	stage.Reconcile()
	env := []any{teststage.Tree{"name": "Y", "value": "2"}}
	assert.Equal(t, teststage.Tree{"a": "0", "template": teststage.Tree{"env": env}}, stage.Live.Object["spec"])

	_, err = analysis.HandOver(stage.Live, stage.Policy, analysis.HandOverOptions{To: "bot"})
	assert.ErrorContains(t, err, "no Apply entry of the owner's")
}

func TestAHandOverLeavesWhatTheOwnerWouldNotReset(t *testing.T) {
	keeps := func(when policies.KeepCondition) policies.Owner {
		fields := policies.FieldsOn{Fields: []string{".spec.a"}}
		return policies.Owner{Applies: policies.Applies{Keeps: []policies.Keep{{FieldsOn: fields, When: when}}}}
	}
	for name, owner := range map[string]policies.Owner{
		"a field that it keeps":                      keeps(""),
		"a field that it keeps unless it sends it":   keeps(policies.WhenUnsent),
		"a field that it keeps beside an autoscaler": keeps(policies.WhenAutoscaled),
		"an object that it leaves alone":             {Reverts: policies.Reverts{NothingOn: policies.Markers{Labels: []string{"managed"}}}},
		"an owner that never applies":                {Applies: policies.Applies{Method: policies.NoMethod}},
	} {
		stage := teststage.New(teststage.Tree{"a": "0"})
		stage.Set("ann/edit", ".spec.a", "hotfix").Store()
		stage.Policy.Spec.Owner.Applies, stage.Policy.Spec.Owner.Reverts = owner.Applies, owner.Reverts
		result, err := analysis.HandOver(stage.Live, stage.Policy, analysis.HandOverOptions{To: teststage.Owner})
		require.NoError(t, err)
		assert.Empty(t, result.Moved, name)
		assert.Len(t, result.Left, 1, name)
		assert.Equal(t, stage.Live.GetManagedFields(), result.ManagedFields, name)
	}
}
