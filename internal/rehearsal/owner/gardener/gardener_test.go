package gardener_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
			Story: edited("status: {resources: [{apiVersion: apps/v1, kind: Deployment, namespace: shop, name: app, "+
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

func TestTheManifestsInItsSecrets(t *testing.T) {
	inShop := func(manifest string) string { return Marked(manifest, "namespace: shop") }
	stored := func(status string, manifests ...string) func(*World) {
		return edited("spec: {secretRefs: [{name: manifests}]}, status: {"+status+"}", scales, func(w *World) {
			var packed bytes.Buffer
			packer := brotli.NewWriter(&packed)
			_, err := io.WriteString(packer, Join(manifests...))
			require.NoError(w, errors.Join(err, packer.Close()))
			w.Create("admin", "{apiVersion: v1, kind: Secret, metadata: {name: manifests}, data: {all.yaml.br: "+
				base64.StdEncoding.EncodeToString(packed.Bytes())+"}}")
			w.Desired = ""
		})
	}
	const reset = "undoes Deployment | resets .spec.replicas kubectl-edit"
	const listed = "resources: [{apiVersion: v1, kind: ConfigMap, namespace: shop, name: app}]"
	CheckRules(t, map[string]Rule{
		"they need no --desired": {Story: stored("", inShop(Deployment)), Want: reset},
		"a deleted object":       {Story: stored(listed, inShop(Deployment), inShop(ConfigMap)), Want: "undoes ConfigMap | restores\n" + reset},
		"one that it skips": {
			Story: stored("", inShop(Deployment), Marked(inShop(ConfigMap), "annotations: {resources.gardener.cloud/mode: Ignore}")), Want: reset,
		},
		"what it has yet to apply is an update": {
			Story: stored("secretsDataChecksum: older", strings.Replace(inShop(Deployment), "app:1", "app:2", 1)),
			Want:  reset + " | updates .image gardener-resource-manager",
		},
		"it removes a label that it has dropped": {
			Story: edited("status: {resources: [{apiVersion: apps/v1, kind: Deployment, namespace: shop, name: app, labels: {old: a}}]}", "{}",
				func(w *World) { w.Edit("gardener-resource-manager", Deployment, "metadata: {labels: {old: a}}") }),
			Want: "updates Deployment | updates .metadata.labels.old gardener-resource-manager",
		},
	})
}

func TestADroppedStatefulSetMayTakeItsClaims(t *testing.T) {
	const set = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {volumeClaimTemplates: [{metadata: {name: data}}]}}"
	for setting, want := range map[string]preview.Verdict{"true": preview.Destroys, "false": preview.Updates} {
		w := New(t)
		edited("spec: {deletePersistentVolumeClaims: "+setting+"}, status: {resources: ["+
			"{apiVersion: apps/v1, kind: Deployment, namespace: shop, name: app}, "+
			"{apiVersion: apps/v1, kind: StatefulSet, namespace: shop, name: db}]}", "{}")(w)
		w.Create("gardener-resource-manager", Marked(set, origin))
		w.Create("controller", "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-db-0}}")
		w.Component = "*"
		assert.Equal(t, want, w.Preview().Verdict(), setting)
	}
}
