package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

const labelled = unexpected + "kubectl-label none | added .metadata.labels.team"

func TestOptIn(t *testing.T) {
	release := install(t, "--set=webhook.scalableResources={widgets.example.com}")
	release.issue()
	log := release.start()
	on := []string{optIn}
	once := func(optedIn bool, gist string) []string { return map[bool][]string{true: {gist}}[optedIn] }

	for _, labels := range []struct{ namespace, object []string }{{nil, nil}, {on, nil}, {nil, on}, {on, on}} {
		t.Run(fmt.Sprintf("namespace %v, object %v", labels.namespace, labels.object), func(t *testing.T) {
			namespace, optedIn := newNamespace(t, labels.namespace...), len(labels.namespace)+len(labels.object) > 0
			ownerApplies(t, deployment(namespace, labels.object...)+widget(namespace, labels.object...))
			for _, write := range [][2]string{
				{"label deploy app team=a", labelled},
				{"scale deploy app --replicas=3", "unexpected-write unknown-user dev/ taken scale | modified .spec.replicas"},
				{"scale widget app --replicas=3", "unexpected-write unknown-user dev/ taken scale | modified .spec.size"},
				{
					`patch widget app --subresource=status --type=merge -p {"status":{"size":1}}`,
					unexpected + "kubectl-patch none status | added .status.size",
				},
				{"delete widget app", "unexpected-write unknown-user dev/ taken Background DELETE"},
			} {
				kubectl(t, cluster.Dev, "-n %s %s", namespace, write[0])
				for _, record := range log.expect(t, once(optedIn, write[1])...) {
					assert.Contains(t, []string{"apps/v1 Deployment", "example.com/v1 Widget"}, record.APIVersion+" "+record.Kind)
				}
			}
		})
	}
	for _, kind := range [][2]string{{"v1", "Namespace"}, {"rbac.authorization.k8s.io/v1", "ClusterRole"}} {
		for _, labels := range [][]string{nil, on} {
			t.Run(fmt.Sprint(kind[1], labels), func(t *testing.T) {
				name := uniqueName(t)
				ownerApplies(t, manifest(kind[0], kind[1], "", name, append(labels, kymaMarker), ""))
				kubectl(t, cluster.Dev, "label %s %s team=a", kind[1], name)
				log.expect(t, once(labels != nil, labelled)...)
				kubectl(t, cluster.Dev, "label %s %s fieldwatch.dev/audit-", kind[1], name)
				if labels == nil {
					log.expect(t)
					return
				}
				log.expect(t, unexpected+"kubectl-label taken | removed .metadata.labels.fieldwatch.dev/audit", "opted-out dev/kubectl-label")
			})
		}
	}
	t.Run("opting a namespace out", func(t *testing.T) {
		kubectl(t, cluster.Dev, "label namespace %s fieldwatch.dev/audit-", newNamespace(t, optIn))
		assert.Equal(t, analysis.AlertOptedOut, log.expect(t, "opted-out dev/kubectl-label")[0].Alert)
	})
	t.Run("opting an object in", func(t *testing.T) {
		namespace := newNamespace(t)
		ownerApplies(t, configMap(namespace))
		kubectl(t, cluster.Dev, "-n %s label cm app %s", namespace, optIn)
		log.expect(t)
		assert.Zero(t, fieldwatch(cluster.Admin, "", "scan", "cm/app", "-n", namespace, "--exit-code").ExitCode)
	})
	t.Run("in fieldwatch's own namespace", func(t *testing.T) {
		ownerApplies(t, configMap(release.namespace, "app.kubernetes.io/name=fieldwatch"))
		kubectl(t, cluster.Dev, "-n %s label cm app team=a", release.namespace)
		log.expect(t, labelled)
		before := metric(t, log.Server, "fieldwatch_reviews_total")
		kubectl(t, cluster.Dev, "-n %s label cm fieldwatch team=a", release.namespace)
		kubectl(t, cluster.Dev, "-n %s scale deploy fieldwatch --replicas=3", release.namespace)
		kubectl(t, cluster.Dev, "-n %s label secret sh.helm.release.v1.fieldwatch.v1 team=a", release.namespace)
		kubectl(t, cluster.Admin, "label clusterrole fieldwatch %s", optIn)
		assert.Equal(t, before, metric(t, log.Server, "fieldwatch_reviews_total"))
	})
	t.Run("never seen", func(t *testing.T) {
		namespace := newNamespace(t, optIn)
		before := metric(t, log.Server, "fieldwatch_reviews_total")
		objects := configMap("kube-system", optIn) + configMap("kube-node-lease", optIn) +
			managed("coordination.k8s.io/v1", "Lease", namespace, "", optIn) + managed("v1", "Node", "", "", optIn) +
			managed("v1", "Event", namespace, "involvedObject: {namespace: "+namespace+"}", optIn)
		kubectlWith(t, cluster.Dev, objects, "create -f -")
		kubectlWith(t, cluster.Dev, objects, "delete -f -")
		kubectl(t, cluster.Dev, "auth can-i get pods")
		assert.Equal(t, before, metric(t, log.Server, "fieldwatch_reviews_total"))
	})
	assert.NotContains(t, log.Stderr.String(), "Could not judge")
}

