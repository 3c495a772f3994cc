package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

const container = `.spec.template.spec.containers[name="app"]`

func TestKubectlWrites(t *testing.T) {
	log := serve(t)
	kyma := func(namespace string, _ ...string) string {
		return managed("operator.kyma-project.io/v1alpha1", "Kyma", namespace, "spec: {channel: regular}")
	}
	type write struct{ command, want string }
	for name, story := range map[string]struct {
		object func(namespace string, labels ...string) string
		writes []write
		// reclaimed is what the owner's next apply takes back.
		reclaimed string
	}{
		"set image": {deployment, []write{
			{"set image deploy/app app=other", unexpected + "kubectl-set taken | modified " + container + ".image"},
		}, "modified " + container + ".image"},
		"add and remove": {deployment, []write{
			{"set env deploy/app DEBUG=1", unexpected + "kubectl-set none | added " + container + `.env[name="DEBUG"]`},
			{`patch deploy app --type=json -p [{"op":"remove","path":"/spec/template/spec/containers/0/resources/limits/memory"}]`,
				unexpected + "kubectl-patch taken | removed " + container + ".resources.limits.memory"},
			{`patch deploy app --type=json -p [{"op":"remove","path":"/spec/template/spec/containers/0/ports"}]`,
				unexpected + "kubectl-patch taken | removed " + container + `.ports[containerPort=80,protocol="TCP"]`},
		}, ""},
		"atomic list": {deployment, []write{
			{`patch deploy app --type=json -p [{"op":"replace","path":"/spec/template/spec/containers/0/args/1","value":"c"}]`,
				unexpected + "kubectl-patch taken | modified " + container + ".args"},
		}, "modified " + container + ".args"},
		// The API server records no holder for a count of 0, nor for scale writes after it, so there is nothing to reclaim.
		"scaled to zero": {deployment, []write{
			{"scale deploy app --replicas=0", "unexpected-write unknown-user dev/ taken scale | modified .spec.replicas"},
			{"scale deploy app --replicas=2", "unexpected-write unknown-user dev/ none scale | modified .spec.replicas"},
		}, ""},
		"subresources": {deployment, []write{
			{"scale deploy app --replicas=3", "unexpected-write unknown-user dev/ taken scale | modified .spec.replicas"},
			{"scale deploy app --replicas=3", ""},
			{
				`patch deploy app --subresource=status -p {"metadata":{"annotations":{"a":"b"}}}`,
				unexpected + "kubectl-patch none status | added .metadata.annotations.a",
			},
		}, "modified .spec.replicas"},
		"no effect": {configMap, []write{
			{`patch cm app --dry-run=server -p {"data":{"a":"9"}}`, ""},
			{`patch cm app -p {"data":{"a":"1"}}`, ""},
			{"create cm unmanaged --from-literal=a=1", ""},
		}, ""},
		"borrowed name": {configMap, []write{
			{
				`patch cm app --field-manager=lifecycle-manager -p {"data":{"a":"9"}}`,
				"unexpected-write wrong-user dev/lifecycle-manager taken | modified .data.a",
			},
		}, ""},
		"marker removed": {configMap, []write{
			{
				"label cm app operator.kyma-project.io/managed-by-",
				unexpected + "kubectl-label taken markerRemoved | removed .metadata.labels.operator.kyma-project.io/managed-by",
			},
		}, ""},
		"tracking reset": {configMap, []write{
			{`patch cm app --type=merge -p {"metadata":{"managedFields":[{}]}}`, unexpected + "kubectl-patch taken trackingReset"},
			{`patch cm app -p {"data":{"x":"1"}}`, unexpected + "kubectl-patch unknown | added .data.x"},
		}, ""},
		"entry renamed": {configMap, []write{
			{`patch cm app --type=json -p [{"op":"replace","path":"/metadata/managedFields/0/manager","value":"innocent"}]`,
				unexpected + "kubectl-patch taken | reassigned .data.a | reassigned .data.b | " +
					"reassigned .metadata.labels.operator.kyma-project.io/managed-by"},
		}, ""},
		"entry edited away": {configMap, []write{
			{`patch cm app --type=json -p [{"op":"remove","path":"/metadata/managedFields/0/fieldsV1/f:data/f:a"}]`,
				unexpected + "kubectl-patch taken trackingReset | reassigned .data.a"},
		}, ""},
		"custom kind": {widget, []write{
			{`patch widget app --type=merge -p {"spec":{"tags":["a","b"],"routes":[{"host":"a<b>","target":"y"},{"host":"c"}]}}`,
				unexpected + `kubectl-patch taken | modified .spec.routes[host="a<b>",port=80].target | ` +
					`added .spec.routes[host="c",port=80] | added .spec.tags[="b"]`},
			{"scale widget app --replicas=2", "unexpected-write unknown-user dev/ taken scale | modified .spec.size"},
			{
				`patch widgets.v1beta1.example.com app --type=merge -p {"spec":{"tags":["b"]}}`,
				unexpected + `kubectl-patch taken | removed .spec.tags[="a"]`,
			},
		}, `modified .spec.routes[host="a<b>",port=80].target | modified .spec.size`},
		"a Kyma's spec is the user's": {kyma, []write{
			{`patch kyma app --type=merge -p {"spec":{"modules":["api"]}}`, ""},
			{`patch kyma app --type=merge -p {"spec":{"channel":"fast"}}`, "contested dev/kubectl-patch taken | modified .spec.channel"},
			{"label kyma app a=b", "unexpected-write field-not-allowed dev/kubectl-label none | added .metadata.labels.a"},
		}, "modified .spec.channel"},
	} {
		t.Run(name, func(t *testing.T) {
			namespace := newNamespace(t, optIn)
			ownerApplies(t, story.object(namespace))
			log.expect(t)
			for _, write := range story.writes {
				kubectl(t, cluster.Dev, "-n %s %s", namespace, write.command)
				log.expect(t, ifAny("", write.want)...)
			}
			ownerApplies(t, story.object(namespace))
			log.expect(t, ifAny("reclaimed klm/"+testcluster.OwnerManager+" | ", story.reclaimed)...)
		})
	}
}

