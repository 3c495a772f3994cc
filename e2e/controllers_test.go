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
	s.mustRun("fieldwatch revert -n NAMESPACE --additions --yes")
	eventually(t, "the controller has followed", func() bool {
		return s.kubectl("get deploy app -o jsonpath={.status.observedGeneration}") == "3"
	})
	assert.Contains(t, s.mustRun(undo), "Put back Deployment")
	assert.Equal(t, edited, s.podSpec())
	assert.Equal(t, []string{`leaves Deployment/app | leaves .env[name="DEBUG"] kubectl-set`}, s.preview().gists)
}

const shopDatabase = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 1
  podManagementPolicy: Parallel
  persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: "db:1"}]}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`

func TestTheControllerManagerDeletesNoClaimAfterARevertUnlessThatIsAccepted(t *testing.T) {
	startControllerManager(t, "false")
	s := newShop(t, "helm", shopDatabase)
	hasClaims := func(count int) func() bool {
		return func() bool { return len(strings.Fields(s.kubectl("get pvc -o name"))) == count }
	}
	s.kubectl("scale statefulset db --replicas=3")
	eventually(t, "each pod has a claim", hasClaims(3))

	skipped := s.shell(revertNow)
	assert.Equal(t, 1, skipped.ExitCode)
	assert.Contains(t, skipped.Stdout, "data-db-2")
	assert.Equal(t, "3", s.kubectl("get statefulset db -o jsonpath={.spec.replicas}"))

	s.mustRun(revertNow + " --accept statefulset/db")
	eventually(t, "the claims that the plan named are gone", hasClaims(1))
}

func TestTheControllerManagerErasesNoReleasedVolumeAfterARevertUnlessThatIsAccepted(t *testing.T) {
	startControllerManager(t, "false")
	name := uniqueName(t)
	s := newShop(t, "helm", "{apiVersion: v1, kind: PersistentVolume, metadata: {name: "+name+"}, spec: {"+
		"persistentVolumeReclaimPolicy: Delete, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, nfs: {server: localhost, path: /data}}}")
	isInPhase := func(phase string) func() bool {
		return func() bool { return s.kubectl("get pv "+name+" -o jsonpath={.status.phase}") == phase }
	}
	s.kubectl("patch pv " + name +
		` -p {"spec":{"persistentVolumeReclaimPolicy":"Retain","claimRef":{"namespace":"default","name":"gone","uid":"1"}}}`)
	eventually(t, "the volume is released", isInPhase("Released"))

	assert.Equal(t, 1, s.shell(revertNow).ExitCode)
	assert.Equal(t, "Retain", s.kubectl("get pv "+name+" -o jsonpath={.spec.persistentVolumeReclaimPolicy}"))

	s.mustRun(revertNow + " --accept persistentvolume/" + name)
	eventually(t, "the controller has tried to erase it, which it cannot do over NFS", isInPhase("Failed"))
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
