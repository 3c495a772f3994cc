package e2e

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// These are the writes that leave the least trace in managedFields.

const reclaimed = "reclaimed klm/" + testcluster.OwnerManager

func TestAnApplierThatGivesUpAFieldChangesIt(t *testing.T) {
	log, namespace := serve(t), newNamespace(t, optIn)
	ownerApplies(t, deployment(namespace))
	apply := func(spec string) {
		require.NoError(t, cluster.Dev.Apply("gitops", manifest("apps/v1", "Deployment", namespace, "app", nil, spec)))
	}
	apply("spec: {replicas: 1}")
	apply("")
	log.expect(t, unexpected+"gitops shared | claimed .spec.replicas")
	apply("spec: {replicas: 10}")
	apply("")
	records := log.expect(t, unexpected+"gitops taken | modified .spec.replicas", unexpected+"gitops none | modified .spec.replicas")
	assert.True(t, records[1].Fields[0].Released)
}

func TestTheServersOwnNamesHideNobody(t *testing.T) {
	log := serve(t)
	for _, name := range []string{"before-first-apply", "ancient-changes"} {
		namespace := newNamespace(t, optIn)
		ownerApplies(t, configMap(namespace))
		for i, overlap := range []string{"taken", "none"} {
			updateConfigMap(t, clientAs(t, cluster.Dev, name), namespace, func(c *corev1.ConfigMap) { c.Data["a"] = "v" + strconv.Itoa(i) })
			log.expect(t, unexpected+name+" "+overlap+" | modified .data.a")
		}
	}
}

// addedKey returns a namespace whose ConfigMap has the owner's entry, and then kubectl-patch's for .data.x.
func addedKey(t *testing.T, log *log) string {
	namespace := newNamespace(t, optIn)
	ownerApplies(t, configMap(namespace))
	kubectl(t, cluster.Dev, `-n %s patch cm app -p {"data":{"x":"1"}}`, namespace)
	log.next(t)
	return namespace
}

const (
	dropEntry  = `{"op":"remove","path":"/metadata/managedFields/1"}`
	mergeEntry = dropEntry + `,{"op":"add","path":"/metadata/managedFields/0/fieldsV1/f:data/f:x","value":{}}`
	cutOwner   = `{"op":"remove","path":"/metadata/managedFields/0/fieldsV1/f:data/f:a"}`
)

func TestEditsOfManagedFields(t *testing.T) {
	log := serve(t, "--policy",
		writeFile(t, "team.yaml", teamPolicy("team", "allow: [{managers: [annotator], fields: [.metadata.annotations]}]")))
	const annotate = `,{"op":"add","path":"/metadata/annotations","value":{"note":"x"}}`
	for _, test := range []struct{ manager, patch, want string }{
		{"editor", cutOwner + annotate, unexpected + "editor taken trackingReset | reassigned .data.a | added .metadata.annotations.note"},
		{"annotator", cutOwner + annotate, "unexpected-write field-not-allowed dev/annotator taken trackingReset | reassigned .data.a"},
		{"editor", dropEntry, unexpected + "editor none | reassigned .data.x"},
		{"kubectl-patch", dropEntry, unexpected + "kubectl-patch none | reassigned .data.x"},
		{"editor", mergeEntry, unexpected + "editor none | reassigned .data.x"},
	} {
		kubectl(t, cluster.Dev, "-n %s patch cm app --type=json --field-manager=%s -p [%s]", addedKey(t, log), test.manager, test.patch)
		log.expect(t, test.want)
	}

	namespace := addedKey(t, log)
	kubectl(t, cluster.Owner, "-n %s patch cm app --type=json --field-manager=%s -p [%s]", namespace, testcluster.OwnerManager, mergeEntry)
	ownerApplies(t, configMap(namespace))
	log.expect(t, reclaimed+" | reassigned .data.x")
	kubectl(t, cluster.Owner, "-n %s patch cm app --type=json --field-manager=%s -p [%s]",
		addedKey(t, log), testcluster.OwnerManager, dropEntry)
	log.expect(t, "tracking-lost klm/"+testcluster.OwnerManager+" unknown | reassigned .data.x")
}

