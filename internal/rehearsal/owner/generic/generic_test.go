package generic_test

import (
	"testing"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	. "github.com/fieldwatch/fieldwatch/internal/testing/testowner"
	"github.com/fieldwatch/fieldwatch/policies"
)

const (
	reset = "undoes Deployment | resets .image kubectl-set"
	left  = "leaves Deployment | leaves .image kubectl-set"
	doubt = "unknown Deployment | unknown .image kubectl-set"
)

var managed = Marked(Deployment, "labels: {managed: 'yes'}")

// owned has the manager "operator" write a Deployment, which then gets a hotfix. keys go into the policy's owner.
func owned(write func(w *World, manager, manifest string), keys string, then ...func(*World)) func(*World) {
	return func(w *World) {
		w.Policy = "{managed: {labels: [managed]}, owner: {managers: [operator, renamed], " + keys + "}}"
		write(w, "operator", managed)
		w.SetImage()
		w.Desired = Deployment
		for _, step := range then {
			step(w)
		}
	}
}

func TestTheMethodOfAnyOwner(t *testing.T) {
	apply, create, clientSide := (*World).Apply, (*World).Create, (*World).ApplyClientSide
	withoutManifest := func(w *World) { w.Desired = "" }
	CheckRules(t, map[string]Rule{
		"an apply that may or may not force": {
			Story: owned(apply, ""), Want: "unknown Deployment | conflicts .image kubectl-set", How: "server-side entries",
			Why: reason.MayForce,
		},
		"an apply that forces": {Story: owned(apply, "applies: {forces: true}"), Want: reset, How: "server-side-forced entries"},
		"the policy's method": {
			Story: owned(apply, "applies: {method: server-side}"),
			Want:  "fails Deployment | conflicts .image kubectl-set", How: "server-side policy",
		},
		"the flag's method": {
			Story: owned(create, "applies: {method: two-way}", func(w *World) { w.Method = policies.Replace }), Want: reset, How: "replace flag",
		},
		"whole objects":             {Story: owned(create, "reverts: {wholeObjects: true}"), Want: reset, How: "replace policy"},
		"a name that only replaces": {Story: owned(create, "applies: {replacesAs: [operator]}"), Want: reset, How: "replace entries"},
		"a marker that it leaves":   {Story: owned(apply, "reverts: {nothingOn: {labels: [managed]}}"), Want: left, How: "none policy"},
		"kubectl's annotation":      {Story: owned(clientSide, "", withoutManifest), Want: reset, How: "three-way entries"},
		"a field that it keeps":     {Story: owned(clientSide, "applies: {keeps: [{fields: ['.spec.*.image']}]}"), Want: left},
		"an update for a finalizer": {
			Story: owned(apply, "applies: {forces: true}", func(w *World) { w.Edit("operator", Deployment, "metadata: {finalizers: [a]}") }),
			Want:  reset,
		},
		"entries of both kinds": {
			Story: owned(apply, "", func(w *World) { w.Edit("operator", Deployment, "spec: {paused: true}") }), Want: doubt,
			Why: reason.BothMethods,
		},
		"no manifest": {
			Story: owned(apply, "", withoutManifest), Want: doubt,
			Why: reason.NoManifest,
		},
		"an annotation that a person's apply has taken": {
			Story: owned(clientSide, "applies: {method: three-way}", withoutManifest, func(w *World) {
				w.Edit("kubectl-set", Deployment, "metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{}'}}")
			}),
			Want: "unknown Deployment | unknown .metadata.annotations.kubectl.kubernetes.io/last-applied-configuration kubectl-set" +
				" | unknown .image kubectl-set",
			Why: reason.NoManifest,
		},
		"a lost annotation that it needs": {
			Story: owned(create, "applies: {method: three-way, lastManifestIn: last, needsLastManifest: true}", func(w *World) {
				w.Edit("kubectl-set", Deployment, "metadata: {annotations: {a: b}}")
			}),
			Want: "fails Deployment",
			Why:  reason.NeedsLastManifest,
		},
		"updates alone show no method": {
			Story: owned(create, ""), Want: doubt,
			Why: reason.OnlyUpdates,
		},
	})
}

func TestAnOwnersLabelOverwritesTheManifests(t *testing.T) {
	CheckRules(t, map[string]Rule{"Kyma's part-of": {Story: func(w *World) {
		const labels = "labels: {operator.kyma-project.io/managed-by: kyma, app.kubernetes.io/part-of: Kyma}"
		w.Apply("declarative.kyma-project.io/applier", Marked(ConfigMap, labels))
		w.Desired = Marked(ConfigMap, "labels: {app.kubernetes.io/part-of: shop}")
	}}})
}
