package helm_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	. "github.com/fieldwatch/fieldwatch/internal/testing/testowner"
	"github.com/fieldwatch/fieldwatch/policies"
)

var (
	clientSide = Revision{}
	serverSide = Revision{IsServerSide: true}
	extra      = strings.Replace(ConfigMap, "app", "extra", 1)
)

const (
	conflict = "fails Deployment | conflicts .image kubectl-set"
	reset    = "undoes Deployment | resets .image kubectl-set"
	doubt    = "unknown Deployment | unknown .image kubectl-set"
)

func hotfixed(revision Revision, then func(*World)) func(*World) {
	return func(w *World) {
		w.Install(revision, Deployment)
		w.SetImage()
		if then != nil {
			then(w)
		}
	}
}

func withoutRelease(w *World) {
	w.Forbid("list", "Secret")
	w.Desired = Deployment
}

func TestHelmsMethod(t *testing.T) {
	CheckRules(t, map[string]Rule{
		"a server-side release": {Story: hotfixed(serverSide, nil), Want: conflict, How: "server-side release"},
		"a client-side release": {Story: hotfixed(clientSide, nil), Want: reset, How: "three-way release"},
		"a custom kind of a client-side release": {
			Story: func(w *World) {
				w.Install(clientSide, Gadget)
				w.Edit("kubectl-edit", Gadget, "spec: {size: 2}")
			},
			Want: "leaves Gadget | leaves .spec.size kubectl-edit", How: "two-way release",
		},
		"a failed revision sets the method": {
			Story: hotfixed(clientSide, func(w *World) { w.Store(Revision{Number: 2, Status: "failed", IsServerSide: true}, Deployment) }),
			Want:  conflict, How: "server-side release",
		},
		"the flag outranks the release": {
			Story: hotfixed(serverSide, func(w *World) { w.Method = policies.ThreeWay }), Want: reset, How: "three-way flag",
		},
		"a move to server-side takes Helm's own entry along": {
			Story: func(w *World) {
				w.Install(clientSide, Deployment)
				w.Method, w.Desired = policies.ServerSide, strings.Replace(Deployment, "app:1", "app:2", 1)
			},
			Want: "updates Deployment | updates .image helm",
		},
		"an update under Helm's name conflicts with its apply": {
			Story: func(w *World) {
				w.Install(serverSide, ConfigMap)
				w.Edit("helm", ConfigMap, "data: {level: debug}")
			},
			Want: "fails ConfigMap | conflicts .data.level helm",
		},
		"without the release, an Apply entry shows an apply that does not force": {
			Story: hotfixed(serverSide, withoutRelease), Want: conflict, How: "server-side entries",
		},
		"without the release, an Update entry shows a client-side upgrade": {
			Story: hotfixed(clientSide, withoutRelease), Want: reset, How: "three-way entries",
		},
		"without the release, entries of both kinds show nothing": {
			Story: hotfixed(serverSide, func(w *World) {
				w.Edit("terraform-provider-helm", Deployment, "spec: {paused: true}")
				withoutRelease(w)
			}),
			Want: doubt,
			Why:  reason.BothMethods,
		},
		"without the release, an unlisted manager need not be Helm": {
			Story: hotfixed(Revision{Manager: "restorer"}, withoutRelease), Want: doubt,
			Why: reason.UnlistedManager,
		},
		"an object that an earlier revision left behind": {
			Story: hotfixed(clientSide, func(w *World) { w.Store(Revision{Number: 2}, "") }),
			Want:  "leaves Deployment | leaves .image kubectl-set", How: "none release",
		},
	})
}

func gate(w *World, manifests ...string) {
	w.Component, w.Desired = "shop", Join(manifests...)
}

