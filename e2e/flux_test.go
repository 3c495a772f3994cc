package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	ofKustomization = "labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: NAMESPACE}"
	fluxApplies     = "apply --server-side --field-manager=kustomize-controller -f -"
)

func (o *owned) kustomization(spec string) {
	o.owner("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}, spec: {"+spec+"}}", "apply -f -")
}

func TestAKustomizationsIgnoreRules(t *testing.T) {
	o := newOwned(t, withReplicas)
	o.owner(o.marked(ofKustomization), fluxApplies)
	o.kubectl("scale deploy app --replicas=4")
	for target, want := range map[string]string{
		"{}":                   "leaves",
		"{kind: 'Deploy.*'}":   "leaves",
		"{kind: Deploy}":       "undoes",
		"{labelSelector: a=b}": "undoes",
		"{name: '('}":          "unknown",
	} {
		o.kustomization("ignore: [{paths: [/spec/replicas], target: " + target + "}]")
		assert.Equal(t, want, string(o.previewDesired().Objects[0].Verdict), target)
	}
}

func TestOnlyWhatStopsFluxsApplyIsAPause(t *testing.T) {
	o := newOwned(t, "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: app}, spec: {interval: 1m}}")
	o.kustomization("")
	o.owner(o.marked(ofKustomization), fluxApplies)
	isPaused := func() bool {
		plans, _ := planned(t, "", "-n", o.namespace, "helmrelease")
		return plans.Plans[0].Paused
	}
	o.kubectl(`patch helmrelease app --type=merge -p {"spec":{"suspend":true,"interval":"5m"}}`)
	assert.False(t, isPaused(), "its Kustomization goes on applying it")
	o.kubectl("annotate helmrelease app helm.toolkit.fluxcd.io/driftDetection=disabled")
	assert.False(t, isPaused())
	o.kustomization("suspend: true")
	assert.True(t, isPaused())
	o.kustomization("")
	o.kubectl("annotate helmrelease app kustomize.toolkit.fluxcd.io/reconcile=disabled")
	assert.True(t, isPaused())
}
