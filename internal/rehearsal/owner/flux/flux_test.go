package flux_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	. "github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

const (
	ofKustomization = "labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: shop}"
	ofHelmRelease   = "labels: {helm.toolkit.fluxcd.io/name: shop, helm.toolkit.fluxcd.io/namespace: shop}"

	reset = "undoes Deployment | resets .image kubectl-set"
	left  = "leaves Deployment | leaves .image kubectl-set"
	doubt = "unknown Deployment | unknown .image kubectl-set"
)

// kustomized has a Kustomization of this spec apply a Deployment, which then gets a hotfix.
func kustomized(spec string, then ...func(*World)) func(*World) {
	return func(w *World) {
		w.Create("flux", "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}, spec: {"+spec+"}}")
		w.Apply("kustomize-controller", Marked(Deployment, ofKustomization))
		w.SetImage()
		w.Desired = Deployment
		for _, step := range then {
			step(w)
		}
	}
}

func assumesDefaults(w *World, previews *preview.Previews) {
	assert.True(w, previews.Objects[0].AssumesDefaults)
}

func TestAKustomizationsReconcile(t *testing.T) {
	const ignoresImage = "ignore: [{paths: [/spec/template/spec/containers/0/image], target: "
	CheckRules(t, map[string]Rule{
		"it forces": {
			Story: kustomized(""), Want: reset, How: "server-side-forced governor",
			Check: func(w *World, previews *preview.Previews) {
				assert.Equal(w, "Kustomization shop/apps", previews.Objects[0].Governor)
			},
		},
		"it removes kubectl's additions, and leaves others'": {
			Story: kustomized("", func(w *World) {
				w.Edit("kubectl-edit", Deployment, "spec: {paused: true}")
				w.Edit("bot", Deployment, "spec: {minReadySeconds: 1}")
			}),
			Want: "undoes Deployment | removes .spec.paused kubectl-edit | resets .image kubectl-set | leaves .spec.minReadySeconds bot",
		},
		"an ignored path":                    {Story: kustomized(ignoresImage + "{kind: 'Deploy.*'}}]"), Want: left},
		"an ignored path of another kind":    {Story: kustomized(ignoresImage + "{kind: Deploy}}]"), Want: reset},
		"an ignored path of other labels":    {Story: kustomized(ignoresImage + "{labelSelector: a=b}}]"), Want: reset},
		"a target that cannot be understood": {Story: kustomized(ignoresImage + "{name: '('}}]"), Want: doubt},
		"its row counts what has no manifest": {
			Story: kustomized("", func(w *World) {
				w.Apply("kustomize-controller", Marked(ConfigMap, ofKustomization))
				w.Desired = ""
			}),
			Want:  doubt,
			Check: func(w *World, previews *preview.Previews) { assert.Equal(w, 1, previews.Components[0].NotJudged) },
		},
		"it is suspended": {
			Story: kustomized("suspend: true"), Want: reset,
			Check: func(w *World, previews *preview.Previews) { assert.True(w, previews.Objects[0].Paused) },
		},
		"a refused apply": {
			Story: kustomized("", func(w *World) { w.Refuse("app:1") }), Want: "fails Deployment | leaves .image kubectl-set",
			Why: reason.Refused,
		},
		"a refused apply under force": {
			Story: kustomized("force: true", func(w *World) { w.RefuseUpdate("app:1") }),
			Want:  "undoes Deployment | removes | removes .image kubectl-set", Why: reason.RecreatesEdited,
		},
		"an invalid manifest under force": {
			Story: kustomized("force: true", func(w *World) { w.Refuse("app:1") }), Want: "fails Deployment", Why: reason.Refused,
		},
		"a namesake that deploys to another cluster": {
			Story: kustomized("kubeConfig: {}, " + ignoresImage + "{}}]"), Want: reset, Check: assumesDefaults,
		},
		"the user may not read it": {
			Story: kustomized("", func(w *World) { w.Forbid("get", "Kustomization") }), Want: reset, Check: assumesDefaults,
		},
		"the server fails to give it": {
			Story: kustomized("", func(w *World) { w.Break("get", "Kustomization") }), Want: doubt,
			Why: reason.Unread,
		},
		"it has another shape": {
			Story: kustomized("force: maybe"), Want: doubt,
			Why: reason.Unread,
		},
		"Helm's hook is an ordinary object": {
			Story: func(w *World) {
				w.Desired = Marked(Deployment, "annotations: {helm.sh/hook: pre-install}")
				w.Apply("kustomize-controller", Marked(w.Desired, ofKustomization))
				w.SetImage()
			},
			Want: reset,
		},
	})
}

func released(spec string, isServerSide bool) func(*World) {
	return func(w *World) {
		w.Create("flux", "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: shop}, spec: {"+spec+"}}")
		w.Install(Revision{Manager: "helm-controller", IsServerSide: isServerSide}, Marked(Deployment, ofHelmRelease))
		w.SetImage()
	}
}