func TestAServicesAllocatedFieldsAreNoEdit(t *testing.T) {
	log, namespace := serve(t), newNamespace(t, optIn)
	ownerApplies(t, managed("v1", "Service", namespace, "spec: {type: NodePort, ports: [{port: 80, nodePort: 31234}]}"))
	kubectl(t, cluster.Dev, `-n %s patch service app --type=json -p `+
		`[{"op":"remove","path":"/spec/ports/0/nodePort"},{"op":"add","path":"/metadata/labels/team","value":"a"}]`, namespace)
	log.expect(t, unexpected+"kubectl-patch none | added .metadata.labels.team")
}

func TestAReclaimThroughAnotherAPIVersion(t *testing.T) {
	log, namespace := serve(t), newNamespace(t, optIn)
	autoscaler := managed("autoscaling/v2", "HorizontalPodAutoscaler", namespace, `spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}
  maxReplicas: 3
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]`)
	ownerApplies(t, autoscaler)
	_, err := cluster.Dev.Client.AutoscalingV1().HorizontalPodAutoscalers(namespace).
		Patch(t.Context(), "app", types.MergePatchType, []byte(`{"spec":{"targetCPUUtilizationPercentage":90}}`),
			metav1.PatchOptions{FieldManager: "kubectl-patch"})
	require.NoError(t, err)
	ownerApplies(t, autoscaler)
	const change = " | modified .spec.targetCPUUtilizationPercentage"
	field := log.expect(t, unexpected+"kubectl-patch unknown"+change, reclaimed+change)[1].Fields[0]
	assert.Equal(t, []string{"autoscaling/v1", "kubectl-patch"}, append([]string{field.APIVersion}, field.Others...))
}

func TestAnEntryFromTheFutureHidesNoWrite(t *testing.T) {
	log, client := serve(t), clientAs(t, cluster.Dev, "tuner")
	namespace := addedKey(t, log)
	updateConfigMap(t, client, namespace,
		func(c *corev1.ConfigMap) { c.ManagedFields[1].Time = new(metav1.NewTime(time.Now().Add(time.Hour))) })
	for i := range 3 {
		updateConfigMap(t, client, namespace, func(c *corev1.ConfigMap) { c.Data["a"] = "v" + strconv.Itoa(i) })
	}
	const change = " | modified .data.a"
	log.expect(t, unexpected+"tuner taken"+change, unexpected+"tuner none"+change, unexpected+"tuner none"+change)
}

func TestTheServerLosesTrackingOfAVersionThatHasGone(t *testing.T) {
	log := serve(t)
	for user, want := range map[*testcluster.User]string{
		cluster.Dev:   unexpected + "kubectl-label unknown trackingReset | added .metadata.labels.team",
		cluster.Owner: "tracking-lost klm/kubectl-label unknown trackingReset",
	} {
		namespace := newNamespace(t, optIn)
		group := namespace + ".example.com"
		define := func(versions ...string) {
			const anySchema = "{openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}"
			var served []string
			for _, version := range versions {
				served = append(served, fmt.Sprintf("{name: %s, served: true, storage: %t, schema: %s}", version, version == "v1", anySchema))
			}
			spec := fmt.Sprintf("spec: {group: %s, scope: Namespaced, names: {kind: Gadget, plural: gadgets}, versions: [%s]}",
				group, strings.Join(served, ","))
			definition := manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "gadgets."+group, nil, spec)
			require.NoError(t, cluster.Admin.Apply("test", definition))
			eventually(t, "the versions are served", func() bool {
				var found metav1.APIGroup
				result, _ := cluster.Admin.Kubectl("", "get", "--raw", "/apis/"+group)
				return json.Unmarshal([]byte(result.Stdout), &found) == nil && len(found.Versions) == len(versions)
			})
		}
		define("v1", "v1beta1")
		t.Cleanup(func() { kubectl(t, cluster.Admin, "delete crd gadgets.%s", group) })
		ownerApplies(t, managed(group+"/v1beta1", "Gadget", namespace, "spec: {size: 1}"))
		define("v1")
		kubectl(t, user, "-n %s label gadgets.v1.%s app team=a", namespace, group)
		rec := log.expect(t, want)[0]
		assert.Equal(t, "unknown", rec.ResetCause)
		assert.Contains(t, rec.Message, "the cause is unknown")
	}
}