func TestOtherSelectors(t *testing.T) {
	release := install(t, "--set=optIn.objectSelector="+kymaMarker,
		"--set-literal=optIn.namespaceSelector=fieldwatch.dev/audit in (enabled, yes),!quiet")
	release.issue()
	log := release.start()
	for _, labels := range [][]string{nil, {optIn}, {optIn, "quiet=yes"}, {"quiet=yes"}} {
		namespace := newNamespace(t, labels...)
		ownerApplies(t, deployment(namespace)+manifest("v1", "ConfigMap", namespace, "app", nil, "data: {a: b}"))
		kubectl(t, cluster.Dev, "-n %s label deploy app team=a", namespace)
		kubectl(t, cluster.Dev, "-n %s scale deploy app --replicas=2", namespace)
		assert.Len(t, log.next(t), 2, labels)
		before := metric(t, log.Server, "fieldwatch_reviews_total")
		kubectl(t, cluster.Dev, "-n %s label cm app team=a", namespace)
		assert.Equal(t, slices.Equal(labels, []string{optIn}), metric(t, log.Server, "fieldwatch_reviews_total") > before, labels)
	}
	for _, edit := range []string{"fieldwatch.dev/audit-", "fieldwatch.dev/audit=no", "quiet=yes"} {
		for _, labels := range [][]string{{optIn}, {optIn, kymaMarker}} {
			namespace := newNamespace(t, labels...)
			log.next(t)
			kubectl(t, cluster.Dev, "label namespace %s --overwrite %s", namespace, edit)
			optOuts := slices.DeleteFunc(log.next(t), func(r record.Record) bool { return r.Alert != analysis.AlertOptedOut })
			assert.Len(t, optOuts, 1, "%s on %s", edit, labels)
		}
	}
}

func TestWritesSucceedWhateverHappensToTheWebhook(t *testing.T) {
	release, namespace := install(t), newNamespace(t, optIn)
	for _, webhook := range release.registration().Webhooks {
		assert.Equal(t, admissionv1.Ignore, *webhook.FailurePolicy)
		assert.LessOrEqual(t, *webhook.TimeoutSeconds, int32(3))
	}
	ownerApplies(t, widget(namespace)) // There is no certificate yet, and no process.
	release.issue()
	log := release.start()

	elsewhere := newNamespace(t)
	ownerApplies(t, widget(elsewhere))
	kubectl(t, cluster.Dev, "-n %s scale widget app --replicas=2", elsewhere) // It is not even sent.
	kubectl(t, cluster.Dev, "-n %s scale widget app --replicas=2", namespace) // It may not read Widgets.
	assert.EqualValues(t, 1, metric(t, log.Server, `fieldwatch_errors_total{cause="parent-lookup"}`))

	require.NoError(t, log.Signal(syscall.SIGSTOP))
	kubectl(t, cluster.Dev, "-n %s label widget app hung=yes", namespace)
	require.NoError(t, log.Signal(syscall.SIGKILL))
	require.ErrorContains(t, log.Wait(), "killed")
	kubectl(t, cluster.Dev, "-n %s label widget app killed=yes", namespace)
	const columns = "{.spec.size},{.metadata.labels.hung},{.metadata.labels.killed}"
	assert.Equal(t, "2,yes,yes", kubectl(t, cluster.Dev, "-n %s get widget app -o jsonpath=%s", namespace, columns))
}

func TestTheScanJobReadsOnlyWhatIsOptedIn(t *testing.T) {
	const hostile = "$(HOME): \"x\"\n- y"
	release := install(t, "--set=scan.enabled=true,networkPolicy.enabled=true", "--set-literal=clusterName="+hostile,
		`--set-json=policy.custom={"team":{"managed":{"labels":["job-test"]},"owner":{"managers":["a: b"]}}}`)
	in, out := newNamespace(t, optIn), newNamespace(t)
	const marker = "job-test=1"
	ownerApplies(t, configMap(in, marker)+configMap(out, marker)+widget(out, marker, optIn)+configMap("kube-node-lease", marker, optIn))
	defer kubectl(t, cluster.Admin, "-n kube-node-lease delete configmap app")

	job, err := cluster.Admin.Client.BatchV1().CronJobs(release.namespace).Get(t.Context(), "fieldwatch-scan", metav1.GetOptions{})
	require.NoError(t, err)
	result := fieldwatch(&testcluster.User{}, "", release.arguments(job.Spec.JobTemplate.Spec.Template.Spec)...)
	require.Zero(t, result.ExitCode, result.Stderr)
	var found []string
	for _, record := range decode(t, result.Stdout) {
		assert.Equal(t, hostile, record.Cluster)
		if record.Policy == "team" {
			found = append(found, record.Kind+" "+record.Namespace)
		}
	}
	assert.Equal(t, []string{"ConfigMap " + in, "Widget " + out}, found)
	assert.False(t, can(release, "fieldwatch-scan", "patch configmaps"))
}

