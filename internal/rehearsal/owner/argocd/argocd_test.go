package argocd_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	. "github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

const (
	tracked      = `annotations: {argocd.argoproj.io/tracking-id: "shop:apps/Deployment:shop/app"}`
	here         = "destination: {server: 'https://kubernetes.default.svc'}, "
	imagePointer = "jsonPointers: [/spec/template/spec/containers/0/image]"
	ignoresImage = "ignoreDifferences: [{group: apps, kind: Deployment, " + imagePointer + "}], "
	respects     = "syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}"

	reset  = "undoes Deployment | resets .image kubectl-set"
	left   = "leaves Deployment | leaves .image kubectl-set"
	remade = "undoes Deployment | removes | removes .image kubectl-set"
	app    = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop}}"
	doubt  = "unknown Deployment | unknown .image kubectl-set"
)

// synced has an Application of this spec apply a Deployment client-side, which then gets a hotfix.
func synced(spec string, then ...func(*World)) func(*World) {
	return func(w *World) {
		w.Create("admin", "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop}, spec: {"+spec+"}, "+
			"status: {resources: [{group: apps, kind: Deployment, namespace: shop, name: app}]}}")
		w.ApplyClientSide("argocd-controller", Marked(Deployment, tracked))
		w.SetImage()
		w.Desired = Deployment
		for _, step := range then {
			step(w)
		}
	}
}

func withOptions(list string) func(*World) {
	return func(w *World) {
		w.Desired = Marked(Deployment, "annotations: {argocd.argoproj.io/sync-options: "+list+"}")
	}
}

func options(list string) string {
	return here + "syncPolicy: {syncOptions: [" + list + "]}"
}

func TestTheMethodOfASync(t *testing.T) {
	addsLabel := func(w *World) { w.Edit("kubectl-label", Deployment, "metadata: {labels: {team: a}}") }
	CheckRules(t, map[string]Rule{
		"client-side by default": {
			Story: synced(here, addsLabel), Want: reset + " | leaves .metadata.labels.team kubectl-label", How: "three-way governor",
		},
		"the annotation is the manifest": {Story: synced(here, func(w *World) { w.Desired = "" }), Want: reset},
		"server-side":                    {Story: synced(options("ServerSideApply=true")), Want: reset, How: "server-side-forced governor"},
		"a replace removes labels too": {
			Story: synced(options("Replace=true"), addsLabel), How: "replace governor",
			Want: "undoes Deployment | removes .metadata.labels.team kubectl-label | resets .image kubectl-set",
		},
		"an object's own option": {
			Story: synced(here, func(w *World) {
				w.Desired = Marked(Deployment, "annotations: {argocd.argoproj.io/sync-options: ServerSideApply=true}")
			}),
			Want: reset + " | sets .metadata.annotations.argocd.argoproj.io/sync-options", How: "server-side-forced governor",
		},
		"a refused apply under Force": {
			Story: synced(here, withOptions("Force=true"), func(w *World) { w.RefuseUpdate("app:1") }),
			Want:  remade, Why: reason.RecreatesEdited,
		},
		"Force means nothing on the Application": {
			Story: synced(options("Force=true"), func(w *World) { w.RefuseUpdate("app:1") }), Want: "fails Deployment | leaves .image kubectl-set",
		},
		"Force with Replace": {Story: synced(options("Replace=true"), withOptions("Force=true")), Want: remade},
		"Replace=false overrules nothing": {
			Story: synced(options("Replace=true"), withOptions("Replace=false")), How: "replace governor",
			Want: reset + " | updates .metadata.annotations.argocd.argoproj.io/sync-options",
		},
		"this cluster's own URL": {
			Story: func(w *World) { synced("destination: {server: '" + w.API.Config().Host + "/'}")(w) }, Want: reset, How: "three-way governor",
		},
		"a manager to take over": {
			Story: synced(options("ServerSideApply=true"), addsLabel, func(w *World) {
				w.Edit("admin", app, "metadata: {annotations: {argocd.argoproj.io/client-side-apply-migration-manager: kubectl-label}}")
			}),
			Want: "undoes Deployment | removes .metadata.labels.team kubectl-label | resets .image kubectl-set",
		},
		"an Application of another cluster": {
			Story: synced("destination: {name: far}, " + ignoresImage + respects), Want: reset, How: "three-way entries",
			Check: func(w *World, previews *preview.Previews) { assert.True(w, previews.Objects[0].AssumesDefaults) },
		},
		"an object without its tracking-id": {
			Story: synced(here, func(w *World) {
				w.Edit("kubectl-annotate", Deployment, "metadata: {annotations: {argocd.argoproj.io/tracking-id: null}}")
			}),
			Want:  reset,
			Check: func(w *World, previews *preview.Previews) { assert.Equal(w, "shop", previews.Objects[0].Component) },
		},
		"the server fails to list the Applications": {
			Story: synced(here, func(w *World) { w.Break("list", "Application") }), Want: doubt,
			Why: reason.Unread,
		},
	})
}

