package e2e

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestEveryChangeOfValuesUpgrades(t *testing.T) {
	release := install(t)
	certificate := release.issue()
	existing := []string{
		"--set=certificates.mode=existing,certificates.secretName=own",
		"--set-file=certificates.caBundle=" + writeFile(t, "ca.crt", string(newCertificate(t).Chain)),
	}
	all := "namespaces objects-0 scale-0"
	for _, step := range []struct {
		values []string
		called string
	}{
		{[]string{"--set=optIn.objectSelector="}, "namespaces opt-outs"},
		{[]string{"--set-literal=optIn.namespaceSelector=a=b,c=d"}, "namespaces objects-0 scale-0 objects-1 scale-1 opt-outs"},
		{[]string{"--set=optIn.namespaceSelector="}, "objects-0 scale-0 probe"},
		{existing, strings.ReplaceAll(all+" ", " ", "-existing ")},
		{append(slices.Clone(existing), "--set=optIn.objectSelector="), "namespaces-existing opt-outs-existing"},
		{[]string{"--set=certificates.mode=self-managed"}, all},
		{[]string{"--set=webhook.resources={configmaps,*.example.com},hostNetwork=true,webhook.metricsPort=9000"}, "namespaces objects-0"},
		{nil, all},
	} {
		_, err := helm(t, cluster.Admin,
			slices.Concat([]string{"upgrade", "fieldwatch", chart, "-n", release.namespace, "--reset-values"}, release.values, step.values)...)
		require.NoError(t, err, step.values)
		registration := release.registration()
		var called []string
		for _, webhook := range registration.Webhooks {
			if len(webhook.Rules) > 0 {
				called = append(called, strings.TrimSuffix(webhook.Name, ".fieldwatch.dev"))
			}
		}
		assert.ElementsMatch(t, strings.Fields(step.called), called, step.values)
		if registration.Annotations["cert-manager.io/inject-ca-from"] != "" {
			release.trust(certificate.Chain)
		}
	}
}

func TestExplicitResources(t *testing.T) {
	release := install(t, "--set=webhook.resources={pods,deployments.apps}")
	release.issue()
	log, namespace := release.start(), newNamespace(t)
	pod := managed("v1", "Pod", namespace, "spec: {containers: [{name: app, image: app}]}", optIn)
	ownerApplies(t, deployment(namespace, optIn)+configMap(namespace, optIn)+pod)
	kubectl(t, cluster.Dev, "-n %s label deploy,cm app team=a", namespace)
	kubectl(t, cluster.Dev, "-n %s scale deploy app --replicas=3", namespace)
	kubectl(t, cluster.Dev, "-n %s debug app --image=shell --container=shell --profile=general", namespace)
	want := []string{labelled, "unexpected-write unknown-user dev/ taken scale | modified .spec.replicas"}
	// Kubernetes 1.30 records no holder for an ephemeral container: see docs/limits.md.
	if version, err := cluster.Admin.Client.ServerVersion(); assert.NoError(t, err) && version.Minor != "30" {
		want = append(want, unexpected+`kubectl none ephemeralcontainers | added .spec.ephemeralContainers[name="shell"]`)
	}
	log.expect(t, want...)
}

func TestANamespacesFinalizersAreWatched(t *testing.T) {
	release := install(t)
	release.issue()
	log, name := release.start(), uniqueName(t)
	ownerApplies(t, manifest("v1", "Namespace", "", name, []string{optIn, kymaMarker}, ""))
	namespace, err := cluster.Dev.Client.CoreV1().Namespaces().Get(t.Context(), name, metav1.GetOptions{})
	require.NoError(t, err)
	namespace.Spec.Finalizers = []corev1.FinalizerName{}
	_, err = cluster.Dev.Client.CoreV1().Namespaces().Finalize(t.Context(), namespace, metav1.UpdateOptions{})
	require.NoError(t, err)
	log.expect(t, "unexpected-write unknown-user dev/ none finalize | removed .spec.finalizers")
}

func TestAHungReplicaIsNotAskedAboutCleanUp(t *testing.T) {
	release := install(t)
	release.issue()
	log, namespace := release.start(), newNamespace(t, optIn)
	var objects string
	for range 40 {
		objects += manifest("v1", "ConfigMap", namespace, uniqueName(t), nil, "")
	}
	ownerApplies(t, objects)
	require.NoError(t, log.Signal(syscall.SIGSTOP))
	// Forty timeouts would outlast the API server's own.
	kubectl(t, cluster.Admin,
		"--as=system:serviceaccount:kube-system:namespace-controller delete --raw /api/v1/namespaces/%s/configmaps", namespace)
	assert.Empty(t, kubectl(t, cluster.Admin, "-n %s get configmaps -o name", namespace))
}
