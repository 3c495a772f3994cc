package helm_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	. "github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

// with replaces the first of each pair of texts by the second.
func with(manifest string, pairs ...string) string {
	return strings.NewReplacer(pairs...).Replace(manifest)
}

func isAbout(about string) func(*World, *preview.Previews) {
	return func(w *World, previews *preview.Previews) { assert.Equal(w, about, previews.Objects[0].Why.About) }
}

func TestAWorkloadThatLosesItsClaims(t *testing.T) {
	const (
		mounting = "template: {spec: {containers: [{name: app, image: 'postgres:16', volumeMounts: [{name: data, mountPath: /data}]}]"
		database = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 2, " + mounting +
			"}}, volumeClaimTemplates: [{metadata: {name: data}}]}}"
		server = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {" + mounting +
			", volumes: [{name: data, persistentVolumeClaim: {claimName: app}}]}}}}"
	)
	dataClaim := creating(with(claim, "app", "data-db-1"))
	renamed := with(database, "name: db", "name: pg")
	CheckRules(t, map[string]Rule{
		"a set under a new name": {
			Story: upgrading(serverSide, all(database), all(renamed), dataClaim),
			Want:  "destroys StatefulSet/db | updates\nupdates StatefulSet/pg | updates", Why: reason.AbandonsClaims, Check: isAbout("data-db-1"),
		},
		"a set under a new name, which a failed revision has made": {
			Story: upgrading(serverSide, all(database), all(renamed), dataClaim, func(w *World) {
				w.Install(Revision{Number: 2, Status: "failed", IsServerSide: true}, renamed)
			}),
			Want: "destroys StatefulSet/db | updates", Why: reason.AbandonsClaims,
		},
		"a set under a new name, with another path": {
			Story: upgrading(serverSide, all(database), all(with(renamed, "/data", "/var/lib")), dataClaim),
			Want:  "destroys StatefulSet/db | updates\nupdates StatefulSet/pg | updates",
		},
		"a set under a new name, whose claims cannot be listed": {
			Story: upgrading(serverSide, all(database), all(renamed), func(w *World) { w.Forbid("list", "PersistentVolumeClaim") }),
			Want:  "unknown StatefulSet/db | updates\nupdates StatefulSet/pg | updates",
		},
		"a set under a new name, though the old one is kept": {
			Story: upgrading(serverSide, all(Marked(database, "annotations: {helm.sh/resource-policy: keep}")), all(renamed), dataClaim),
			Want:  "destroys StatefulSet/db\nupdates StatefulSet/pg | updates",
		},
		"a set that goes, beside a new and unrelated workload": {
			Story: upgrading(serverSide, all(database), all(Deployment), dataClaim),
			Want:  "updates Deployment | updates\nupdates StatefulSet/db | updates",
		},
		"a set that shrinks": {
			Story: upgrading(serverSide, all(database), all(with(database, "replicas: 2", "replicas: 1")), dataClaim),
			Want:  "updates StatefulSet/db | updates .spec.replicas helm",
		},
		"a volume that turns into an emptyDir": {
			Story: upgrading(serverSide, all(server, claim), all(with(server, "persistentVolumeClaim: {claimName: app}", "emptyDir: {}"), claim)),
			Want: `destroys Deployment/web | updates .spec.template.spec.volumes[name="data"].emptyDir` +
				` | updates .spec.template.spec.volumes[name="data"].persistentVolumeClaim helm`,
			Why: reason.UnmountsClaims, Check: isAbout("app"),
		},
		"a claim that goes over to a new name": {
			Story: upgrading(serverSide, all(server, claim), all(with(server, "name: web", "name: api"), claim)),
			Want:  "updates Deployment/api | updates\nupdates Deployment/web | updates",
		},
	})
}

func TestWhatTheNextPodsNeed(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: extra}, data: {a: eA==, b: eA==}}"
	using := func(text string) string { return with(Deployment, "image: 'app:1'}]", "image: 'app:1'"+text) }
	mounting := using("}], volumes: [{name: a, configMap: {name: extra}}]")
	reading := using(", env: [{name: A, valueFrom: {secretKeyRef: {name: extra, key: a}}}]}]")
	optional := with(mounting, "name: extra", "name: extra, optional: true")
	CheckRules(t, map[string]Rule{
		"a mounted ConfigMap": {
			Story: upgrading(serverSide, all(mounting, extra), all(mounting)), Want: "destroys ConfigMap/extra | updates", Why: reason.DeletesNeeded,
		},
		"one that turns into a hook, and so loses its guard": {
			Story: upgrading(serverSide, all(mounting, Marked(extra, "annotations: {helm.sh/resource-policy: keep}")), nil, func(w *World) {
				w.DryRun("upgrade", "ssa", ConfigMap, mounting, Marked(extra, "annotations: {helm.sh/hook: pre-upgrade}"))
			}),
			Want: "destroys ConfigMap/extra | updates",
		},
		"an optional one": {Story: upgrading(serverSide, all(optional, extra), all(optional)), Want: "updates ConfigMap/extra | updates"},
		"one that they stop mounting": {
			Story: upgrading(serverSide, all(mounting, extra), all(Deployment)),
			Want:  "updates ConfigMap/extra | updates\nupdates Deployment | updates .spec.template.spec.volumes[name=\"a\"] helm",
		},
		"a Secret of that name": {Story: upgrading(serverSide, all(mounting, secret), all(mounting)), Want: "updates Secret/extra | updates"},
		"a key that they read": {
			Story: upgrading(serverSide, all(reading, secret), all(reading, with(secret, "a: eA==, ", ""))),
			Want:  "destroys Secret/extra | updates .data.a helm", Why: reason.RemovesNeededKey,
		},
		"another key": {
			Story: upgrading(serverSide, all(reading, secret), all(reading, with(secret, ", b: eA==", ""))),
			Want:  "updates Secret/extra | updates .data.b helm",
		},
	})
}