func TestAHelmReleasesUpgrade(t *testing.T) {
	CheckRules(t, map[string]Rule{
		"a server-side release is forced": {Story: released("", true), Want: reset, How: "server-side-forced release"},
		"a client-side release":           {Story: released("", false), Want: reset, How: "three-way release"},
		"it moves to server-side": {
			Story: released("upgrade: {serverSideApply: enabled}", false), Want: reset, How: "server-side-forced governor",
		},
		"it moves to client-side": {
			Story: released("upgrade: {serverSideApply: disabled}", true), Want: reset, How: "three-way governor",
		},
		"force replaces": {Story: released("upgrade: {force: true}", false), Want: reset, How: "replace governor"},
		"a deleted object comes back": {
			Story: func(w *World) { released("", true)(w); w.Delete(Deployment) },
			Want:  "undoes Deployment | restores",
			Check: func(w *World, previews *preview.Previews) { assert.Equal(w, "flux", previews.Objects[0].Policy) },
		},
	})
}

func TestAReleaseThatIsStoredApart(t *testing.T) {
	const labels = "labels: {helm.toolkit.fluxcd.io/name: store, helm.toolkit.fluxcd.io/namespace: flux}"
	apart := func(namespace string, then ...func(*World)) func(*World) {
		return func(w *World) {
			w.Create("admin", "{apiVersion: v1, kind: Namespace, metadata: {name: flux}}")
			w.Create("flux", `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: store, namespace: flux},
  status: {history: [{name: shop, namespace: shop}]}}`)
			w.Install(Revision{Manager: "helm-controller", IsServerSide: true, StoredIn: "flux"}, Marked(Deployment, labels))
			w.Namespace = namespace
			for _, step := range then {
				step(w)
			}
		}
	}
	isOne := func(w *World, previews *preview.Previews) {
		require.Len(w, previews.Components, 1)
		assert.Equal(w, preview.ComponentName{Policy: "flux", Component: "store", Namespace: "shop"}, previews.Components[0].ComponentName)
	}
	CheckRules(t, map[string]Rule{
		"untouched":      {Story: apart(""), Check: isOne},
		"edited":         {Story: apart("shop", (*World).SetImage), Want: reset, Check: isOne},
		"it is all gone": {Story: apart("shop", func(w *World) { w.Delete(Deployment) }), Want: "undoes Deployment | restores", Check: isOne},
	})
}

func TestWhichRunOfAHelmRelease(t *testing.T) {
	const detects = "driftDetection: {mode: enabled"
	startedBy := func(command string) func(*World, *preview.Previews) {
		return func(w *World, previews *preview.Previews) { assert.Equal(w, command, previews.Objects[0].StartedBy) }
	}
	gadget := func(spec string) func(*World) {
		return func(w *World) {
			w.Create("flux", "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: shop}, spec: {"+spec+"}}")
			w.Install(Revision{Manager: "helm-controller"}, Marked(Gadget, ofHelmRelease))
			w.Edit("kubectl-edit", Gadget, "spec: {size: 2}")
		}
	}
	CheckRules(t, map[string]Rule{
		"an upgrade":  {Story: released("", true), Want: reset, Check: startedBy("flux reconcile helmrelease shop -n shop --force")},
		"a reconcile": {Story: released(detects+"}", false), Want: reset, Check: startedBy("flux reconcile helmrelease shop -n shop")},
		"a reconcile ignores a path": {
			Story: released(detects+", ignore: [{paths: [/spec/template/spec/containers/0/image]}]}", true), Want: left,
		},
		"an upgrade leaves a custom kind": {Story: gadget(""), Want: "leaves Gadget | leaves .spec.size kubectl-edit"},
		"a reconcile resets it":           {Story: gadget(detects + "}"), Want: "undoes Gadget | resets .spec.size kubectl-edit"},
		"force is nothing to server-side": {Story: released("upgrade: {force: true}", true), Want: reset, How: "server-side-forced release"},
		"force on the move to client-side": {
			Story: released("upgrade: {force: true, serverSideApply: disabled}", true), Want: reset, How: "replace governor",
		},
		"it unlocks a pending release": {
			Story: func(w *World) {
				released("", true)(w)
				w.Store(Revision{Number: 2, Status: "pending-upgrade", IsServerSide: true}, Marked(Deployment, ofHelmRelease))
			},
			Want: reset, Check: func(w *World, previews *preview.Previews) { assert.Equal(w, preview.Undoes, previews.Verdict()) },
		},
		"it adopts an object": {
			Story: func(w *World) {
				released("", true)(w)
				w.Create("someone", Marked(ConfigMap, ofHelmRelease+", annotations: {meta.helm.sh/release-name: shop}"))
				w.Desired = Join(Deployment, ConfigMap)
			},
			Want: reset + "\nupdates ConfigMap | updates .metadata.annotations.meta.helm.sh/release-namespace" +
				" | updates .metadata.labels.app.kubernetes.io/managed-by",
		},
	})
}

