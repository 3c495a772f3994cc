package report

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/records/logs"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
	"github.com/fieldwatch/fieldwatch/internal/testing/teststage"
)

func TestHistoryDoesNotCallASharedItemTakenBack(t *testing.T) {
	const item = `.spec.template.env[name="X"]`
	synctest.Test(t, func(t *testing.T) {
		s := teststage.New(teststage.Tree{"a": "1"})
		s.Set("dev/edit", item+".value", "1").Store()
		teststage.Put(teststage.Tree{"spec": s.Config}, item+".value", "2")
		s.Reconcile()
		s.Scan()

		store, _ := storeOf(t, s.Log())
		lines, _ := History(store, logs.Result{}, Filter{}, nil)
		added := lines[0]
		require.Equal(t, item, added.Path)
		assert.Equal(t, item+".value", added.TakenBackPart)
		assert.Equal(t, outlook.Shared, build(t, Options{}, s.Records...).Findings[0].Outlook)
	})
}
