package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

// The generator in rehearsals covers edits of every shape. These stories cover what happens to a release, and to its entries.

func TestAnApplyEntryThatHelmNoLongerUsesGetsNothing(t *testing.T) {
	s := newShop(t, "helm", shopDeployment, "--server-side=true")
	require.NoError(t, s.upgrade("--server-side=false"))
	pristine := s.podSpec()
	s.kubectl("set env deploy/app DEBUG=1")
	assert.Equal(t, []string{`Deployment .env[name="DEBUG"] adds remove`}, s.plan())
	s.revert()
	require.NoError(t, s.upgrade())
	assert.Equal(t, pristine, s.podSpec())
	s.requireClean()
}

func TestAFailedMoveToServerSideSetsTheMethod(t *testing.T) {
	s := newShop(t, "helm", shopSettings, "--server-side=false")
	s.kubectl(`patch cm settings -p {"data":{"level":"debug"}}`)
	assert.Equal(t, []string{"undoes ConfigMap/settings | resets .data.level kubectl-patch"}, s.preview().gists)
	conflict := []string{"fails ConfigMap/settings | conflicts .data.level kubectl-patch"}
	assert.Equal(t, conflict, s.preview("--method=server-side").gists)
	require.ErrorContains(t, s.upgrade("--server-side=true"), "conflict")

	assert.Equal(t, conflict, s.preview().gists)
	require.ErrorContains(t, s.upgrade(), "conflict")
	s.revert()
	require.NoError(t, s.upgrade())
	s.requireClean()
}

func TestAMoveToServerSideTakesHelmsOwnEntryAlong(t *testing.T) {
	s := newShop(t, "helm", shopDeployment, "--server-side=false")
	s.write(strings.Replace(shopDeployment, "app:1", "app:2", 1))
	assert.Equal(t, []string{"updates Deployment/app | updates .image helm"}, s.gate(cluster.Admin, "--method=server-side").gists)
	require.NoError(t, s.upgrade("--server-side=true"))
}

func TestAChartThatListsAVariableTwiceGetsAPlan(t *testing.T) {
	s := newShop(t, "helm3", shopDeployment+"        - {name: A, value: b}\n")
	s.requireClean()
	pristine := s.podSpec()
	s.kubectl(`patch deploy app --type=json -p [{"op":"add","path":"/spec/template/spec/containers/0/env/-","value":{"name":"DEBUG"}}]`)
	s.revert()
	require.NoError(t, s.upgrade())
	assert.Equal(t, pristine, s.podSpec())
	s.requireClean()
}

func TestAnAdoptedObjectRestartsNoPod(t *testing.T) {
	for _, mode := range []string{"--server-side=true", "--server-side=false"} {
		s := newShop(t, "helm", shopSettings, mode)
		kubectlWith(t, cluster.Dev, shopDeployment, "-n %s apply -f -", s.namespace)
		s.write(shopSettings + shopDeployment)
		assert.Equal(t, []string{"fails Deployment/app"}, s.gate(cluster.Admin).gists)
		require.ErrorContains(t, s.upgrade(mode), "cannot be imported")
		require.NoError(t, s.upgrade(mode, "--take-ownership"))

		pristine := s.podSpec()
		plans, _ := planned(t, "", "-n", s.namespace)
		require.Len(t, plans.Plans, 1)
		assert.False(t, plans.Plans[0].RestartsPods, mode)
		// The count is kubectl's default, which only its name gives up.
		s.revert("--manager=kubectl-client-side-apply")
		require.NoError(t, s.upgrade())
		assert.Equal(t, pristine, s.podSpec())
		s.requireClean()
	}
}

func TestAnObjectThatARestoreMadeAnewIsMended(t *testing.T) {
	s := newShop(t, "helm", shopDeployment, "--server-side=true")
	backup := s.kubectl("get deploy app -o yaml")
	s.kubectl("delete deploy app")
	kubectlWith(t, cluster.Dev, backup, "create --field-manager=restorer -f -")
	s.write(strings.Replace(shopDeployment, "app:1", "app:2", 1))
	assert.Equal(t, []string{"fails Deployment/app | conflicts .image restorer"}, s.gate(cluster.Admin).gists)
	s.revert()
	require.NoError(t, s.upgrade())
}

func TestAConflictWithAnAllowedWriterIsForetold(t *testing.T) {
	name := uniqueName(t)
	role := "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s}, %s}"
	s := newShop(t, "helm",
		fmt.Sprintf(role, name, "aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}, rules: []"), "--server-side=true")
	require.NoError(t, cluster.Admin.Apply("clusterrole-aggregation-controller",
		fmt.Sprintf(role, name, "rules: [{apiGroups: [a], resources: [b], verbs: [get]}]")))
	plans, gists := planned(t, "", "-n", s.namespace)
	assert.Equal(t, []string{"ClusterRole .rules overrides leave"}, gists)
	assert.Equal(t, preview.Fails, plans.Plans[0].AfterPatch)
	assert.Contains(t, fieldwatch(cluster.Admin, "", "plan", "-n", s.namespace).Stdout, "fails for 1 object all the same")
	require.ErrorContains(t, s.upgrade(), "conflict")
}

