package helm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	. "github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

func TestAnInjectedCA(t *testing.T) {
	const webhook = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: app}, " +
		"spec: {conversion: {webhook: {clientConfig: {url: a, caBundle: ''}}}}}"
	filledBy := func(manager, manifest string) func(*World) {
		return upgrading(clientSide, all(manifest), all(manifest), func(w *World) {
			w.Edit(manager, manifest, "spec: {conversion: {webhook: {clientConfig: {caBundle: Q0E=}}}}")
		})
	}
	const path = " .spec.conversion.webhook.clientConfig.caBundle "
	CheckRules(t, map[string]Rule{
		"is blanked": {
			Story: filledBy("cainjector", webhook), Want: "updates CustomResourceDefinition | updates" + path + "cainjector",
			Why: reason.BlanksCABundle,
		},
		"is left": {Story: filledBy("cainjector", with(webhook, ", caBundle: ''", ""))},
		"is not a person's": {
			Story: filledBy("kubectl-edit", webhook), Want: "undoes CustomResourceDefinition | removes" + path + "kubectl-edit",
		},
	})
}

func TestWhatAHookMayPutRight(t *testing.T) {
	hook := Marked(job, "annotations: {helm.sh/hook: pre-upgrade}")
	refusing := func(manifests ...string) func(*World) {
		return upgrading(serverSide, nil, manifests, func(w *World) {
			w.Answer("patch", "Gadget", apierrors.NewBadRequest(".spec.size: field not declared in schema"))
		})
	}
	CheckRules(t, map[string]Rule{
		"a custom kind's schema":  {Story: refusing(Gadget, hook), Want: "unknown Gadget", Why: reason.HookMayMend},
		"nothing, if it is later": {Story: refusing(Gadget, with(hook, "pre-", "post-")), Want: "fails Gadget"},
	})
}

func TestAListIsAHookByItsOwnAnnotation(t *testing.T) {
	const asHook = "annotations: {helm.sh/hook: pre-upgrade}"
	listOf := func(item string) string {
		return "{apiVersion: v1, kind: List, metadata: {name: a}, items: [" + item + "]}"
	}
	upgrade := func(list string) func(*World) {
		return func(w *World) { w.Install(clientSide, ConfigMap); w.DryRun("upgrade", "", ConfigMap, list) }
	}
	CheckRules(t, map[string]Rule{
		"on an item": {Story: upgrade(listOf(Marked(extra, asHook))), Want: "updates ConfigMap/extra | updates"},
		"on the List": {
			Story: upgrade(Marked(listOf(extra), asHook)),
			Check: func(w *World, previews *preview.Previews) { assert.Equal(w, 1, previews.Components[0].Hooks) },
		},
	})
}

func TestARefusalIsExcusedOnlyByTheWholeName(t *testing.T) {
	const role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: shop}}"
	const binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: app}}"
	lacking := func(name string) func(*World) {
		return upgrading(serverSide, nil, all(role, binding), func(w *World) {
			w.Answer("patch", "RoleBinding", apierrors.NewBadRequest(`clusterroles.rbac.authorization.k8s.io "`+name+`" not found`))
		})
	}
	CheckRules(t, map[string]Rule{
		"the one that the run makes": {Story: lacking("shop"), Want: "updates ClusterRole/shop | updates\nupdates RoleBinding | updates"},
		"a longer one":               {Story: lacking("shop-worker"), Want: "fails RoleBinding\nupdates ClusterRole/shop | updates"},
	})
}

func TestARefusalListsWhatTheRunChanges(t *testing.T) {
	w := New(t)
	upgrading(serverSide, all(Deployment), all(with(Deployment, "replicas: 2", "replicas: 77")))(w)
	w.Refuse("77")
	attempted := w.Preview().Objects[0].Attempted
	if assert.Len(t, attempted, 1) {
		assert.Equal(t, ".spec.replicas", attempted[0].Path)
	}
}
