package preview_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	. "github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

var secondVersion = strings.Replace(Deployment, "app:1", "app:2", 1)

// released has client-side Helm install a Deployment, whose last manifest is then known.
func released(edit string, then ...func(*World)) func(*World) {
	return func(w *World) {
		w.Install(Revision{}, Deployment)
		w.Edit("kubectl-edit", Deployment, edit)
		for _, step := range then {
			step(w)
		}
	}
}

// applied has an owner that forces, and that keeps no manifest in the cluster.
func applied(edit, next string) func(*World) {
	return func(w *World) {
		w.Apply("lifecycle-manager", Marked(Deployment, "labels: {operator.kyma-project.io/managed-by: kyma}"))
		w.Edit("kubectl-edit", Deployment, edit)
		w.Desired = next
	}
}

func next(manifest string) func(*World) {
	return func(w *World) { w.Desired = manifest }
}

func inContainer(content string) string {
	return "spec: {template: {spec: {containers: [{name: app, " + content + "}]}}}"
}

func TestTheEffectOnAField(t *testing.T) {
	hotfix := inContainer("image: hotfix")
	CheckRules(t, map[string]Rule{
		"nothing has happened": {Story: released("{}")},
		"an overwrite": {
			Story: released(hotfix), Want: "undoes Deployment | resets .image kubectl-edit",
			Check: func(w *World, previews *preview.Previews) {
				field := previews.Objects[0].Fields[0]
				assert.Equal(w, `"hotfix" "app:1"`, string(field.Live)+" "+string(field.Next))
				assert.True(w, previews.Objects[0].RestartsPods)
			},
		},
		"a removal":     {Story: released("spec: {replicas: null}"), Want: "undoes Deployment | restores .spec.replicas"},
		"an addition":   {Story: released("spec: {paused: true}"), Want: "leaves Deployment | leaves .spec.paused kubectl-edit"},
		"a restart":     {Story: released("spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: now}}}}")},
		"a new version": {Story: released("{}", next(secondVersion)), Want: "updates Deployment | updates .image helm"},
		"a new version over an overwrite": {
			Story: released(hotfix, next(secondVersion)), Want: "undoes Deployment | resets .image kubectl-edit",
		},
		"a new version that has the overwrite": {Story: released(inContainer("image: 'app:2'"), next(secondVersion))},
		"a new version over an addition": {
			Story: released("spec: {minReadySeconds: 1}", next(strings.Replace(Deployment, "replicas", "minReadySeconds: 2, replicas", 1))),
			Want:  "undoes Deployment | resets .spec.minReadySeconds kubectl-edit",
		},
		"without a last manifest, the owner's own field": {
			Story: applied("{}", secondVersion), Want: "updates Deployment | updates .image lifecycle-manager",
		},
		"without a last manifest, another's field": {
			Story: applied(hotfix, secondVersion), Want: "undoes Deployment | resets .image kubectl-edit",
		},
		"without a last manifest, an absent field": {
			Story: applied("spec: {replicas: null}", Deployment), Want: "unknown Deployment | sets .spec.replicas",
			Why: reason.MayBeNew,
		},
		"without a last manifest, an absent object": {
			Story: applied("{}", Join(Deployment, ConfigMap)), Want: "unknown ConfigMap | sets",
			Why: reason.CreatesAbsent,
		},
		"an overwrite after managedFields was emptied": {
			Story: func(w *World) {
				w.Install(Revision{IsServerSide: true}, Deployment)
				w.Edit("kubectl-patch", Deployment, "metadata: {managedFields: [{}]}")
				w.SetImage()
			},
			Want: "fails Deployment | conflicts .image before-first-apply",
		},
		"a Secret's value": {
			Story: func(w *World) {
				const secret = "{apiVersion: v1, kind: Secret, metadata: {name: app}, data: {a: YQ==}}"
				w.Install(Revision{}, secret)
				w.Edit("kubectl-edit", secret, "data: {a: Yg==}")
			},
			Want: "undoes Secret | resets .data.a kubectl-edit",
			Check: func(w *World, previews *preview.Previews) {
				field := previews.Objects[0].Fields[0]
				assert.True(w, field.Withheld)
				assert.Empty(w, string(field.Live)+string(field.Next))
			},
		},
	})
}