func TestAScriptLeavesWhatIsProtected(t *testing.T) {
	name := uniqueName(t)
	// No object has this label, so the API server never calls the webhook.
	s := newShop(t, "helm3", shopDeployment+`---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: `+name+`}
webhooks:
- {name: a.example.com, clientConfig: {url: "https://127.0.0.1:1"}, sideEffects: None, admissionReviewVersions: [v1],
   objectSelector: {matchLabels: {never: set}}}
`)
	defer kubectl(t, cluster.Admin, "delete validatingwebhookconfiguration %s", name)
	s.kubectl(`patch validatingwebhookconfiguration %s --field-manager=injector `+
		`-p {"webhooks":[{"name":"a.example.com","clientConfig":{"caBundle":"Y2E="}}]}`, name)
	s.kubectl("scale deploy app --replicas=4")
	s.kubectl("annotate deploy app helm.sh/resource-policy=keep")
	assert.ElementsMatch(t, []string{
		`ValidatingWebhookConfiguration .webhooks[name="a.example.com"].clientConfig.caBundle adds leave`,
		"Deployment .spec.replicas adds leave", "Deployment .metadata.annotations.helm.sh/resource-policy adds leave",
	}, s.plan())

	s.revert("--manager=kubectl")
	assert.Equal(t, "1", s.kubectl("get deploy app -o jsonpath={.spec.replicas}"))
	assert.Empty(t, s.plan("--manager=kubectl"), "the same patch is not offered again")
}

func TestARenamedOwnerGetsNoAddition(t *testing.T) {
	namespace := newNamespace(t)
	policy := writeFile(t, "policy.yaml",
		"{apiVersion: fieldwatch.dev/v1alpha1, kind: FieldPolicy, metadata: {name: own}, spec: {extends: kyma, owner: {managers: [renamed]}}}")
	ownerApplies(t, strings.Replace(deployment(namespace), "replicas: 1", "replicas: 1\n  minReadySeconds: 5", 1))
	require.NoError(t, cluster.Owner.Apply("renamed", deployment(namespace)))
	kubectl(t, cluster.Dev, "-n %s set env deploy/app DEBUG=1", namespace)
	result, _ := runScript(t, scriptFor(t, deployment(namespace), "--policy", policy, "--desired", "-"))
	require.Zero(t, result.ExitCode, result.Stderr)
	require.NoError(t, cluster.Owner.Apply("renamed", deployment(namespace)))
	assert.NotContains(t, kubectl(t, cluster.Admin, "-n %s get deploy app -o yaml", namespace), "DEBUG")
}

// Without the script, Helm's patch brings the container back with a variable OLD that has nothing but a name.
func TestARenamedContainerWhoseVariableTheChartDropsGetsAPlan(t *testing.T) {
	const sidecar = "      - {name: side, image: side, env: [{name: KEPT, value: a}, {name: OLD, value: a}]}\n"
	next := shopDeployment + strings.Replace(sidecar, ", {name: OLD, value: a}", "", 1)
	s := newShop(t, "helm3", shopDeployment+sidecar)
	s.kubectl(`patch deploy app --type=json -p [{"op":"replace","path":"/spec/template/spec/containers/1/name","value":"renamed"}]`)
	s.write(next)

	s.revert("--component=shop", "--desired="+writeFile(t, "next.yaml", s.template()))
	require.NoError(t, s.upgrade())
	assert.Equal(t, newShop(t, "helm3", next).podSpec(), s.podSpec())
	s.requireClean()
}

// An applier holds only the name that it sent. The API server copies the value to the other name, and back if only one is removed.
func TestAnAppliedServiceAccountGoesUnderBothOfItsNames(t *testing.T) {
	for _, mode := range []string{"--server-side=true", "--server-side=false"} {
		for _, name := range []string{"serviceAccountName", "serviceAccount"} {
			s := newShop(t, "helm", shopDeployment, mode)
			pristine := s.podSpec()
			edit := manifest("apps/v1", "Deployment", s.namespace, "app", nil, "spec: {template: {spec: {"+name+": admin}}}")
			require.NoError(t, cluster.Dev.Apply("ci", edit))
			s.revert()
			require.NoError(t, s.upgrade(mode))
			assert.Equal(t, pristine, s.podSpec(), "%s %s", mode, name)
			s.requireClean()
		}
	}
}

// Only its defaults make the claim templates differ from the chart's, and a refused dry run does not show the defaults.
func TestASharedListIsHandedOverThoughTheApplyIsRefused(t *testing.T) {
	database := strings.Replace(shopDeployment, "Deployment", "StatefulSet", 1) +
		"  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]\n"
	s := newShop(t, "helm3", database)
	s.kubectl(`patch sts app --type=json -p [{"op":"replace","path":"/spec/template/spec/containers/0/env/0",` +
		`"value":{"name":"A","valueFrom":{"fieldRef":{"fieldPath":"metadata.name"}}}}]`)
	kubectlWith(t, cluster.Dev, s.kubectl("get sts app -o yaml"), "apply --server-side --field-manager=ci -f -")
	assert.Contains(t, s.plan(), "StatefulSet .spec.volumeClaimTemplates shared hand-over")
	s.revert("--manager=ci", "--manager=kubectl-patch")
	require.NoError(t, s.upgrade())
	s.requireClean()
}

// Helm tells ports apart by number alone. It would put the protocol right, but not once the patch has restored the chart's port beside it.
func TestAFieldIsLeftToTheOwnerOnlyIfItsApplyMendsItAfterThePatch(t *testing.T) {
	s := newShop(t, "helm3", shopDeployment+"        ports: [{containerPort: 53, protocol: UDP}]\n")
	pristine := s.podSpec()
	s.kubectl(`patch deploy app --type=json -p [{"op":"replace","path":"/spec/template/spec/containers/0/ports",` +
		`"value":[{"containerPort":53,"protocol":"SCTP"},{"containerPort":55,"protocol":"UDP"}]}]`)
	s.revert()
	require.NoError(t, s.upgrade())
	assert.Equal(t, pristine, s.podSpec())
	s.requireClean()
}