func TestWhatAnUpgradeMakesAndDeletes(t *testing.T) {
	dropping := func(edit string) func(*World) {
		return func(w *World) {
			w.Install(serverSide, ConfigMap, extra)
			w.Edit("kubectl-edit", extra, edit)
			gate(w, ConfigMap)
		}
	}
	adopting := func(existing string) func(*World) {
		return func(w *World) {
			w.Install(serverSide, ConfigMap)
			w.Create("kubectl-create", existing)
			gate(w, ConfigMap, extra)
		}
	}
	CheckRules(t, map[string]Rule{
		"a new object": {
			Story: func(w *World) { w.Install(serverSide, ConfigMap); gate(w, ConfigMap, extra) },
			Want:  "updates ConfigMap/extra | updates",
			Why:   reason.CreatesNew,
		},
		"a deleted object": {
			Story: func(w *World) { w.Install(serverSide, ConfigMap); w.Delete(ConfigMap) },
			Want:  "undoes ConfigMap | restores",
			Why:   reason.CreatesAgain,
		},
		"a dropped object": {Story: dropping("{}"), Want: "updates ConfigMap/extra | updates"},
		"a dropped object with an edit": {
			Story: dropping("data: {a: b}"), Want: "undoes ConfigMap/extra | removes | removes .data.a kubectl-edit",
		},
		"a dropped object with a gap": {Story: dropping("data: {level: null}"), Want: "undoes ConfigMap/extra | removes"},
		"a dropped object that is to be kept": {
			Story: dropping("metadata: {annotations: {helm.sh/resource-policy: keep}}"),
			Want:  "leaves ConfigMap/extra | leaves .metadata.annotations.helm.sh/resource-policy kubectl-edit",
			Why:   reason.KeepsDropped,
		},
		"an object that is not the release's": {
			Story: adopting(extra), Want: "fails ConfigMap/extra",
			Why: reason.NotAdoptable,
		},
		"an object that is marked for the release": {
			Story: adopting(Marked(extra, "labels: {app.kubernetes.io/managed-by: Helm}, "+
				"annotations: {meta.helm.sh/release-name: shop, meta.helm.sh/release-namespace: shop}")),
		},
		"a CRD that may be from the crds folder": {
			Story: func(w *World) {
				const crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: app}}"
				w.Install(serverSide, ConfigMap)
				w.Create("helm", crd)
				gate(w, ConfigMap, crd)
			},
			Want: "unknown CustomResourceDefinition",
			Why:  reason.MayBeFromCRDs,
		},
		"a kind that the cluster does not serve": {
			Story: func(w *World) {
				w.Install(serverSide, ConfigMap)
				gate(w, ConfigMap, strings.Replace(Gadget, "/v1", "/v0", 1))
			},
			Want: "fails Gadget",
			Why:  reason.NotServed,
		},
		"hooks are no part of the release": {
			Story: func(w *World) {
				hook := Marked(extra, "labels: {app.kubernetes.io/managed-by: Helm}, annotations: {helm.sh/hook: pre-install}")
				w.Install(serverSide, ConfigMap)
				w.Create("helm", hook)
				w.Edit("kubectl-edit", hook, "data: {a: b}")
				gate(w, ConfigMap, hook, Marked(ConfigMap, "annotations: {helm.sh/hook: pre-install}"))
			},
		},
		"a hook that has run, and has Helm's label": {
			Story: func(w *World) {
				hook := Marked(extra, "labels: {app.kubernetes.io/managed-by: Helm}, annotations: {helm.sh/hook: pre-install}")
				w.Install(serverSide, ConfigMap)
				w.Apply("helm", hook)
				w.Edit("kubectl-edit", hook, "data: {level: debug}")
			},
		},
		"another owner's hook is an ordinary object": {
			Story: func(w *World) {
				hook := Marked(ConfigMap, "annotations: {argocd.argoproj.io/hook: PreSync}")
				w.Install(serverSide, hook)
				w.Edit("kubectl-edit", hook, "data: {level: debug}")
				gate(w, hook)
			},
			Want: "fails ConfigMap | conflicts .data.level kubectl-edit",
		},
	})
}

func TestAPendingReleaseIsNotUpgraded(t *testing.T) {
	w := New(t)
	w.Install(serverSide, ConfigMap)
	w.Store(Revision{Number: 2, Status: "pending-upgrade", IsServerSide: true}, ConfigMap)
	assert.Equal(t, preview.Fails, w.Preview().Verdict())
}

func TestADamagedReleaseIsAGap(t *testing.T) {
	w := New(t)
	w.Install(serverSide, ConfigMap)
	w.Edit("admin", "{apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.shop.v1}}", "data: {release: eA==}")
	previews := w.Preview()
	assert.Equal(t, "unknown ConfigMap", Gist(previews))
	assert.Len(t, previews.Gaps, 1)
}
