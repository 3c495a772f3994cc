package flux_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fieldwatch/fieldwatch/internal/reason"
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
			Story: kustomized(""), Want: reset, How: "server-side-forced entries",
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
