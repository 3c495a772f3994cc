package report

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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

func TestAValueThatIsSetBackByHand(t *testing.T) {
	for name, test := range map[string]struct {
		logsValues bool
		then       func(*teststage.Stage)
		want       outlook.Outlook
		evidence   string
	}{
		"without values": {then: func(*teststage.Stage) {}, want: outlook.Overrides, evidence: "may have set the owner's value back"},
		"still held":     {logsValues: true, then: (*teststage.Stage).Scan, want: outlook.Held, evidence: "It was set back"},
		"handed over": {logsValues: true, want: outlook.Resolved, evidence: "handed it over", then: func(s *teststage.Stage) {
			entries := s.Live.GetManagedFields()[:1]
			entries[0].FieldsV1 = metav1.NewFieldsV1(`{"f:metadata":{"f:labels":{"f:managed":{}}},"f:spec":{"f:a":{}}}`)
			s.Edit("dev/fieldwatch-plan", func(object *unstructured.Unstructured) { object.SetManagedFields(entries) }).Store()
		}},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := teststage.New(teststage.Tree{"a": "1"})
			s.Policy.Spec.LogValues = test.logsValues
			s.Set("dev/edit", ".spec.a", "2").Store()
			s.Set("dev/edit", ".spec.a", "1").Store()
			test.then(s)
			findings := build(t, Options{}, s.Records...).Findings
			require.Len(t, findings, 1, name)
			assert.Equal(t, "dev", findings[0].User, name)
			assert.Equal(t, test.want, findings[0].Outlook, name)
			assert.Contains(t, strings.Join(findings[0].Evidence, " "), test.evidence, name)
		})
	}
}