func TestTheWholeKustomization(t *testing.T) {
	const (
		claim        = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: app}}"
		secret       = "{apiVersion: v1, kind: Secret, metadata: {name: app}, data: {a: eA==}}"
		ifNotPresent = "annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}"
	)
	masked := strings.Replace(secret, "data: {a: eA==}", "stringData: {a: '**SOPS**'}", 1)
	installed := func(spec string, then func(*World)) func(*World) {
		return func(w *World) {
			w.Create("flux", "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}, spec: {"+spec+`},
  status: {inventory: {entries: [{id: shop_app__Secret}, {id: shop_app__PersistentVolumeClaim}]}}}`)
			w.Apply("kustomize-controller", Marked(secret, ofKustomization))
			w.Apply("kustomize-controller", Marked(claim, ofKustomization))
			then(w)
		}
	}
	drops := func(w *World) { w.Desired, w.Component = secret, "apps" }
	const withParent = "destroys Kustomization/apps | removes | removes .spec.prune flux | removes .status.inventory.entries flux"
	CheckRules(t, map[string]Rule{
		"it goes with a parent": {Want: withParent, Story: installed("prune: true", func(w *World) {
			const child = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}}"
			ofParent := strings.Replace(ofKustomization, "apps", "parent", 1)
			w.Create("flux", strings.Replace(child, "apps}", `parent}, spec: {prune: true},
  status: {inventory: {entries: [{id: shop_app__ConfigMap}, {id: shop_apps_kustomize.toolkit.fluxcd.io_Kustomization}]}}`, 1))
			w.Apply("kustomize-controller", Marked(child, ofParent))
			w.Apply("kustomize-controller", Marked(ConfigMap, ofParent))
			w.Desired, w.Component = ConfigMap, "parent"
		})},
		"it prunes":                {Story: installed("prune: true", drops), Want: "destroys PersistentVolumeClaim | updates"},
		"it does not prune":        {Story: installed("", drops)},
		"a mask may hide a change": {Story: installed("", func(w *World) { w.Desired = masked }), Want: "updates Secret"},
		"the object forbids it": {Story: installed("prune: true", func(w *World) {
			w.Apply("kustomize-controller", Marked(claim, ofKustomization+", annotations: {kustomize.toolkit.fluxcd.io/prune: Disabled}"))
			drops(w)
		})},
		"deleted objects come back": {
			Story: installed("", func(w *World) { w.Delete(claim); w.Delete(secret) }),
			Want:  "undoes PersistentVolumeClaim | restores\nundoes Secret | restores",
		},
		"a new object, with a field that it drops": {
			Story: installed("", func(w *World) { w.Desired = Join(secret, strings.Replace(ConfigMap, " data", " date", 1)) }),
			Want:  "updates ConfigMap | updates",
		},
		"IfNotPresent in the manifest": {Story: kustomized("", func(w *World) { w.Desired = Marked(Deployment, ifNotPresent) }), Want: left},
		"IfNotPresent on the object alone": {
			Story: kustomized("", func(w *World) { w.Edit("kubectl-annotate", Deployment, "metadata: {"+ifNotPresent+"}") }),
			Want:  "undoes Deployment | removes .metadata.annotations.kustomize.toolkit.fluxcd.io/ssa kubectl-annotate | resets .image kubectl-set",
		},
		"it tries before it takes over": {
			Story: kustomized("", func(w *World) {
				w.Edit("kubectl-edit", Deployment, "spec: {minReadySeconds: 1}")
				w.Refuse(`"minReadySeconds":1,"replicas":3`)
				w.Desired = strings.Replace(Deployment, "replicas: 2", "replicas: 3", 1)
			}),
			Want:  "fails Deployment | leaves .spec.minReadySeconds kubectl-edit | leaves .image kubectl-set",
			Check: func(w *World, _ *preview.Previews) { assert.NotEmpty(w, w.Plan(plan.Choice{}).WithPatches()) },
		},
	})
}

