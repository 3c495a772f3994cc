package analysis_test

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Auditor logs the fields of a Deployment that others hold.
type Auditor struct {
	Client client.Client
	Policy *policies.FieldPolicy // for example, the first result of policies.Load("kyma")
}

func (a *Auditor) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var deployment appsv1.Deployment
	if err := a.Client.Get(ctx, request.NamespacedName, &deployment); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	inventory, err := analysis.Inspect(&deployment, a.Policy)
	if err != nil || inventory == nil { // The inventory is nil if the policy does not manage the object.
		return reconcile.Result{}, err
	}
	for _, entry := range inventory.Entries {
		for _, field := range entry.Fields {
			log.FromContext(ctx).Info("Someone else holds a field", "manager", entry.Manager, "path", field.Path.String())
		}
	}
	return reconcile.Result{}, nil
}