func TestWhatASyncIgnores(t *testing.T) {
	const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, " +
		"data: {resource.customizations.ignoreDifferences.apps_Deployment: '" + imagePointer + "'}}"
	configures := func(w *World) { w.Create("admin", settings) }
	ignoring := func(rule string) string {
		return here + "ignoreDifferences: [{group: '*', kind: '*', " + rule + "}], " + respects
	}
	CheckRules(t, map[string]Rule{
		"what is merely ignored is applied": {Story: synced(here + ignoresImage), Want: reset},
		"it is respected":                   {Story: synced(here + ignoresImage + respects), Want: left},
		"the rule is for another kind": {
			Story: synced(here + strings.Replace(ignoresImage, "Deployment", "Job", 1) + respects), Want: reset,
		},
		"the rule is in argocd-cm": {Story: synced(here+respects, configures), Want: left},
		"argocd-cm is in the controller's namespace, with the older key": {Want: left, Story: synced(here+respects, func(w *World) {
			w.Edit("admin", app, "status: {controllerNamespace: argocd}")
			w.Create("admin", "{apiVersion: v1, kind: Namespace, metadata: {name: argocd}}")
			w.Create("admin", `{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: argocd},
  data: {resource.customizations: 'apps/Deployment: {ignoreDifferences: "`+imagePointer+`"}'}}`)
		})},
		"the rule is in jq":                {Story: synced(ignoring("jqPathExpressions: [.spec | .template]")), Want: doubt},
		"the rule names a manager":         {Story: synced(ignoring("managedFieldsManagers: [kubectl-set]")), Want: left},
		"the rule names an absent manager": {Story: synced(ignoring("managedFieldsManagers: [other]")), Want: reset},
		"only what is out of sync":         {Story: synced(ignoresImage + options("ApplyOutOfSyncOnly=true")), Want: doubt},
		"argocd-cm is hidden, and does not matter": {
			Story: synced(here, configures, func(w *World) { w.Forbid("get", "ConfigMap") }), Want: reset,
		},
		"argocd-cm is hidden": {
			Story: synced(here+respects, configures, func(w *World) { w.Forbid("get", "ConfigMap") }), Want: doubt,
			Why: reason.Unread,
			Check: func(w *World, previews *preview.Previews) {
				assert.Equal(w, "ConfigMap shop/argocd-cm", previews.Objects[0].Why.About)
			},
		},
		"argocd-cm is damaged": {
			Story: synced(here+respects, func(w *World) { w.Create("admin", strings.Replace(settings, "[/", "[[/", 1)) }), Want: doubt,
			Why: reason.Unread,
		},
	})
}

func TestArgoCDsHooks(t *testing.T) {
	withHook := func(metadata string) func(*World) {
		return synced(here, func(w *World) {
			w.Desired = Join(Deployment, "{apiVersion: batch/v1, kind: Job, metadata: {"+metadata+"}}")
		})
	}
	CheckRules(t, map[string]Rule{
		"its own":                   {Story: withHook("name: migrate, annotations: {argocd.argoproj.io/hook: PreSync}"), Want: reset},
		"one of Helm's":             {Story: withHook("name: migrate, annotations: {helm.sh/hook: pre-upgrade}"), Want: reset},
		"one with a generated name": {Story: withHook("generateName: migrate-, annotations: {argocd.argoproj.io/hook: PreSync}"), Want: reset},
	})
}

