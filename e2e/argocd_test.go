package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/policies"
)

const (
	trackingID   = `annotations: {argocd.argoproj.io/tracking-id: "NAMESPACE:apps/Deployment:NAMESPACE/app"}`
	argoApplies  = "apply --field-manager=argocd-controller -f -"
	argoReplaces = "replace --field-manager=argocd-application-controller -f -"
	inCluster    = "destination: {server: 'https://kubernetes.default.svc'}, "
	ignoresImage = "ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/template/spec/containers/0/image]}], "
	respects     = "syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}"
)

// application makes a child Application, which has the name of its namespace.
func (o *owned) application(spec string) {
	o.owner(fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application,
  metadata: {name: NAMESPACE, annotations: {argocd.argoproj.io/tracking-id: "root:argoproj.io/Application:NAMESPACE/NAMESPACE"}},
  spec: {%s}, status: {resources: [{group: apps, kind: Deployment, namespace: NAMESPACE, name: app}]}}`, spec), argoApplies)
}

func TestAnApplicationDecidesWhatBecomesOfAHotfix(t *testing.T) {
	const resets, unknown = "undoes Deployment/app | resets .image kubectl-set", "unknown Deployment/app | unknown .image kubectl-set"
	for name, story := range map[string]struct{ spec, want string }{
		"a sync applies what is merely ignored": {inCluster + ignoresImage, resets},
		"it is respected":                       {inCluster + ignoresImage + respects, "leaves Deployment/app | leaves .image kubectl-set"},
		"the rule is for another kind":          {inCluster + strings.Replace(ignoresImage, "Deployment", "StatefulSet", 1) + respects, resets},
		"the rule is in jq": {
			inCluster + "ignoreDifferences: [{group: '*', kind: '*', jqPathExpressions: ['.spec | values']}], " + respects,
			unknown,
		},
		"the rule names a manager": {
			inCluster + "ignoreDifferences: [{group: '*', kind: '*', managedFieldsManagers: [kubectl-set]}], " + respects,
			"leaves Deployment/app | leaves .image kubectl-set",
		},
		"it deploys to another cluster": {"destination: {name: far}, " + ignoresImage + respects, resets},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOwned(t, shopDeployment)
			o.application(story.spec)
			o.owner(o.marked(trackingID), argoApplies)
			o.kubectl("set image deploy/app app=hotfix")
			got := o.previewDesired()
			assert.Equal(t, []string{story.want}, got.gists)
			isUnread := strings.Contains(story.spec, "far")
			assert.Equal(t, isUnread, got.Objects[0].AssumesDefaults)
			assert.Equal(t, isUnread, strings.Contains(fmt.Sprint(got.Notes), "The Application of 1 object could not be read"))
		})
	}
}

func TestAPlanNeverHidesAHotfixThatArgoCDRespects(t *testing.T) {
	o := newOwned(t, shopDeployment)
	o.application(inCluster + ignoresImage + "syncPolicy: {syncOptions: [RespectIgnoreDifferences=true, ServerSideApply=true]}")
	o.owner(o.marked(trackingID), argoApplies+" --server-side")
	o.kubectl("set image deploy/app app=hotfix")
	assert.Equal(t, []string{"Deployment .image unknown leave"}, o.plan("--manager=kubectl-set"))
	assert.Equal(t, []string{"Deployment .image overrides leave"}, o.planDesired())
	assert.Equal(t, []string{"Deployment .image overrides restore"}, o.planDesired("--manager=kubectl-set"))
}

func TestArgoCDsReplaceRemovesEverything(t *testing.T) {
	log, o := serve(t, "--policy=argocd"), newOwned(t, shopDeployment)
	o.owner(o.marked(trackingID), "create --field-manager=argocd-application-controller -f -")
	controllers, err := cluster.AddUser("system:kube-controller-manager", "system:masters")
	require.NoError(t, err)
	setRevision := func() {
		kubectl(t, controllers,
			"-n %s annotate deploy app --field-manager=kube-controller-manager deployment.kubernetes.io/revision=1", o.namespace)
	}
	for range 2 {
		setRevision()
		o.owner(o.marked(trackingID), argoReplaces)
	}
	setRevision()
	log.expect(t)
	assert.Empty(t, o.previewDesired().gists)

	o.kubectl("label deploy app team=blue")
	gists, evidence := log.outlooks(t)
	assert.Equal(t, []string{"overrides .metadata.labels.team"}, gists)
	assert.Contains(t, evidence, "This assumes the owner's defaults, which the object's Application can change.")
	assert.Equal(t, []string{"undoes Deployment/app | removes .metadata.labels.team kubectl-label"}, o.previewDesired().gists)
	o.owner(o.marked(trackingID), argoReplaces)
	assert.NotContains(t, o.kubectl("get deploy app --show-labels"), "team")
}

func TestAPersonsKubectlApplyUnderArgoCD(t *testing.T) {
	log, o := serve(t, "--policy=argocd"), newOwned(t, shopDeployment)
	o.application(inCluster)
	o.owner(o.marked(trackingID), argoApplies)
	kubectlWith(t, cluster.Dev, shopDeployment+"        - {name: B, value: b}\n", "-n %s apply -f -", o.namespace)
	gists, _ := log.outlooks(t)
	assert.Contains(t, gists, `overrides .env[name="B"]`)

	records, _ := inventory(t, "", "--policy=argocd", "-n", o.namespace, "deploy")
	require.Len(t, records, 1, "it has lost its tracking-id, and is Argo CD's all the same")
	assert.Equal(t, analysis.Unexpected, records[0].Status)
	got := o.previewDesired()
	assert.Equal(t, o.namespace, got.Objects[0].Component)
	assert.Contains(t, got.gists[0], `removes .env[name="B"]`)
	for _, gist := range o.planDesired() {
		assert.True(t, strings.HasSuffix(gist, " leave"), gist)
	}
	o.owner(o.marked(trackingID), argoApplies)
	assert.Empty(t, o.previewDesired().gists)

	o.kubectl("annotate deploy app kubectl.kubernetes.io/last-applied-configuration-")
	assert.Contains(t, fieldwatch(cluster.Admin, "", "scan", "--policy=argocd", "-n", o.namespace).Stdout,
		"the owner's next apply prunes no field")
	assert.Contains(t, o.previewDesired().Objects[0].Reason, "removes no field that the manifest has dropped")
}

func TestARoleWithTwoOfArgoCDsEntriesIsAppliedServerSide(t *testing.T) {
	o := newOwned(t, "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: app}, "+
		"rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]}")
	o.owner(o.marked(trackingID), "create --field-manager=argocd-application-controller -f -")
	o.owner(o.marked(trackingID), argoApplies+" --server-side")
	o.kubectl("label role app team=blue")
	assert.Equal(t, policies.ServerSideForced, o.previewDesired().Objects[0].Method)
}

func TestRefreshAndSyncAreNoFindingsAndAnEditInTheUIIsOne(t *testing.T) {
	log, o := serve(t, "--policy=argocd"), newOwned(t, shopDeployment)
	o.application(inCluster)
	o.owner(o.marked(trackingID), argoApplies)
	server, err := cluster.AddUser("system:serviceaccount:argocd:argocd-server", "system:masters")
	require.NoError(t, err)
	patch := "patch application " + o.namespace + " --type=merge --field-manager=%s -p %s"
	for range 2 {
		kubectl(t, server, "-n "+o.namespace+" "+patch, "argocd-server",
			`{"metadata":{"annotations":{"argocd.argoproj.io/refresh":"normal"}},"operation":{"sync":{}},"status":{"operationState":null}}`)
		o.owner("", fmt.Sprintf(patch, "argocd-application-controller",
			`{"metadata":{"annotations":{"argocd.argoproj.io/refresh":null}},"operation":null,"status":{"operationState":{"phase":"Succeeded"}}}`))
	}
	log.expect(t)

	kubectl(t, server, "-n %s set image deploy/app app=hotfix --field-manager=argocd-server", o.namespace)
	kubectl(t, server, "-n "+o.namespace+" "+patch, "argocd-server", `{"spec":{"project":"other"}}`)
	records := log.next(t)
	require.Len(t, records, 2)
	assert.Contains(t, records[0].Message, "the person who asked for it is in Argo CD's own log")
	assert.Equal(t, analysis.FieldNotAllowed, records[1].Reason)
	_, evidence := log.outlooks(t)
	assert.Contains(t, evidence, "Argo CD's own log")
}

func TestAnApplicationsPauseIsLoggedReadAndProtected(t *testing.T) {
	log := serve(t, "--policy=argocd")
	for path, patch := range map[string]string{
		".metadata.annotations.argocd.argoproj.io/skip-reconcile": `{"metadata":{"annotations":{"argocd.argoproj.io/skip-reconcile":"True"}}}`,
		".spec.syncPolicy.automated.enabled":                      `{"spec":{"syncPolicy":{"automated":{"enabled":false}}}}`,
	} {
		o := newOwned(t, shopDeployment)
		o.application(inCluster + "syncPolicy: {automated: {selfHeal: true}}")
		o.owner(o.marked(trackingID), argoApplies)
		o.kubectl("patch application %s --type=merge -p %s", o.namespace, patch)
		log.expect(t, unexpected+"kubectl-patch none | added "+path, "paused dev/kubectl-patch kubectl-patch")
		o.kubectl("set image deploy/app app=hotfix")
		log.next(t)

		saved := o.kubectl("get application -o json --show-managed-fields")
		for stdin, source := range map[string]string{"": "application", saved: "--filename=-"} {
			records, _ := inventory(t, stdin, "--policy=argocd", "-n", o.namespace, source)
			assert.True(t, records[0].Paused, source)
		}
		plans, _ := planned(t, "", "-n", o.namespace)
		app, deployment := plans.Plans[0], plans.Plans[1]
		assert.Equal(t, []bool{false, true}, []bool{app.Paused, deployment.Paused}, "the parent goes on applying the Application")
		assert.True(t, app.Fields[0].Protected)
		assert.Empty(t, app.Patch)
	}
}
