package helm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

func TestAPlanSendsNoAddressThatADryRunMadeUp(t *testing.T) {
	const service, standIn = "{apiVersion: v1, kind: Service, metadata: {name: app}, spec: {type: ClusterIP}}", "127.96.0.0"
	w := testowner.New(t)
	w.Install(testowner.Revision{IsServerSide: true}, service)
	w.Edit("kubectl-patch", service, "spec: {type: ExternalName, externalName: example.com}")
	w.API.Admit = func(object *unstructured.Unstructured) error {
		switch spec := apply.Typed[corev1.Service](object).Spec; {
		case spec.ClusterIP == standIn:
			return apierrors.NewBadRequest("the address is not in the valid range")
		case spec.Type == corev1.ServiceTypeClusterIP:
			return unstructured.SetNestedField(object.Object, standIn, "spec", "clusterIP")
		default:
			return nil
		}
	}
	planned := w.Plan(plan.Choice{Now: true, Additions: true}).Plans[0]
	assert.Empty(t, planned.Fault)
	assert.Equal(t, preview.Clean, planned.AfterPatch)
}

func TestAnObjectThatLostItsMarkersCountsAsManaged(t *testing.T) {
	w := testowner.New(t)
	w.Install(testowner.Revision{IsServerSide: true}, testowner.ConfigMap)
	w.Delete(testowner.ConfigMap)
	w.Create("kubectl-create", testowner.ConfigMap)
	assert.Equal(t, 1, w.Plan(plan.Choice{}).Scan.Managed, "or a note says that nothing was judged")
}