func TestTheWholeSync(t *testing.T) {
	const (
		claim  = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: app}}"
		secret = "{apiVersion: v1, kind: Secret, metadata: {name: app}, data: {a: eA==}}"
	)
	masked := strings.Replace(secret, "eA==", "++++++++", 1)
	installed := func(policy string, then func(*World)) func(*World) {
		return func(w *World) {
			w.Create("admin", strings.TrimSuffix(app, "}")+", spec: {"+here+"syncPolicy: {"+policy+`}}, status: {resources: [
  {kind: Secret, namespace: shop, name: app}, {kind: PersistentVolumeClaim, namespace: shop, name: app}]}}`)
			w.ApplyClientSide("argocd-controller", Marked(secret, tracked))
			w.ApplyClientSide("argocd-controller", Marked(claim, tracked))
			then(w)
		}
	}
	drops := func(w *World) { w.Desired, w.Component = secret, "shop" }
	CheckRules(t, map[string]Rule{
		"a mask may hide a change": {Story: installed("", func(w *World) { w.Desired = masked }), Want: "updates Secret", Why: reason.MayChange},
		"a masked key that someone has edited": {
			Story: installed("", func(w *World) { w.Desired = masked; w.Edit("kubectl-edit", secret, "data: {a: eQ==}") }),
			Want:  "unknown Secret", Why: reason.MaskedAndChanged,
		},
		"a masked key that the owner has reset through stringData": {
			Story: installed("syncOptions: [ServerSideApply=true]", func(w *World) {
				w.Desired = masked
				w.Edit("kubectl-edit", secret, `metadata: {managedFields: [
  {manager: kubectl-edit, operation: Update, apiVersion: v1, time: "2026-03-01T08:00:00Z",
    fieldsType: FieldsV1, fieldsV1: {"f:data": {"f:a": {}}}},
  {manager: argocd-controller, operation: Apply, apiVersion: v1, time: "2026-03-01T09:00:00Z",
    fieldsType: FieldsV1, fieldsV1: {"f:stringData": {"f:a": {}}}}]}`)
			}),
			Want: "updates Secret", Why: reason.MayChange,
		},
		"a deleted object": {Story: installed("", func(w *World) { w.Delete(claim) }), Want: "undoes PersistentVolumeClaim | restores"},
		"a missing one may be new in git": {
			Story: installed("", func(w *World) { w.Delete(claim); w.Edit("admin", app, "status: {sync: {revision: new}}") }),
			Want:  "unknown PersistentVolumeClaim | sets",
		},
		"it prunes":                {Story: installed("automated: {prune: true}", drops), Want: "destroys PersistentVolumeClaim | updates"},
		"it does not prune":        {Story: installed("automated: {}", drops)},
		"it is told not to":        {Story: installed("automated: {prune: true}, syncOptions: [Prune=false]", drops)},
		"a sync by hand may prune": {Story: installed("", drops), Want: "unknown PersistentVolumeClaim", Why: reason.MayPrune},
	})
}

func TestWhatGoesWithAnApplication(t *testing.T) {
	const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: app}}"
	dropped := func(finalizers string) func(*World) {
		return func(w *World) {
			ofRoot := strings.Replace(tracked, `"shop:`, `"root:`, 1)
			listing := func(manifest, resources string) string {
				return strings.TrimSuffix(manifest, "}") + ", spec: {" + here + "syncPolicy: {automated: {prune: true}}}, " +
					"status: {resources: [" + resources + "]}}"
			}
			w.Create("admin", listing(strings.Replace(app, "shop", "root", 1),
				"{kind: ConfigMap, namespace: shop, name: app}, {group: argoproj.io, kind: Application, namespace: shop, name: shop}"))
			w.ApplyClientSide("argocd-controller", Marked(ConfigMap, ofRoot))
			w.ApplyClientSide("argocd-controller",
				listing(Marked(app, ofRoot+", finalizers: ["+finalizers+"]"), "{kind: PersistentVolumeClaim, namespace: shop, name: app}"))
			w.ApplyClientSide("argocd-controller", Marked(claim, tracked))
			w.Desired, w.Component = ConfigMap, "root"
		}
	}
	CheckRules(t, map[string]Rule{
		"under the finalizer": {Story: dropped("resources-finalizer.argocd.argoproj.io"), Want: "destroys Application/shop | updates"},
		"without it":          {Story: dropped(""), Want: "updates Application/shop | updates"},
	})
}

