package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldwatch/fieldwatch/internal/cluster/scan"
	"github.com/fieldwatch/fieldwatch/policies"
)

var helmRelease = metav1.ObjectMeta{
	Annotations: map[string]string{"meta.helm.sh/release-name": "fieldwatch", "meta.helm.sh/release-namespace": "fieldwatch"},
}

func installedBy(metadata metav1.ObjectMeta) *examination {
	configuration := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metadata}
	return &examination{installation: &installation{configuration: configuration, namespace: "fieldwatch", name: "fieldwatch"}}
}

func TestOnlyAnInstallByHelmIsToldToUpgrade(t *testing.T) {
	byFlux := metav1.ObjectMeta{Annotations: helmRelease.Annotations, Labels: map[string]string{"helm.toolkit.fluxcd.io/name": "fieldwatch"}}
	for name, metadata := range map[string]metav1.ObjectMeta{"rendered": {}, "by Flux": byFlux} {
		remedy := installedBy(metadata).selectObjects("a=b")
		assert.Empty(t, remedy.Command, name)
		assert.Contains(t, remedy.Change, "set optIn.objectSelector to a=b", name)
	}
	remedy := installedBy(helmRelease).selectObjects("a=b")
	assert.Regexp(t, "^helm upgrade .* --set-literal optIn.objectSelector=a=b$", remedy.Command)
	assert.Contains(t, remedy.SaveLogs, "kubectl -n fieldwatch logs")
}

func TestOwnersAreNotOKUntilEachPodHasTakenThemUp(t *testing.T) {
	preset, err := policies.Load("kyma")
	require.NoError(t, err)
	preset[0].Spec.Owner.Users = []string{"klm"}
	for digest, want := range map[string]Verdict{"new": OK, "old": Warning} {
		e := installedBy(helmRelease)
		e.installed.Digest = "new"
		latest := heartbeats{"a": {PolicyDigest: "new"}, "b": {PolicyDigest: digest}}
		e.checkPodsPolicies(latest)
		e.checkStoredPolicies(policies.File{})
		e.checkOwners(map[string]*policies.FieldPolicy{"kyma": preset[0]}, latest, nil)
		require.Len(t, e.checks, 2)
		for _, check := range e.checks {
			assert.Equal(t, want, check.Verdict, check.Text)
		}
	}
}

func TestCoverageIsNotOKBesideAWarning(t *testing.T) {
	e := installedBy(helmRelease)
	e.checkCoverage(&coverage{
		result: &scan.Result{}, seen: map[string]bool{"a": true, "b": true}, watched: 1, leftOut: map[string]int{"it is excluded": 1},
	})
	assert.Len(t, e.checks, 2)
	assert.False(t, e.checks.Has(OK))
}