func can(r *release, account, action string) bool {
	_, err := cluster.Admin.Kubectl("",
		strings.Fields(fmt.Sprintf("auth can-i -n %[1]s --as system:serviceaccount:%[1]s:%s %s", r.namespace, account, action))...)
	return err == nil
}

func TestBadValuesAreRefused(t *testing.T) {
	for value, cause := range map[string]string{
		"webhook.timeoutSeconds=4":      "timeoutSeconds",
		"webhook.failurePolicy=Fail":    "failurePolicy",
		"optIn.objectSelector=a b":      "objectSelector",
		"policy.presets={kymo}":         "presets",
		"resources.limits.memory=1G":    "memory",
		"certificates.mode=existing":    "needs certificates.",
		"certificates.issuerRef.kind=X": "name",
	} {
		_, err := helm(t, cluster.Admin, "template", chart, withKey, "--set", value)
		require.Error(t, err)
		assert.Contains(t, strings.SplitN(err.Error(), "Error:", 2)[1], cause)
	}
}

func TestOptionalObjectsRender(t *testing.T) {
	result, err := helm(t, cluster.Admin, "template", chart, withKey,
		"--set=serviceMonitor.enabled=true,serviceMonitor.labels.release=prom,certificates.issuerRef.name=corp")
	require.NoError(t, err)
	assert.Contains(t, result.Stdout, "kind: ServiceMonitor")
	assert.Contains(t, result.Stdout, "release: prom")
	assert.Contains(t, result.Stdout, `issuerRef: {"name":"corp"}`)
	assert.NotContains(t, result.Stdout, "kind: Issuer")
}

func TestThePlainFileInstallsOnlyWithAKey(t *testing.T) {
	const placeholder = "REPLACE-WITH-A-KEY"
	file, err := os.ReadFile(testcluster.Root("manifests", "install.yaml"))
	require.NoError(t, err)
	_, err = cluster.Admin.Kubectl(string(file), "apply", "--server-side", "--force-conflicts", "-f", "-")
	require.ErrorContains(t, err, placeholder)

	dir := t.TempDir()
	require.NoError(t, newCertificate(t, "localhost").WriteTo(dir))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "key"), []byte(placeholder), 0o600))
	refused := fieldwatch(cluster.Admin, "", "serve", "--cert-dir", dir, "--path-key-file", filepath.Join(dir, "key"))
	assert.Contains(t, refused.Stderr, "openssl rand")

	filledIn := strings.ReplaceAll(string(file), placeholder, pathKey)
	result := kubectlWith(t, cluster.Admin, filledIn, "apply --server-side --force-conflicts -f -")
	defer kubectl(t, cluster.Admin, "delete validatingwebhookconfiguration,clusterrole,clusterrolebinding fieldwatch")
	assert.Empty(t, result.Stderr)
	assert.Equal(t, pathKey, kubectl(t, cluster.Admin, "-n fieldwatch get secret fieldwatch-path -o go-template={{.data.key|base64decode}}"))
}

func TestAReplicaKnowsTheOwnerThatAnotherHasSeen(t *testing.T) {
	release, namespace := install(t, "--set-json=policy.ownerUsers=[]"), newNamespace(t, optIn)
	release.issue()
	first := release.start()
	ownerApplies(t, configMap(namespace)+widget(namespace))
	require.NoError(t, testcluster.Poll(func() (bool, error) {
		stored := kubectl(t, cluster.Admin, "-n %s get cm fieldwatch-owner-users -o yaml", release.namespace)
		return strings.Contains(stored, testcluster.OwnerUser), nil
	}))
	require.NoError(t, first.Stop())

	second := release.start()
	kubectl(t, cluster.Owner, "-n %s delete cm app", namespace)
	kubectl(t, cluster.Dev, "-n %s delete widget app", namespace)
	records := second.next(t)
	require.Len(t, records, 2)
	assert.True(t, records[0].MayBeOwner)
	assert.Equal(t, analysis.Critical, records[1].Severity)
}