func TestACRDThatDropsAField(t *testing.T) {
	wide := with(crd, "served: true", "served: true, storage: true", "size: {type: integer}", "size: {type: integer}, colour: {type: string}")
	narrow := with(crd, "served: true", "served: true, storage: true")
	red := with(Gadget, "size: 1", "size: 1, colour: red")
	const changed = "CustomResourceDefinition | updates .spec.versions helm"
	CheckRules(t, map[string]Rule{
		"that someone's object has": {
			Story: upgrading(serverSide, all(wide), all(narrow), creating(red)), Want: "destroys " + changed, Why: reason.LosesStoredFields,
		},
		"that no object has":         {Story: upgrading(serverSide, all(wide), all(narrow), creating(Gadget)), Want: "updates " + changed},
		"that the chart stops using": {Story: upgrading(serverSide, all(wide, red), all(narrow, Gadget)), Want: "updates " + changed},
		"of objects that cannot be listed": {
			Story: upgrading(serverSide, all(wide), all(narrow), func(w *World) { w.Forbid("list", "Gadget") }), Want: "unknown " + changed,
		},
	})
}

func TestAVolumeThatTurnsToDelete(t *testing.T) {
	const retained = "{apiVersion: v1, kind: PersistentVolume, metadata: {name: app}, spec: {persistentVolumeReclaimPolicy: Retain}}"
	in := func(phase string) func(*World) {
		return upgrading(serverSide, all(retained), all(with(retained, "Retain", "Delete")), func(w *World) {
			w.Edit("helm", retained, "status: {phase: "+phase+"}")
		})
	}
	const changed = " PersistentVolume | updates .spec.persistentVolumeReclaimPolicy helm"
	CheckRules(t, map[string]Rule{
		"released": {Story: in("Released"), Want: "destroys" + changed, Why: reason.LosesReleasedVolume},
		"bound":    {Story: in("Bound"), Want: "updates" + changed},
	})
}
