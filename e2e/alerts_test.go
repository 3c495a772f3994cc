package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// alertLogs plays first what must raise no alert, then one write for each alert,
// on an object named after it. It returns the two parts of the real log.
func alertLogs(t *testing.T) (quiet, alarming string) {
	log, namespace := serve(t, "--policy=kyma", "--policy=gardener", "--cluster-name=test"), newNamespace(t, optIn)
	write := func(name, command string) {
		ownerApplies(t, strings.Replace(configMap(namespace), "name: app", "name: "+name, 1))
		kubectl(t, cluster.Dev, "-n %s "+command, namespace, name)
	}
	write("added", "label cm %s team=a")
	ownerApplies(t, managed("operator.kyma-project.io/v1alpha1", "Kyma", namespace, "spec: {channel: regular}"))
	kubectl(t, cluster.Dev, `-n %s patch kyma app --type=merge -p {"spec":{"channel":"fast"}}`, namespace)
	newManagedResource(t, namespace)
	require.NoError(t, cluster.Dev.Apply("gitops", manifest("v1", "ConfigMap", namespace, "added", nil, `data: {a: "1"}`)))
	require.Len(t, log.next(t), 3)
	quiet = log.Stdout.String()
	scan := fieldwatch(cluster.Admin, "", "scan", "-n", namespace, "-o", "json").Stdout

	write("field-taken", `patch cm %s -p {"data":{"a":"9"}}`)
	write("wrong-user", `patch cm %s --field-manager=lifecycle-manager -p {"data":{"new":"1"}}`)
	write("reset", `patch cm %s --type=merge -p {"metadata":{"managedFields":[{}]}}`)
	write("unmarked", "label cm %s operator.kyma-project.io/managed-by-")
	write("deleted", "delete cm %s")
	write("field-added", `patch cm %s -p {"immutable":true}`)
	kubectl(t, cluster.Dev, "label namespace %s fieldwatch.dev/audit-", newNamespace(t, optIn))
	kubectl(t, cluster.Dev, "-n %s annotate managedresource app %s=true", namespace, ignore)
	gardenletResumes(t, namespace)
	log.next(t)
	heartbeats := regexp.MustCompile(`(?m)^.*"event":"heartbeat".*\n`)
	return quiet + scan, heartbeats.ReplaceAllString(strings.TrimPrefix(log.Stdout.String(), quiet), "")
}

type ruleFile struct {
	Groups []struct {
		Rules []struct{ Alert, Expr string }
	}
}

func alertExpressions(t *testing.T, system string) map[string]string {
	text, err := os.ReadFile(testcluster.Root("manifests", "alerts", system, "rules.yaml"))
	require.NoError(t, err)
	var file ruleFile
	require.NoError(t, yaml.Unmarshal(text, &file))
	expressions := map[string]string{}
	for _, rule := range file.Groups[0].Rules {
		expressions[rule.Alert] = rule.Expr
	}
	require.NotEmpty(t, expressions)
	return expressions
}

// Loki does not run here, so this is all that is checked of its rules.
func TestLokiRulesUseKeysOfRealRecords(t *testing.T) {
	quiet, alarming := alertLogs(t)
	jsonStage, extraction := regexp.MustCompile(`\| json ([^|]+)`), regexp.MustCompile(`\w+="(\w+)"`)
	for alert, expression := range alertExpressions(t, "loki") {
		keys := extraction.FindAllStringSubmatch(jsonStage.FindStringSubmatch(expression)[1], -1)
		require.NotEmpty(t, keys, alert)
		for _, key := range keys {
			assert.Contains(t, quiet+alarming, `"`+key[1]+`":`, "%s uses %s", alert, key[1])
		}
	}
}

func TestPrometheusRulesUseRealMetrics(t *testing.T) {
	log := serve(t)
	kubectl(t, cluster.Dev, "label namespace %s fieldwatch.dev/audit-", newNamespace(t, optIn))
	page, err := log.Get("/metrics")
	require.NoError(t, err)
	for alert, expression := range alertExpressions(t, "prometheus") {
		for _, name := range regexp.MustCompile(`fieldwatch_\w+`).FindAllString(expression, -1) {
			assert.Regexp(t, `(?m)^`+name+`[{ ]`, page, alert)
		}
	}
}

func TestAnUninstallRaisesNoAlertThoughHelmWasNeverSeen(t *testing.T) {
	for _, tool := range []string{"helm3", "helm"} {
		t.Run(tool, func(t *testing.T) {
			namespace := newNamespace(t, optIn)
			_, err := cluster.Dev.Helm(tool, "install", "shop", testcluster.Root("hack", "demo", "chart"), "-n", namespace)
			require.NoError(t, err)
			log := serveWithoutUsers(t, "--policy=helm")
			_, err = cluster.Dev.Helm(tool, "uninstall", "shop", "-n", namespace)
			require.NoError(t, err)
			records := log.next(t)
			require.NotEmpty(t, records)
			for _, r := range records {
				assert.True(t, r.MayBeOwner, r.Message)
				assert.Empty(t, r.Alert)
			}
		})
	}
}
