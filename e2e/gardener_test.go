package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	origin          = "resources.gardener.cloud/origin: NAMESPACE/app"
	described       = origin + ", resources.gardener.cloud/description: DO NOT EDIT"
	gardenerCreates = "create --field-manager=gardener-resource-manager -f -"
)

func TestWhatGardenerKeeps(t *testing.T) {
	const preserving = "resources.gardener.cloud/preserve-replicas: 'true', resources.gardener.cloud/preserve-resources: 'true'"
	for name, story := range map[string]struct{ manifest, annotations, edit, outlook, effect string }{
		"a restart":           {shopDeployment, "", "rollout restart deploy/app", "resolved", ""},
		"a count it sends":    {withReplicas, "", "scale deploy/app --replicas=4", "unknown", "resets"},
		"a count it omits":    {shopDeployment, "", "scale deploy/app --replicas=4", "unknown", "leaves"},
		"a preserved count":   {withReplicas, preserving, "scale deploy/app --replicas=4", "stays", "leaves"},
		"resources":           {shopDeployment, "", "set resources deploy/app --requests=cpu=1", "overrides", "removes"},
		"preserved resources": {shopDeployment, preserving, "set resources deploy/app --requests=cpu=1", "restarts-pods", "leaves"},
		"an owner reference": {
			shopDeployment, "",
			`patch deploy/app -p {"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"Pod","name":"p","uid":"1"}]}}`,
			"overrides", "removes",
		},
		"a pull secret": {
			"{apiVersion: v1, kind: ServiceAccount, metadata: {name: app}}",
			"",
			`patch sa/app -p {"imagePullSecrets":[{"name":"a"}]}`,
			"stays",
			"leaves",
		},
	} {
		t.Run(name, func(t *testing.T) {
			log, o := serve(t, "--policy=gardener"), newOwned(t, story.manifest)
			o.owner(o.marked("annotations: {"+described+", "+story.annotations+"}"), gardenerCreates)
			o.desired = o.marked("annotations: {" + story.annotations + "}")
			o.kubectl("%s", story.edit)
			gists, _ := log.outlooks(t)
			require.Len(t, gists, 1)
			assert.Equal(t, story.outlook, strings.Fields(gists[0])[0])
			var effects []string
			for _, object := range o.previewDesired().Objects {
				for _, field := range object.Fields {
					effects = append(effects, string(field.Effect))
				}
			}
			assert.Equal(t, story.effect, strings.Join(effects, " "))
			assert.Regexp(t, " leave$", o.planDesired()[0])
		})
	}
}

func TestAHealthyAutoscalerUnderGardenerIsNoFinding(t *testing.T) {
	log, o := serve(t, "--policy=gardener"), newOwned(t, withReplicas)
	o.owner(o.marked("annotations: {"+described+"}"), gardenerCreates)
	o.kubectl("autoscale deploy app --min=3 --max=5")
	autoscaler, err := cluster.AddUser("system:serviceaccount:kube-system:horizontal-pod-autoscaler", "system:masters")
	require.NoError(t, err)
	kubectl(t, autoscaler,
		`-n %s patch deploy app --subresource=scale --field-manager=kube-controller-manager --type=merge -p {"spec":{"replicas":3}}`, o.namespace)
	log.expect(t)
	assert.Empty(t, o.previewDesired().gists)
	o.kubectl("delete hpa app")
	assert.Equal(t, []string{"undoes Deployment/app | resets .spec.replicas kube-controller-manager"}, o.previewDesired().gists)
}

func TestGardenersIgnoreCountsOnlyInTheManifest(t *testing.T) {
	const settings, ignored = "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {a: '1'}}", ignore + ": 'true'"
	const leaves = "leaves ConfigMap/app | leaves .data.a kubectl-patch"
	for name, story := range map[string]struct{ live, sent, want, outlook string }{
		"it was created so":        {ignored, ignored, leaves, ""},
		"it was added later":       {origin, ignored, leaves, "unknown .data.a"},
		"only the live one has it": {described + ", " + ignored, "", "undoes ConfigMap/app | resets .data.a kubectl-patch", "overrides .data.a"},
	} {
		t.Run(name, func(t *testing.T) {
			log, o := serve(t, "--policy=gardener"), newOwned(t, settings)
			o.owner(o.marked("annotations: {"+story.live+"}"), gardenerCreates)
			o.desired = o.marked("annotations: {" + story.sent + "}")
			o.kubectl(`patch cm app -p {"data":{"a":"2"}}`)
			assert.Equal(t, []string{story.want}, o.previewDesired().gists)
			assert.Equal(t, []string{"ConfigMap .data.a overrides leave"}, o.planDesired())
			gists, _ := log.outlooks(t)
			assert.Equal(t, story.outlook, strings.Join(gists, ""))
		})
	}
}

func TestAManagedResourceGivesItsPauseAndItsLabels(t *testing.T) {
	o := newOwned(t, shopDeployment)
	o.owner(fmt.Sprintf(`{apiVersion: resources.gardener.cloud/v1alpha1, kind: ManagedResource,
  metadata: {name: app, annotations: {%s: "1"}}, spec: {injectLabels: {tier: system}}}`, ignore), "create -f -")
	o.owner(strings.Replace(o.marked("annotations: {"+described+"}"), "{labels: {app: app", "{labels: {tier: system, app: app", 1),
		gardenerCreates)
	got := o.previewDesired()
	assert.Empty(t, got.gists)
	assert.Equal(t, 1, got.Components[0].Paused)
}
