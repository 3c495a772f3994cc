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

	reset = "undoes Deployment | resets .image kubectl-set"
	left  = "leaves Deployment | leaves .image kubectl-set"
	doubt = "unknown Deployment | unknown .image kubectl-set"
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
			Story: synced(options("Force=true"), func(w *World) { w.RefuseUpdate("app:1") }),
			Want:  "undoes Deployment | removes | removes .image kubectl-set", Why: reason.RecreatesEdited,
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
		"the rule is in argocd-cm":         {Story: synced(here+respects, configures), Want: left},
		"the rule is in jq":                {Story: synced(ignoring("jqPathExpressions: [.spec]")), Want: doubt},
		"the rule names a manager":         {Story: synced(ignoring("managedFieldsManagers: [kubectl-set]")), Want: doubt},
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