func TestWhatADryRunAdds(t *testing.T) {
	upgraded := func(then func(*World)) func(*World) { return released("{}", next(secondVersion), then) }
	isNotValidated := func(w *World, previews *preview.Previews) { assert.Equal(w, 1, previews.Components[0].NotValidated) }
	CheckRules(t, map[string]Rule{
		"a refusal": {
			Story: upgraded(func(w *World) { w.Refuse("app:2") }), Want: "fails Deployment",
			Why: reason.Refused,
		},
		"a refused creation": {
			Story: released("{}", next(Join(Deployment, ConfigMap)), func(w *World) { w.Refuse("info") }), Want: "fails ConfigMap",
			Why: reason.CreateRefused,
		},
		"no permission": {
			Story: upgraded(func(w *World) { w.Forbid("patch", "Deployment") }), Want: "unknown Deployment | updates .image helm",
			Check: isNotValidated,
		},
		"no answer": {
			Story: upgraded(func(w *World) { w.Break("patch", "Deployment") }), Want: "unknown Deployment",
			Why: reason.DryRunFailed,
		},
		"admission refuses every write of a user who is not the owner": {
			Story: func(w *World) { applied("{}", secondVersion)(w); w.Deny("") }, Want: "unknown Deployment", Why: reason.RefusesAnyWrite,
		},
		"admission refuses every write of the user who will upgrade": {
			Story: upgraded(func(w *World) { w.Deny("") }), Want: "fails Deployment", Why: reason.Refused,
		},
		"a mutating webhook puts a value back": {
			Story: released("spec: {replicas: 5}", func(w *World) {
				w.API.Admit = func(object *unstructured.Unstructured) error {
					return unstructured.SetNestedField(object.Object, int64(5), "spec", "replicas")
				}
			}),
			Want: "leaves Deployment | leaves .spec.replicas kubectl-edit",
		},
		"the object cannot be read": {
			Story: released("{}", func(w *World) { w.Break("get", "Deployment") }), Want: "unknown Deployment",
			Why: reason.Unread,
		},
		"no answer about a dropped object's drift": {
			Story: func(w *World) {
				w.Install(Revision{}, Deployment, ConfigMap)
				w.Edit("kubectl-edit", Deployment, "spec: {replicas: null}")
				w.Component, w.Desired = "shop", ConfigMap
				w.Break("patch", "Deployment")
			},
			Want: "unknown Deployment",
			Why:  reason.DryRunFailed,
		},
	})
}

func TestWhereAManifestBelongs(t *testing.T) {
	twice := func(w *World) {
		w.Create("admin", "{apiVersion: v1, kind: Namespace, metadata: {name: other}}")
		w.Install(Revision{}, Deployment)
		w.Install(Revision{Namespace: "other"}, Deployment)
		w.SetImage()
	}
	CheckRules(t, map[string]Rule{
		"to the release that has its object": {
			Story: released("{}", next(secondVersion), func(w *World) { w.Namespace = "" }), Want: "updates Deployment | updates .image helm",
		},
		"to the release in the namespace of -n": {Story: func(w *World) { twice(w); w.Namespace, w.Desired = "other", Deployment }},
		"to the namespace that it names": {
			Story: func(w *World) { twice(w); w.Namespace, w.Desired = "", Marked(Deployment, "namespace: shop") },
			Want:  "undoes Deployment | resets .image kubectl-set",
		},
		"nowhere that can be told": {
			Story: func(w *World) { w.Namespace, w.Desired = "", Deployment }, Want: "unknown Deployment",
			Why: reason.NamespaceGuessed,
		},
		"to nobody": {
			Story: func(w *World) { w.Create("kubectl-create", Deployment); w.Desired, w.Component = Deployment, "shop" },
			Want:  "unknown Deployment", Why: reason.Unmanaged,
		},
	})
	for refusal, desired := range map[string]string{
		"names no namespace, and fits": Deployment,
		"two different manifests":      Join(Marked(Deployment, "namespace: shop"), Marked(secondVersion, "namespace: shop")),
		"is a copy from a cluster":     Marked(Deployment, "uid: a"),
	} {
		w := New(t)
		twice(w)
		w.Namespace, w.Desired = "", desired
		_, err := w.TryPreview()
		assert.ErrorContains(t, err, refusal)
	}
}

func TestASetsItemIsWithheldInItsPath(t *testing.T) {
	const path = `.metadata.finalizers[="example.com/password=hunter22"]`
	w := New(t)
	w.Install(Revision{IsServerSide: true}, Marked(ConfigMap, "finalizers: [a]"))
	w.DryRun("upgrade", "ssa", Marked(ConfigMap, "finalizers: [a, example.com/password=hunter22]"))
	assert.Equal(t, "updates ConfigMap | updates .metadata.finalizers[=(withheld)]", Gist(w.Preview()))
	w.ShowsValues = true
	assert.Equal(t, "updates ConfigMap | updates "+path, Gist(w.Preview()))
}