func ifAny(prefix, gist string) []string {
	if gist == "" {
		return nil
	}
	return []string{prefix + gist}
}

func TestAppliesAndReplacements(t *testing.T) {
	log, namespace := serve(t), newNamespace(t, optIn)
	ownerApplies(t, configMap(namespace)+deployment(namespace))

	require.NoError(t, cluster.Dev.Apply("gitops", manifest("v1", "ConfigMap", namespace, "app", nil, `data: {a: "1"}`)))
	log.expect(t, unexpected+"gitops shared | claimed .data.a")

	// The server fills in the new container's defaults.
	require.NoError(t, cluster.Dev.Apply("gitops",
		manifest("apps/v1", "Deployment", namespace, "app", nil, `spec: {template: {spec: {containers: [{name: side, image: x}]}}}`)))
	log.expect(t, unexpected+`gitops none | added .spec.template.spec.containers[name="side"]`)

	kubectlWith(t, cluster.Dev, configMap(namespace), "replace --force -f -")
	log.expect(t, "unexpected-write unknown-user dev/ taken Background DELETE", unexpected+"kubectl-replace none CREATE")

	require.NoError(t, cluster.Owner.Apply("lifecycle-manager", manifest("v1", "Namespace", "", namespace, []string{optIn, kymaMarker}, "")))
	kubectl(t, cluster.Dev, "label namespace %s team=a", namespace)
	record := log.expect(t, unexpected+"kubectl-label none | added .metadata.labels.team")[0]
	assert.Equal(t, []string{"Namespace", "", namespace}, []string{record.Kind, record.Namespace, record.Name})

	kubectl(t, cluster.Owner, "-n %s delete deploy app", namespace)
	log.expect(t)
}

// clientAs returns a client whose manager name comes from its User-Agent, as most Go programs' does.
func clientAs(t *testing.T, user *testcluster.User, program string) kubernetes.Interface {
	config := rest.CopyConfig(user.Config)
	config.UserAgent = program + "/v1.0.0"
	client, err := kubernetes.NewForConfig(config)
	require.NoError(t, err)
	return client
}

func updateConfigMap(t *testing.T, client kubernetes.Interface, namespace string, change func(*corev1.ConfigMap)) {
	object, err := client.CoreV1().ConfigMaps(namespace).Get(t.Context(), "app", metav1.GetOptions{})
	require.NoError(t, err)
	change(object)
	_, err = client.CoreV1().ConfigMaps(namespace).Update(t.Context(), object, metav1.UpdateOptions{})
	require.NoError(t, err)
}

