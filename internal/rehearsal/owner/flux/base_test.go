package flux_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	. "github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

// pullRequest has a Kustomization apply the base, and gives the gate both manifests.
func pullRequest(spec, base, next string, then ...func(*World)) func(*World) {
	return func(w *World) {
		w.Create("flux", "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}, spec: {"+spec+"}, "+
			"status: {inventory: {entries: [{id: shop_app_"+w.Parse(base).GroupVersionKind().Group+"_"+w.Parse(base).GetKind()+"}]}}}")
		w.Apply("kustomize-controller", Marked(base, ofKustomization))
		w.Base, w.Desired, w.Component = base, next, "apps"
		for _, step := range then {
			step(w)
		}
	}
}

func TestAPullRequestWithItsBase(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: app}, data: {a: eA==}}"
	withKey, bumped := strings.Replace(ConfigMap, "info", "info, new: a", 1), strings.Replace(Deployment, "app:1", "app:2", 1)
	masked := strings.Replace(secret, "data: {a: eA==}", "stringData: {a: '**SOPS**'}", 1)
	restart := func(w *World) {
		w.Edit("kubectl-rollout", Deployment, "spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: now}}}}")
	}
	gateIs := func(state preview.GateState) func(*World, *preview.Previews) {
		return func(w *World, previews *preview.Previews) { assert.Equal(w, state, previews.Gate(preview.Undoes)) }
	}
	CheckRules(t, map[string]Rule{
		"adds a key": {Story: pullRequest("", ConfigMap, withKey), Want: "updates ConfigMap | updates .data.new"},
		"meets a removal": {
			Story: pullRequest("", withKey, withKey, func(w *World) { w.Edit("kubectl-edit", ConfigMap, "data: {new: null}") }),
			Want:  "undoes ConfigMap | restores .data.new",
		},
		"adds a masked key": {
			Story: pullRequest("", secret, strings.Replace(masked, "a: '", "b: '**SOPS**', a: '", 1), func(w *World) { w.Base = masked }),
			Want:  "updates Secret | updates .data.b",
		},
		"restarts the pods again": {
			Story: pullRequest("", Deployment, bumped, restart), Check: gateIs(preview.Open),
			Want: "updates Deployment | updates .spec.template.metadata.annotations.kubectl.kubernetes.io/restartedAt kubectl-rollout" +
				" | updates .image kustomize-controller",
		},
		"is only the base": {
			Story: pullRequest("", Deployment, "", (*World).SetImage), Want: reset,
		},
		"under a setting that is not known": {
			Story: pullRequest("newer: true", ConfigMap, withKey), Want: "updates ConfigMap | updates .data.new",
			Check: func(w *World, previews *preview.Previews) {
				assert.Equal(w, reason.Reason{Code: reason.UnknownSetting, About: "spec.newer"}, previews.Components[0].Findings[0].Why)
			},
		},
		"changes nothing under that": {Story: pullRequest("newer: true", ConfigMap, ConfigMap), Check: gateIs(preview.Open)},
		"takes an object from another": {
			Story: pullRequest("", Deployment, Join(Deployment, ConfigMap), func(w *World) {
				w.Create("flux", "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: other}, "+
					"status: {inventory: {entries: [{id: shop_app__ConfigMap}]}}}")
				w.Apply("kustomize-controller", Marked(ConfigMap, strings.Replace(ofKustomization, "apps", "other", 1)))
			}),
			Want: "updates ConfigMap", Why: reason.TakesFromOther,
		},
	})
}

func TestARevertGoesBackToTheBase(t *testing.T) {
	w := New(t)
	pullRequest("", Deployment, strings.Replace(Deployment, "app:1", "unmerged", 1), (*World).SetImage)(w)
	assert.JSONEq(t, `"app:1"`, string(w.Plan(plan.Choice{Now: true}).Plans[0].Fields[0].Next))
}

func TestWhatGoesThroughOwnerReferences(t *testing.T) {
	const set = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}}"
	ownedBy := func(w *World, manifest, parent string) string {
		live := w.Get(parent)
		return Marked(manifest, "ownerReferences: [{apiVersion: "+live.GetAPIVersion()+", kind: "+live.GetKind()+
			", name: "+live.GetName()+", uid: '"+string(live.GetUID())+"'}]")
	}
	w := New(t)
	pullRequest("prune: true", Gadget, Marked(ConfigMap, ofKustomization))(w)
	w.Create("operator", ownedBy(w, set, Gadget))
	w.Create("controller", ownedBy(w, "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}", set))
	assert.Equal(t, reason.Reason{Code: reason.LosesThroughOwner, About: "PersistentVolumeClaim shop/data"}, w.Preview().Objects[0].Why)
}