func TestWhatGoesWithAPrunedHelmRelease(t *testing.T) {
	const (
		claim    = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: app}}"
		resource = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: shop}, spec: {releaseName: shop}}"
	)
	next := func(installed string, manifests ...string) func(*World) {
		return func(w *World) {
			w.Create("flux", `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}, spec: {prune: true},
  status: {inventory: {entries: [{id: shop_app__ConfigMap}, {id: shop_shop_helm.toolkit.fluxcd.io_HelmRelease}]}}}`)
			w.Apply("kustomize-controller", Marked(ConfigMap, ofKustomization))
			w.Apply("kustomize-controller", Marked(resource, ofKustomization))
			w.Edit("helm-controller", resource, "status: {history: [{name: shop, namespace: shop}]}")
			w.Install(Revision{Manager: "helm-controller"}, Marked(installed, ofHelmRelease))
			w.Desired, w.Component = Join(append(manifests, ConfigMap)...), "apps"
		}
	}
	CheckRules(t, map[string]Rule{
		"its claim": {Story: next(claim), Want: "destroys HelmRelease/shop | updates", Why: reason.LosesThroughOwner},
		"not one that stays": {
			Story: next(Marked(claim, "annotations: {helm.sh/resource-policy: keep}")), Want: "updates HelmRelease/shop | updates",
		},
		"the live claim's annotation does not count": {
			Story: func(w *World) {
				next(claim)(w)
				w.Edit("kubectl-annotate", claim, "metadata: {annotations: {helm.sh/resource-policy: keep}}")
			},
			Want: "destroys HelmRelease/shop | updates",
		},
		"new values start a run that is not previewed": {
			Story: next(claim, strings.Replace(resource, "releaseName: shop", "releaseName: shop, values: {a: b}", 1)),
			Want:  "unknown HelmRelease/shop | sets .spec.values.a",
			Check: func(w *World, previews *preview.Previews) {
				assert.Contains(w, previews.Remarks, reason.Reason{Code: reason.StartsFurtherRuns, About: "HelmRelease shop/shop", Count: 1})
			},
		},
		"so is another chart": {
			Story: func(w *World) {
				next(claim, strings.Replace(resource, "releaseName: shop", "releaseName: shop, chart: {spec: {chart: new}}", 1))(w)
				w.Edit("kustomize-controller", resource, "spec: {chart: {spec: {chart: old}}}")
			},
			Want: "destroys HelmRelease/shop | updates .spec.chart.spec.chart kustomize-controller",
		},
		"another name is another release": {
			Story: next(claim, strings.Replace(resource, "releaseName: shop", "releaseName: store", 1)),
			Want:  "destroys HelmRelease/shop | updates .spec.releaseName kustomize-controller",
		},
	})
}

func TestWhatAKustomizationPrunesWhenItsSpecChanges(t *testing.T) {
	const (
		claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: app}}"
		child = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: child}, " +
			"spec: {prune: true, targetNamespace: shop, namePrefix: a, nameSuffix: z, path: here}}"
	)
	for change, want := range map[[2]string]preview.Verdict{
		{"targetNamespace: shop", "targetNamespace: other"}:          preview.Destroys,
		{"namePrefix: a", "namePrefix: b"}:                           preview.Destroys,
		{"nameSuffix: z, ", ""}:                                      preview.Destroys,
		{"true, targetNamespace: shop", "false, targetNamespace: b"}: preview.Updates,
		{"path: here", "path: there"}:                                preview.Updates,
	} {
		w := New(t)
		w.Apply("kustomize-controller", Marked(child, ofKustomization))
		w.Edit("gotk-kustomize-controller", child, "status: {inventory: {entries: [{id: shop_app__PersistentVolumeClaim}]}}")
		w.Create("admin", claim)
		w.Desired = strings.Replace(child, change[0], change[1], 1)
		assert.Equal(t, want, w.Preview().Verdict(), change)
	}
}

func TestWhatFluxAdopts(t *testing.T) {
	byHand := strings.Replace(ConfigMap, "level: info", "level: debug, more: x", 1)
	byKustomization := func(w *World) {
		w.Create("flux", `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: shop},
  status: {inventory: {entries: [{id: shop_app_apps_Deployment}]}}}`)
		w.Apply("kustomize-controller", Marked(Deployment, strings.Replace(ofKustomization, "apps", "shop", 1)))
	}
	for effectOnAddition, install := range map[string]func(*World){"removes": byKustomization, "leaves": released("", true)} {
		w := New(t)
		install(w)
		w.Create("kubectl-create", byHand)
		w.Component, w.Desired = "shop", Join(Deployment, ConfigMap)
		assert.Contains(t, Gist(w.Preview()), "undoes ConfigMap | resets .data.level kubectl-create | "+effectOnAddition+" .data.more")
		assert.NotContains(t, Gist(w.Preview()), "| sets")
	}
}

func TestAReleasesOwnNameIsNoFirstInstall(t *testing.T) {
	w := New(t)
	w.Create("flux", `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: store},
  status: {history: [{name: shop, namespace: shop}]}}`)
	w.Install(Revision{Manager: "helm-controller"}, Marked(Deployment, strings.Replace(ofHelmRelease, "name: shop", "name: store", 1)))
	w.Desired, w.Component = "# Source: shop/templates/app.yaml\n"+Deployment, "shop"
	_, err := w.TryPreview()
	assert.ErrorContains(t, err, "give --component store")
}