func TestAHookIsAStep(t *testing.T) {
	const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: app}, spec: {volumeName: disk}}"
	const lost = "destroys PersistentVolumeClaim | updates\n" + reset
	leftOver := func(annotations string) func(*World) {
		return synced(here, func(w *World) {
			hook := Marked(claim, "annotations: {"+annotations+"}")
			w.Create("argocd-controller", hook)
			w.Desired = Join(Deployment, hook)
		})
	}
	CheckRules(t, map[string]Rule{
		"the last one is deleted": {
			Story: leftOver("argocd.argoproj.io/hook: PreSync"), Want: lost,
			Check: func(w *World, previews *preview.Previews) {
				assert.Contains(w, previews.Remarks, reason.Reason{Code: reason.HooksNotPreviewed, Count: 1})
			},
		},
		"as is one of Helm's":      {Story: leftOver("helm.sh/hook: 'pre-install, pre-upgrade'"), Want: lost},
		"unless its policy is set": {Story: leftOver("argocd.argoproj.io/hook: Sync, helm.sh/hook-delete-policy: hook-failed"), Want: reset},
		"one of another phase":     {Story: leftOver("argocd.argoproj.io/hook: SyncFail, helm.sh/hook: pre-upgrade"), Want: reset},
		"one that is skipped":      {Story: leftOver("argocd.argoproj.io/hook: Skip"), Want: reset},
		"an object that turns into one is not pruned": {
			Story: synced(here, func(w *World) {
				w.Edit("argocd-controller", app, "status: {resources: [{kind: ConfigMap, namespace: shop, name: app}]}")
				w.Create("argocd-controller", Marked(ConfigMap, tracked))
				w.Component, w.Desired = "shop", Join(Deployment, Marked(ConfigMap, "annotations: {argocd.argoproj.io/hook: Sync}"))
			}),
			Want: reset,
		},
		"an invalid one": {
			Story: synced(here, func(w *World) {
				w.Desired = Join(Deployment, Marked(ConfigMap, "annotations: {argocd.argoproj.io/hook: PostSync}"))
				w.Refuse("info")
			}),
			Want: "fails ConfigMap\n" + reset,
		},
	})
}

func TestWhatAnApplicationHasYetToMake(t *testing.T) {
	elsewhere := func(options string) func(*World) {
		destination := "destination: {name: in-cluster, namespace: new}, syncPolicy: {syncOptions: [" + options + "]}"
		return synced(destination, func(w *World) {
			w.Create("admin", "{apiVersion: v1, kind: Namespace, metadata: {name: default}}")
			w.Namespace, w.Desired = "", Join(Marked(Deployment, "namespace: shop"), Marked(ConfigMap, "namespace: new"))
		})
	}
	CheckRules(t, map[string]Rule{
		"its namespace": {
			Story: elsewhere("CreateNamespace=true"), Want: reset + "\nupdates ConfigMap | updates\nupdates Namespace/new | updates",
		},
		"no namespace": {Story: elsewhere(""), Want: "fails ConfigMap\n" + reset},
		"an object that someone has made": {
			Story: synced(here, func(w *World) {
				w.Create("kubectl-create", strings.Replace(ConfigMap, "info", "debug", 1))
				w.Component, w.Desired = "shop", Join(Deployment, ConfigMap)
			}),
			Want: "undoes ConfigMap | resets .data.level kubectl-create\n" + reset, How: "three-way governor",
		},
	})
}
