package gardener_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	. "github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

const (
	origin     = "annotations: {resources.gardener.cloud/origin: 'seed:shop/app', resources.gardener.cloud/description: DO NOT EDIT}"
	autoscaler = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: app}, " +
		"spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}}}"
	scales = "spec: {replicas: 5}"
	labels = "metadata: {labels: {team: a}}"
)

// edited has a ManagedResource with this content make a Deployment, which is then patched.
func edited(content, patch string, then ...func(*World)) func(*World) {
	return func(w *World) {
		w.Create("admin", "{apiVersion: resources.gardener.cloud/v1alpha1, kind: ManagedResource, metadata: {name: app}, "+content+"}")
		w.Create("gardener-resource-manager", Marked(Deployment, origin))
		w.Edit("kubectl-edit", Deployment, patch)
		w.Desired = Deployment
		for _, step := range then {
			step(w)
		}
	}
}

func TestWhatAReconcileKeeps(t *testing.T) {
	const resetCount = "undoes Deployment | resets .spec.replicas kubectl-edit"
	const leftCount = "leaves Deployment | leaves .spec.replicas kubectl-edit"
	CheckRules(t, map[string]Rule{
		"an addition goes": {
			Story: edited("", "spec: {paused: true}"), Want: "undoes Deployment | removes .spec.paused kubectl-edit", How: "replace policy",
		},
		"a label stays": {Story: edited("", labels), Want: "leaves Deployment | leaves .metadata.labels.team kubectl-edit"},
		"labels are overwritten": {
			Story: edited("spec: {forceOverwriteLabels: true}", labels), Want: "undoes Deployment | removes .metadata.labels.team kubectl-edit",
		},
		"an injected label is no addition": {
			Story: edited("spec: {forceOverwriteLabels: true, injectLabels: {team: a}}", labels),
		},
		"a count that it sends": {Story: edited("", scales), Want: resetCount},
		"a count that it omits": {
			Story: edited("", scales, func(w *World) { w.Desired = strings.Replace(Deployment, "replicas: 2, ", "", 1) }), Want: leftCount,
		},
		"a count with an autoscaler": {Story: edited("", scales, func(w *World) { w.Create("admin", autoscaler) }), Want: leftCount},
		"a count with another object's autoscaler": {
			Story: edited("", scales, func(w *World) { w.Create("admin", strings.Replace(autoscaler, "Deployment", "StatefulSet", 1)) }),
			Want:  resetCount,
		},
		"the autoscalers are hidden": {
			Story: edited("", scales, func(w *World) { w.Forbid("list", "HorizontalPodAutoscaler") }),
			Want:  "unknown Deployment | unknown .spec.replicas kubectl-edit",
			Why:   reason.Unread,
		},
		"its last manifest says to ignore the object": {
			Story: edited("status: {resources: [{kind: Deployment, namespace: shop, name: app, "+
				"annotations: {resources.gardener.cloud/ignore: 'true'}}]}", scales, func(w *World) { w.Desired = "" }),
			Want: leftCount, How: "none policy",
		},
		"the ManagedResource is in another cluster": {
			Story: edited("", scales, func(w *World) {
				w.Delete("{apiVersion: resources.gardener.cloud/v1alpha1, kind: ManagedResource, metadata: {name: app}}")
			}),
			Want:  resetCount,
			Check: func(w *World, previews *preview.Previews) { assert.True(w, previews.Objects[0].AssumesDefaults) },
		},
	})
}
