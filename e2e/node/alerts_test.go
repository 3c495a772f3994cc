//go:build node

package node

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

const (
	asPerson   = "kubectl --as=dev@example.com --as-group=system:masters"
	asPipeline = "helm --kube-as-user=system:serviceaccount:ci:deployer --kube-as-group=system:masters"
	webhooks   = "-l app.kubernetes.io/component=webhook"
)

// objects are a Deployment and some ConfigMaps. There are enough for an uninstall to delete several at once.
func objects(namespace, labels string, configMaps int) string {
	manifests := fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: api, namespace: %s, labels: %s},
  spec: {replicas: 0, selector: {matchLabels: {app: api}},
    template: {metadata: {labels: {app: api}}, spec: {containers: [{name: app, image: "example.com/pause:1"}]}}}}`, namespace, labels)
	for n := range configMaps {
		manifests += fmt.Sprintf("\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d, namespace: %s, labels: %s}, data: {a: b}}",
			n, namespace, labels)
	}
	return manifests
}

func writeFile(t *testing.T, name, content string) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
	require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	return name
}

// personEdits returns the alerts that it should raise.
func personEdits(t *testing.T, namespace string) []string {
	for _, edit := range []string{
		"label deployment api team=a",
		"set image deployment/api app=example.com/pause:hotfix",
		`patch deployment api -p '{"spec":{"template":{"spec":{"containers":[{"name":"sidecar","image":"example.com/sidecar:1"}]}}}}'`,
		"delete configmap c0",
	} {
		run(t, asPerson+" -n "+namespace+" "+edit)
	}
	return []string{"field-added warning " + namespace, "field-taken warning " + namespace, "object-deleted critical " + namespace}
}

func TestFromTheReadmesInstallToThePager(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir+"/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
	upgrade := func(configMaps int) {
		writeFile(t, dir+"/templates/all.yaml", objects("shop", "{}", configMaps))
		run(t, asPipeline+" upgrade --install shop "+dir+" -n shop")
	}
	run(t, "kubectl create namespace shop")
	upgrade(12)
	t.Cleanup(func() {
		run(t, documentedCommand(t, "docs/install.md", "helm uninstall")+"; kubectl delete namespace shop fieldwatch")
	})

	for _, start := range []string{"helm install", "kubectl label", "fieldwatch doctor"} {
		t.Log(run(t, readmeCommand(t, start)))
	}
	pager := startPrometheus(t, "fieldwatch")
	upgrade(11)
	run(t, asPipeline+" uninstall shop -n shop")
	upgrade(12)
	upgrade(10)
	want := personEdits(t, "shop")
	run(t, asPipeline+" uninstall shop -n shop")
	run(t, asPerson+" label namespace shop fieldwatch.dev/audit-")
	pager.expect(t, append(want, "opted-out critical shop"))

	report := run(t, "fieldwatch report")
	assert.Contains(t, report, "add helm=system:serviceaccount:ci:deployer to the chart's policy.ownerUsers")
	assert.NotContains(t, report, "Rules that would quiet")
	assert.Contains(t, run(t, "fieldwatch history"), "example.com/sidecar:1")
}

func TestFromTheRenderedInstallToThePager(t *testing.T) {
	ownerApplies := func(configMaps int) string {
		file := writeFile(t, t.TempDir()+"/module.yaml", objects("kyma-system", "{operator.kyma-project.io/managed-by: kyma}", configMaps))
		run(t, owner+" apply --server-side --force-conflicts --field-manager="+testcluster.OwnerManager+" -f "+file)
		return file
	}
	run(t, "kubectl create namespace kyma-system")
	ownerApplies(1)
	t.Cleanup(func() {
		run(t, documentedCommand(t, "docs/install.md", "kubectl delete -f")+"; kubectl delete namespace kyma-system")
	})

	t.Log(run(t, findIn(t, "docs/install.md", "(?s)## A Kyma or GitOps fleet.*?```sh\n(.*?)```")))
	await(t, "fieldwatch doctor", `^(ok .*\n)+$`)
	pager := startPrometheus(t, "kyma-system")
	ownerApplies(4)
	module := ownerApplies(3)
	run(t, owner+" -n kyma-system delete configmap c3")
	want := personEdits(t, "kyma-system")
	run(t, asPerson+" -n kyma-system annotate configmap c1 a=b --field-manager="+testcluster.OwnerManager)
	run(t, asPerson+" -n kyma-system label configmap c2 operator.kyma-project.io/managed-by-")
	run(t, owner+" delete --ignore-not-found -f "+module)
	pager.expect(t, append(want, "wrong-user critical kyma-system", "tracking-lost critical kyma-system", "opted-out critical kyma-system"))

	run(t, "kubectl delete -f manifests/chart/crds")
	advice := await(t, "fieldwatch doctor", `FAULT +policies +The CRDs are missing.*\n +Run: .*`).Stdout
	assert.NotContains(t, advice, "helm upgrade")
	run(t, "kubectl apply --server-side -f manifests/chart/crds")
}

// prometheus is the real one, with the shipped rules.
type prometheus struct{ address, namespace string }

func startPrometheus(t *testing.T, namespace string) prometheus {
	targets := run(t, "kubectl -n "+namespace+" get pods "+webhooks+` -o jsonpath='{range .items[*]}"{.status.podIP}:8080",{end}'`)
	rules, err := filepath.Abs("manifests/alerts/prometheus/rules.yaml")
	require.NoError(t, err)
	dir := t.TempDir()
	config := writeFile(t, dir+"/prometheus.yaml", fmt.Sprintf(`{global: {scrape_interval: 1s, evaluation_interval: 1s}, rule_files: [%s],
  scrape_configs: [{job_name: fieldwatch, static_configs: [{targets: [%s]}]}]}`, rules, targets))
	address, err := testcluster.FreeAddress()
	require.NoError(t, err)
	follow(t, "prometheus --config.file="+config+" --storage.tsdb.path="+dir+"/data --web.listen-address="+address)
	return prometheus{address: address, namespace: namespace}
}

func (p prometheus) firing() (alerts []string, err error) {
	response, err := http.Get("http://" + p.address + "/api/v1/alerts")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var answer struct {
		Data struct {
			Alerts []struct {
				State  string
				Labels struct{ Alert, Severity, Namespace string }
			}
		}
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	for _, alert := range answer.Data.Alerts {
		if alert.State == "firing" {
			alerts = append(alerts, alert.Labels.Alert+" "+alert.Labels.Severity+" "+alert.Labels.Namespace)
		}
	}
	slices.Sort(alerts)
	return slices.Compact(alerts), err
}

// expect also checks that each alert in the pods' logs is the person's, and keeps those logs for the OpenSearch monitors.
func (p prometheus) expect(t *testing.T, want []string) {
	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		firing, err := p.firing()
		assert.NoError(t, err)
		assert.ElementsMatch(t, want, firing)
	}, time.Minute, time.Second)

	log := run(t, "kubectl -n "+p.namespace+" logs "+webhooks+` --tail=-1 | grep '^{"time"' | tee -a ../records.log`)
	records, err := testcluster.Records(log)
	require.NoError(t, err)
	alerts := 0
	for _, r := range records {
		if r.Alert != "" {
			alerts++
			assert.Equal(t, "dev@example.com", r.User, r.Message)
		}
	}
	assert.GreaterOrEqual(t, alerts, len(want))
}
