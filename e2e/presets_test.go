package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
	"github.com/fieldwatch/fieldwatch/policies"
)

// In these tests the owner's user plays each tool.

// helmModes are the flags for each way in which this Helm can write.
func helmModes(t *testing.T) map[string][]string {
	version, err := helm(t, cluster.Admin, "version", "--short")
	require.NoError(t, err)
	if strings.HasPrefix(version.Stdout, "v3") {
		return map[string][]string{"client-side": nil}
	}
	return map[string][]string{"server-side": {"--server-side=true"}, "client-side": {"--server-side=false"}}
}

func TestRealHelm(t *testing.T) {
	log := serve(t, "--policy=helm")
	for name, flags := range helmModes(t) {
		t.Run(name, func(t *testing.T) {
			namespace := newNamespace(t, optIn)
			run := func(command string) {
				_, err := helm(t, cluster.Owner, append(strings.Fields(command), "-n", namespace)...)
				require.NoError(t, err)
			}
			mode := " " + strings.Join(flags, " ")
			if name == "server-side" {
				mode += " --force-conflicts"
			}
			run("install shop testdata/shop --set edition=first" + mode)
			run("upgrade shop testdata/shop --set edition=second" + mode)
			run("rollback shop 1" + mode)
			log.expect(t)

			kubectl(t, cluster.Dev, `-n %s patch cm shop -p {"data":{"greeting":"hi"}}`, namespace)
			assert.Equal(t, "shop", log.expect(t, unexpected+"kubectl-patch taken | modified .data.greeting")[0].Component)
			run("upgrade shop testdata/shop --set edition=third" + mode)
			log.expect(t, "reclaimed klm/helm | modified .data.greeting")
			_, totals := inventory(t, "", "--policy=helm", "-n", namespace)
			assert.Equal(t, []int{2, 2}, []int{totals.Managed, totals.Clean})

			run("uninstall shop")
			log.expect(t)
		})
	}
}

const ignore = "resources.gardener.cloud/ignore"

// gardenletResumes removes the annotation as a Go client does, with no manager name.
func gardenletResumes(t *testing.T, namespace string) {
	config := rest.CopyConfig(cluster.Owner.Config)
	config.UserAgent = "gardenlet/v1"
	client, err := dynamic.NewForConfig(config)
	require.NoError(t, err)
	_, err = client.Resource(schema.GroupVersionResource{
		Group:    "resources.gardener.cloud",
		Version:  "v1alpha1",
		Resource: "managedresources",
	}).Namespace(namespace).
		Patch(t.Context(), "app", types.MergePatchType, []byte(`{"metadata":{"annotations":{"`+ignore+`":null}}}`), metav1.PatchOptions{})
	require.NoError(t, err)
}

func newManagedResource(t *testing.T, namespace string) {
	resource := manifest("resources.gardener.cloud/v1alpha1", "ManagedResource", namespace, "app", nil, "spec: {class: seed}")
	kubectlWith(t, cluster.Owner, resource, "create --field-manager=gardenlet -f -")
}

func TestAPauseThatTheOwnerLifts(t *testing.T) {
	log, namespace := serve(t, "--policy=gardener"), newNamespace(t, optIn)
	newManagedResource(t, namespace)
	pause := func() {
		kubectl(t, cluster.Dev, "-n %s annotate managedresource app %s=true", namespace, ignore)
		log.expect(t, unexpected+"kubectl-annotate none | added .metadata.annotations."+ignore, "paused dev/kubectl-annotate kubectl-annotate")
	}
	pause()
	scan := fieldwatch(cluster.Admin, "", "scan", "--policy=gardener", "-n", namespace, "-o", "json").Stdout
	assert.True(t, decode(t, scan)[0].Paused)
	assert.Contains(t, fieldwatch(cluster.Admin, scan, "report", "-").Stdout, "Still paused")

	gardenletResumes(t, namespace)
	log.expect(t, "reclaimed klm/ | removed .metadata.annotations."+ignore, "resumed klm/ kubectl-annotate other-manager")
	report := fieldwatch(cluster.Admin, scan+log.Stdout.String(), "report", "-").Stdout
	assert.Regexp(t, `(?s)paused(; by:| +) ?dev@example.com \(kubectl-annotate\).*resumed(; by:| +) ?`+testcluster.OwnerUser, report)
	assert.NotContains(t, report, "Still paused")

	pause()
	kubectl(t, cluster.Dev, "-n %s annotate managedresource app --overwrite %s=false", namespace, ignore)
	assert.Equal(t, "resumed dev/kubectl-annotate kubectl-annotate same-manager", gist(log.next(t)[1]))

	kubectlWith(t, cluster.Owner, configMap(namespace, "resources.gardener.cloud/managed-by=gardener"),
		"create --field-manager=gardener-resource-manager -f -")
	kubectl(t, cluster.Dev, "-n %s annotate cm app %s=true", namespace, ignore)
	assert.Len(t, log.next(t), 1, "on the live object the annotation pauses nothing")
}

