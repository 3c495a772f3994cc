package argocd_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	. "github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

func TestWhatGitAndTheSettingsSay(t *testing.T) {
	jq := func(expression string) string {
		return here + "ignoreDifferences: [{group: apps, kind: Deployment, jqPathExpressions: ['" + expression + "']}], " + respects
	}
	isUnknownFor := func(setting string) func(*World, *preview.Previews) {
		return func(w *World, previews *preview.Previews) {
			assert.Equal(w, reason.Reason{Code: reason.UnknownSetting, About: setting}, previews.Components[0].Findings[0].Why)
		}
	}
	CheckRules(t, map[string]Rule{
		"git has adopted the hotfix": {
			Story: synced(here, func(w *World) {
				w.Base, w.Desired = strings.Replace(Deployment, "app:1", "hotfix", 1), strings.Replace(Deployment, "app:1", "app:2", 1)
			}),
			Want: "updates Deployment | updates .image kubectl-set",
		},
		"a plain jq path":         {Story: synced(jq(`.spec["template"].spec.containers[0].image`)), Want: left},
		"any other":               {Story: synced(jq(`.spec.template.spec.containers[].image`)), Want: doubt},
		"an option that is newer": {Story: synced(options("Newer=true")), Want: reset, Check: isUnknownFor("Newer")},
		"an annotation that is so": {
			Story: synced(here, func(w *World) { w.Edit("a", app, "metadata: {annotations: {argocd.argoproj.io/newer: a}}") }),
			Want:  reset, Check: isUnknownFor("argocd.argoproj.io/newer"),
		},
		"no Force under server-side apply": {
			Story: synced(options("ServerSideApply=true"), withOptions("Force=true"), func(w *World) { w.RefuseUpdate("app:1") }),
			Want:  "fails Deployment | leaves .image kubectl-set",
		},
		"a claim that it lists, and has never written": {
			Story: synced(here+"syncPolicy: {automated: {prune: true}}", func(w *World) {
				w.Create("operator", "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}")
				w.Edit("a", app, "status: {resources: [{group: apps, kind: Deployment, namespace: shop, name: app}, "+
					"{kind: PersistentVolumeClaim, namespace: shop, name: data, requiresPruning: true}]}")
				w.Component = "shop"
			}),
			Want: "destroys PersistentVolumeClaim/data | updates\n" + reset,
		},
	})
}

func TestAnApplicationSet(t *testing.T) {
	const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}"
	setOf := func(generator string) string {
		return "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: app}, " +
			"spec: {template: {metadata: {name: 'db-{{ .env }}'}}, generators: [" + generator + "]}}"
	}
	const both = "{list: {elements: [{env: prod, size: 1}, {env: test}]}}"
	for name, row := range map[string]struct {
		generator, next string
		want            preview.Verdict
	}{
		"is pruned":                {both, "", preview.Destroys},
		"loses that element":       {both, "{list: {elements: [{env: test}]}}", preview.Destroys},
		"loses another":            {both, "{list: {elements: [{env: prod}]}}", preview.Updates},
		"gets another value":       {both, strings.Replace(both, "1", "2", 1), preview.Updates},
		"gets a further generator": {both, both + ", {git: {repoURL: a}}", preview.Updates},
		"looks elsewhere":          {"{git: {repoURL: a}}", "{git: {repoURL: b}}", preview.Unknown},
	} {
		w := New(t)
		w.Install(Revision{IsServerSide: true}, ConfigMap, setOf(row.generator))
		w.Create("controller", "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: db-prod, "+
			"finalizers: [resources-finalizer.argocd.argoproj.io], ownerReferences: [{uid: '"+string(w.Get(setOf("")).GetUID())+"'}]}, "+
			"spec: {"+here+"}, status: {resources: [{kind: PersistentVolumeClaim, namespace: shop, name: data}]}}")
		w.Create("argocd-controller", claim)
		if w.DryRun("upgrade", "ssa", ConfigMap, setOf(row.next)); row.next == "" {
			w.DryRun("upgrade", "ssa", ConfigMap)
		}
		assert.Equal(t, row.want, w.Preview().Verdict(), name)
	}
}

func TestANoteGatesAChildsNewRevision(t *testing.T) {
	child := strings.TrimSuffix(app, "}") + ", spec: {source: {chart: db, targetRevision: 1.0.0}}}"
	w := New(t)
	w.Install(Revision{}, child)
	w.DryRun("upgrade", "", strings.Replace(child, "1.0.0", "2.0.0", 1))
	assert.True(t, slices.ContainsFunc(w.Preview().Remarks, func(note reason.Reason) bool {
		return strings.Contains(note.Message, "argocd app manifests shop --revision 2.0.0 | fieldwatch preview --component shop")
	}))
}
