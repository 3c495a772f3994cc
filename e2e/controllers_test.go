//go:build controllers

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

func TestTheRealControllerManagerIsExpected(t *testing.T) {
	log := serve(t)
	for _, perController := range []string{"true", "false"} {
		t.Run("service account credentials "+perController, func(t *testing.T) {
			startControllerManager(t, perController)
			namespace, role := newNamespace(t, optIn, kymaMarker), uniqueName(t)
			log.next(t) // The administrator has just made a Namespace with the marker.
			const rbac = "rbac.authorization.k8s.io/v1"
			ownerApplies(t, manifest("v1", "Namespace", "", namespace, []string{kymaMarker}, "")+deployment(namespace)+
				managed("v1", "Service", namespace, "spec: {selector: {app: app}, ports: [{port: 80}]}")+
				managed("v1", "PersistentVolumeClaim", namespace, "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")+
				manifest(rbac, "ClusterRole", "", role, []string{kymaMarker},
					"aggregationRule: {clusterRoleSelectors: [{matchLabels: {part-of: "+role+"}}]}")+
				manifest(rbac, "ClusterRole", "", role+"-part", []string{"part-of=" + role},
					`rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]`))
			shows := func(what, command string, args ...any) {
				eventually(t, command+" shows "+what, func() bool { return strings.Contains(kubectl(t, cluster.Admin, command, args...), what) })
			}
			shows("pod/app-", "-n %s get pods -o name", namespace)
			shows("endpoints/app", "-n %s get endpoints -o name", namespace)
			shows("pods", "get clusterrole %s -o jsonpath={.rules}", role)
			ownerApplies(t, strings.Replace(deployment(namespace), "app:1", "app:2", 1))
			shows("app:2", "-n %s get pods -o jsonpath={..image}", namespace)

			_, totals := inventory(t, "", "-n", namespace)
			assert.Equal(t, totals.Managed, totals.Clean)
			kubectl(t, cluster.Owner, "-n %s delete service app", namespace)
			kubectl(t, cluster.Owner, "delete namespace %s --timeout=90s", namespace)

			for _, rec := range log.next(t) {
				assert.NotEqual(t, analysis.UnexpectedWrite, rec.Event, rec.Message)
			}
		})
	}
	assert.Greater(t, metric(t, log.Server, "fieldwatch_reviews_total"), 40.0, "the controllers' writes were reviewed")
}

func TestAnUndoBesideTheRealControllerManager(t *testing.T) {
	startControllerManager(t, "false")
	s := newShop(t, "helm3", shopDeployment)
	s.kubectl("set env deploy/app DEBUG=1")
	edited := s.podSpec()
	s.mustRun("fieldwatch revert -n NAMESPACE --yes")
	eventually(t, "the controller has followed", func() bool {
		return s.kubectl("get deploy app -o jsonpath={.status.observedGeneration}") == "3"
	})
	assert.Contains(t, s.mustRun(undo), "Put back Deployment")
	assert.Equal(t, edited, s.podSpec())
	assert.Equal(t, []string{`leaves Deployment/app | leaves .env[name="DEBUG"] kubectl-set`}, s.preview().gists)
}

func startControllerManager(t *testing.T, perController string) {
	// With credentials of their own, the controllers need no more than Kubernetes' roles.
	groups := map[string][]string{"false": {"system:masters"}}[perController]
	user, err := cluster.AddUser("system:kube-controller-manager", groups...)
	require.NoError(t, err)
	var output testcluster.Output
	command := testcluster.Command("", tool(t, "kube-controller-manager"), "--kubeconfig="+user.Kubeconfig,
		"--secure-port=0", "--leader-elect=false", "--use-service-account-credentials="+perController,
		"--kube-api-qps=500", "--kube-api-burst=500",
		"--controller-start-interval=0s", "--flex-volume-plugin-dir="+t.TempDir())
	command.Stderr = &output
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		assert.NoError(t, command.Process.Kill())
		_ = command.Wait()
		if t.Failed() {
			t.Log(output.String())
		}
	})
}