func TestWhatMakesKUDOsUpdatesFail(t *testing.T) {
	log, namespace := serve(t, "--policy", policyFile(t, "kudo", "  logValues: true\n")), newNamespace(t, optIn)
	const lastApplied = "kudo.dev/last-applied-configuration"
	kudo := clientAs(t, cluster.Owner, "manager")
	_, err := kudo.CoreV1().ConfigMaps(namespace).Create(t.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name:        "app",
			Labels:      map[string]string{"heritage": "kudo", "kudo.dev/instance": "kafka"},
			Annotations: map[string]string{lastApplied: "hunter2"},
			OwnerReferences: []metav1.OwnerReference{
				{APIVersion: "kudo.dev/v1beta1", Kind: "Instance", Name: "kafka", UID: "1", Controller: new(true)},
			},
		},
		Data: map[string]string{"a": "1"},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	log.expect(t)

	kubectl(t, cluster.Dev, `-n %s patch cm app -p {"data":{"a":"2"}}`, namespace)
	assert.Equal(t, "kafka", log.expect(t, unexpected+"kubectl-patch taken | modified .data.a")[0].Component)
	updateConfigMap(t, kudo, namespace, func(c *corev1.ConfigMap) { c.Data["a"] = "1" })
	log.expect(t, "reclaimed klm/manager | modified .data.a")
	updateConfigMap(t, clientAs(t, cluster.Dev, "manager"), namespace, func(c *corev1.ConfigMap) { c.Data["a"] = "3" })
	log.expect(t, "unexpected-write wrong-user dev/manager taken | modified .data.a")

	kubectl(t, cluster.Dev, "-n %s annotate cm app %s-", namespace, lastApplied)
	log.expect(t, unexpected+"kubectl-annotate taken markerRemoved | removed .metadata.annotations."+lastApplied)
	assert.NotContains(t, log.Stdout.String(), "hunter2")

	kubectlWith(t, cluster.Dev, configMap(namespace, "heritage=kudo"), "replace --force --cascade=background -f -")
	log.expect(t, "unexpected-write unknown-user dev/ taken Background DELETE", unexpected+"kubectl-replace none CREATE")
	assert.Contains(t, fieldwatch(cluster.Admin, log.Stdout.String(), "report", "-").Stdout,
		"forced replacement (Background) by dev@example.com (kubectl-replace)")
}

func TestFluxAndArgoCDByTheirNames(t *testing.T) {
	log, namespace := serve(t, "--policy=helm", "--policy=flux", "--policy=argocd"), newNamespace(t, optIn)
	const byHelm = "app.kubernetes.io/managed-by=Helm"
	ofFlux := manifest("v1", "ConfigMap", namespace, "app", []string{byHelm, "helm.toolkit.fluxcd.io/name=db"},
		"  annotations: {meta.helm.sh/release-name: db}\ndata: {a: b}")
	require.NoError(t, cluster.Owner.Apply("helm-controller", ofFlux))
	kubectl(t, cluster.Dev, "-n %s label cm app team=a", namespace)
	assert.Equal(t, "flux", log.expect(t, labelled)[0].Policy)
	kubectl(t, cluster.Dev,
		"-n %s label cm app --field-manager=flux-client-side-apply helm.toolkit.fluxcd.io/driftDetection=disabled", namespace)
	log.expect(t, "paused dev/flux-client-side-apply flux-client-side-apply")

	ofArgo := manifest("v1", "ConfigMap", namespace, "shop", []string{byHelm},
		"  annotations: {argocd.argoproj.io/tracking-id: 'shop:/ConfigMap:ns/shop'}")
	require.NoError(t, cluster.Owner.Apply("argocd-controller", ofArgo))
	kubectl(t, cluster.Dev, "-n %s label cm shop team=a", namespace)
	record := log.expect(t, labelled)[0]
	assert.Equal(t, []string{"argocd", "shop"}, []string{record.Policy, record.Component})
}

// The API server's bootstrap bindings name each account that kube-controller-manager can write as.
func TestThePresetsKnowEveryControllersAccount(t *testing.T) {
	bindings, err := cluster.Admin.Client.RbacV1().ClusterRoleBindings().List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	preset, err := policies.Load("kyma")
	require.NoError(t, err)
	accounts := 0
	for _, binding := range bindings.Items {
		if strings.HasPrefix(binding.Name, "system:controller:") {
			accounts++
			writer := policies.Writer{Manager: "kube-controller-manager", User: "system:serviceaccount:kube-system:" + binding.Subjects[0].Name}
			assert.True(t, preset[0].Resolved().Spec.PermitOn(writer, "Pod", "", "").Covers(ownership.Path{".status", ".phase"}), writer.User)
		}
	}
	assert.Greater(t, accounts, 30)
}

func TestAutoJudgesEachObjectOnceAndOwnersUsersStayApart(t *testing.T) {
	log, namespace := serve(t, "--policy=auto", "--owner-user=helm="+testcluster.DevUser), newNamespace(t, optIn)
	_, err := helm(t, cluster.Dev, "install", "shop", "testdata/shop", "--set", "edition=first", "-n", namespace)
	require.NoError(t, err)
	ownerApplies(t, configMap(namespace, "app.kubernetes.io/managed-by=Helm"))
	kubectl(t, cluster.Dev, "-n %s label cm app shop team=a", namespace)
	both := log.expect(t, labelled, labelled)
	assert.Equal(t, []string{"kyma", "helm"}, []string{both[0].Policy, both[1].Policy})

	records, _ := inventory(t, "", "--policy=auto", "-n", namespace, "cm")
	var judged []string
	for _, r := range records {
		judged = append(judged, r.Name+" "+r.Policy)
	}
	assert.Equal(t, []string{"app kyma", "shop helm"}, judged)
	assert.Contains(t, fieldwatch(cluster.Admin, "", "scan", "-n", namespace).Stdout, "(policy helm)")
	assert.Contains(t, fieldwatch(cluster.Admin, "", "scan", "--policy=kyma", "-n", namespace).Stdout, "Passed over 2 objects of helm")
	assert.Equal(t, 2, fieldwatch(cluster.Admin, "", "scan", "--policy=kudo", "-n", namespace, "--exit-code").ExitCode)
	assert.Contains(t, fieldwatch(cluster.Admin, "", "scan", "--policy=kyma", "--owner-user=flux=x").Stderr, "no --policy is named flux")
	assert.Contains(t, fieldwatch(cluster.Admin, "", "scna").Stderr, "Did you mean this?\n  scan")
}
