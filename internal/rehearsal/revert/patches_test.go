package revert

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
)

func TestAFollowUpFitsWhereverItsOwnEntryStood(t *testing.T) {
	stored := &unstructured.Unstructured{}
	stored.SetKind("Widget")
	stored.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: "bot"}, {Manager: "helm"}, {Manager: ownership.PlanManager}})
	for name, row := range map[string]struct {
		managersThen []string
		fits         bool
	}{
		"last, as now":            {[]string{"bot", "helm", ownership.PlanManager}, true},
		"in the owner's second":   {[]string{"bot", ownership.PlanManager, "helm"}, true},
		"in everyone's second":    {[]string{ownership.PlanManager, "bot", "helm"}, true},
		"others have moved since": {[]string{"helm", "bot", ownership.PlanManager}, false},
	} {
		t.Run(name, func(t *testing.T) {
			var patch shape.Patch
			for i, manager := range row.managersThen {
				patch = append(patch, shape.NewOperation("test", fmt.Sprintf("/metadata/managedFields/%d/manager", i), manager))
			}
			_, err := followUp(stored, patch)
			assert.Equal(t, row.fits, err == nil)
		})
	}
}