func TestClientGoWrites(t *testing.T) {
	log, namespace, client := serve(t), newNamespace(t, optIn), clientAs(t, cluster.Dev, "tuner")
	ownerApplies(t, configMap(namespace))
	for i, overlap := range []string{"taken", "none", "none"} { // within a second, mostly
		updateConfigMap(t, client, namespace, func(c *corev1.ConfigMap) { c.Data["a"] = "v" + strconv.Itoa(i) })
		log.expect(t, unexpected+"tuner "+overlap+" | modified .data.a")
	}
	updateConfigMap(t, client, namespace, func(c *corev1.ConfigMap) { delete(c.Data, "b") })
	log.expect(t, "unexpected-write unknown-user dev/ taken | removed .data.b")

	controller, err := cluster.AddUser("system:serviceaccount:kube-system:root-ca-cert-publisher", "system:masters")
	require.NoError(t, err)
	ownerApplies(t, configMap(namespace))
	log.next(t)
	updateConfigMap(t, clientAs(t, controller, "kube-controller-manager"),
		namespace, func(c *corev1.ConfigMap) { c.Data["a"], c.Data["new"] = "9", "9" })
	log.expect(t, "contested system:serviceaccount:kube-system:root-ca-cert-publisher/kube-controller-manager taken | modified .data.a")

	require.NoError(t, client.CoreV1().ConfigMaps(namespace).DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	assert.Equal(t, "app", log.expect(t, "unexpected-write unknown-user dev/ taken DELETE")[0].Name)
}

func TestSecrets(t *testing.T) {
	log, namespace := serve(t, "--policy", policyFile(t, "kyma", "  logValues: true\n")), newNamespace(t, optIn)
	secret := func(password string) string {
		return managed("v1", "Secret", namespace, "stringData: {password: "+password+"}")
	}
	ownerApplies(t, secret("hunter1"))
	// An applier holds stringData, while the value changes in data.
	require.NoError(t, cluster.Dev.Apply("gitops", manifest("v1", "Secret", namespace, "app", nil, "stringData: {password: hunter2}")))
	log.expect(t, unexpected+"gitops taken | modified .data.password")
	ownerApplies(t, secret("hunter1"))
	log.expect(t, "reclaimed klm/"+testcluster.OwnerManager+" | modified .data.password")
	kubectlWith(t, cluster.Dev, secret("hunter3"), "apply -f -")
	log.expect(t, unexpected+"kubectl-client-side-apply taken | modified .data.password | "+
		"added .metadata.annotations.kubectl.kubernetes.io/last-applied-configuration")

	scan := fieldwatch(cluster.Admin, "", "scan", "-n", namespace, "-o", "json")
	assert.Contains(t, scan.Stdout, "last-applied-configuration")
	output := log.Stdout.String() + log.Stderr.String() + scan.Stdout + scan.Stderr
	assert.NotContains(t, output, "hunter")
	assert.NotContains(t, output, base64.StdEncoding.EncodeToString([]byte("hunter")))
}

func TestAMutatingWebhooksChangesAreNotTheWriters(t *testing.T) {
	log, namespace := serve(t), newNamespace(t, optIn)
	mutator := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		assert.NoError(t, json.UnmarshalRead(r.Body, &review))
		patch := `[{"op":"add","path":"/data/injected","value":"1"},` +
			`{"op":"add","path":"/data/a","value":"rewritten"},{"op":"remove","path":"/data/b"}]`
		review.Response = &admissionv1.AdmissionResponse{
			UID:       review.Request.UID,
			Allowed:   true,
			Patch:     []byte(patch),
			PatchType: new(admissionv1.PatchTypeJSONPatch),
		}
		review.Request = nil
		assert.NoError(t, json.MarshalWrite(w, &review))
	}))
	defer mutator.Close()
	ca, err := cert.EncodeCertificates(mutator.Certificate())
	require.NoError(t, err)
	webhooks := fmt.Sprintf(`webhooks:
- name: mutator.example.com
  clientConfig: {url: %q, caBundle: %s}
  admissionReviewVersions: [v1]
  sideEffects: None
  objectSelector: {matchLabels: {mutate: "yes"}}
  rules: [{operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}]`,
		mutator.URL, base64.StdEncoding.EncodeToString(ca))
	registration := manifest("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "", "mutator", nil, webhooks)
	require.NoError(t, cluster.Admin.Apply("test", registration))
	defer kubectl(t, cluster.Admin, "delete mutatingwebhookconfiguration mutator")

	ownerApplies(t, configMap(namespace))
	eventually(t, "the mutator is called", func() bool {
		return strings.Contains(kubectl(t, cluster.Dev,
			`-n %s patch cm app --dry-run=server -o yaml -p {"metadata":{"labels":{"mutate":"yes"}}}`, namespace), "rewritten")
	})
	updateConfigMap(t, clientAs(t, cluster.Dev, "tuner"), namespace, func(c *corev1.ConfigMap) { c.Labels["mutate"] = "yes" })
	log.expect(t, unexpected+"tuner none | added .metadata.labels.mutate")
}
