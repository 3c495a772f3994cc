package analysis_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/testing/teststage"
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
