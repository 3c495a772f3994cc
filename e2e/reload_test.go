package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAProposalIsTakenUpWithoutARestartAndBlindsNothingElse(t *testing.T) {
	release := install(t)
	release.issue()
	log, namespace := release.start(), newNamespace(t, optIn)
	bot, err := cluster.AddUser("system:serviceaccount:mesh:bot", "system:masters")
	require.NoError(t, err)
	ownerApplies(t, configMap(namespace))
	write := func(key, value string) {
		kubectl(t, bot, `-n %s patch cm app --field-manager=bot -p {"data":{%q:%q}}`, namespace, key, value)
	}
	for _, value := range []string{"1", "2", "3"} {
		write("token", value)
	}
	require.Len(t, log.next(t), 3)
	proposal := fieldwatch(cluster.Admin, log.Stdout.String(), "report", "-", "-o", "values")
	require.Zero(t, proposal.ExitCode, proposal.Stderr)

	generation := func() int64 {
		deployment, err := cluster.Admin.Client.AppsV1().Deployments(release.namespace).Get(t.Context(), "fieldwatch", metav1.GetOptions{})
		require.NoError(t, err)
		return deployment.Generation
	}
	before := generation()
	_, err = helm(t, cluster.Admin, "upgrade", "fieldwatch", chart, "-n", release.namespace, "--reuse-values",
		"-f", writeFile(t, "values.yaml", proposal.Stdout), "--set=policy.ownerUsers={kyma=another}", "--set=policy.presets={kyma,flux}")
	require.NoError(t, err)
	assert.Equal(t, before, generation(), "the pods stay")
	release.arguments(release.pod()) // It updates the files, as the kubelet does.
	eventually(t, "the change is taken up", func() bool { return strings.Contains(log.Stderr.String(), `policies=["flux","kyma"]`) })

	write("token", "4")
	write("other", "1")
	log.expect(t, "unexpected-write field-not-allowed system:serviceaccount:mesh:bot/bot none | added .data.other")
}

func TestKubectlByHelmsUserStaysAFinding(t *testing.T) {
	log, namespace := serve(t, "--policy=helm", "--owner-user=helm=dev@example.com"), newNamespace(t, optIn)
	dir := t.TempDir()
	_, err := helm(t, cluster.Dev, "create", dir+"/app")
	require.NoError(t, err)
	run := func(args ...string) {
		_, err := helm(t, cluster.Dev, append(args, "-n", namespace)...)
		require.NoError(t, err)
	}
	run("install", "app", dir+"/app")
	run("upgrade", "app", dir+"/app", "--set=replicaCount=2,serviceAccount.create=false")
	log.expect(t)

	kubectl(t, cluster.Dev, "-n %s label deploy app team=a", namespace)
	kubectl(t, cluster.Dev, "-n %s scale deploy app --replicas=3", namespace)
	_, err = cluster.Dev.Client.CoreV1().Services(namespace).Patch(t.Context(), "app",
		"application/merge-patch+json", []byte(`{"metadata":{"labels":{"a":"b"}}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	log.expect(t, labelled, "unexpected-write unknown-user dev/ taken scale | modified .spec.replicas",
		unexpected+"e2e.test none | added .metadata.labels.a")
	run("uninstall", "app")
	log.expect(t)
}
