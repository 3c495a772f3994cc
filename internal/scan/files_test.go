package scan

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/internal/audit"
	"github.com/fieldwatch/fieldwatch/policies"
)

// The end-to-end tests compare saved files with the cluster. These cover what a cluster does not give.

const saved = `apiVersion: v1
kind: ConfigMap
metadata:
  name: app
  namespace: shop
  labels: {operator.kyma-project.io/managed-by: kyma}
  managedFields:
  - {manager: "\e[2Jeditor", operation: Update, fieldsV1: {"f:data": {"f:a\tb": {}}}}
`

func scanText(t *testing.T, text string) (table string, summary *audit.Record) {
	kyma, err := policies.Load("kyma")
	require.NoError(t, err)
	var findings Table
	summary, err = Files([]string{"-"}, strings.NewReader(text), Options{
		Policies: policies.NewSet(kyma...), Selector: labels.Everything(), Emit: findings.Add, Progress: func(string, int) {},
	})
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, findings.Print(&out, summary))
	return out.String(), summary
}

func TestNamesStayTextInTheTable(t *testing.T) {
	table, _ := scanText(t, saved)
	assert.Contains(t, table, `ConfigMap shop/app  \u001b[2Jeditor  .data.a\u0009b  exclusive`)
}

func TestBadInputIsNamedAndNeverQuoted(t *testing.T) {
	for text, cause := range map[string]string{
		"":                                  "holds no Kubernetes objects",
		saved + saved:                       "run together",
		"data: {password: hunter2}":         "has no kind",
		"kind: Secret\ndata: *hunter2":      "not the YAML or JSON",
		"kind: Secret\na: b: hunter2":       "line 2",
		`{"kind":"Secret","data":"hunter2"`: "not the YAML or JSON",
		"NAME  DATA\nhunter2  1\n":          "not the YAML or JSON",
		"apiVersion: v1\nkind: Secret\nmetadata: {name: a, labels: hunter2}":       "not the YAML or JSON",
		strings.Replace(saved, `"f:data"`, `"hunter2"`, 1):                         "managedFields is malformed",
		saved + "---\napiVersion: v1\nkind: List\nitems: [{data: {a: hunter2}}]\n": "has no kind",
	} {
		table, summary := scanText(t, text)
		assert.Equal(t, 1, summary.UnreadableCount, text)
		assert.Contains(t, table, cause, text)
		assert.NotContains(t, table, "hunter2")
	}
}

func TestAnEmptyListIsNoError(t *testing.T) {
	_, summary := scanText(t, "apiVersion: v1\nkind: List\nitems: []\n")
	assert.Zero(t, summary.Objects+summary.UnreadableCount)
}

func TestMetricsAreNotObjects(t *testing.T) {
	_, summary := scanText(t, saved+"---\napiVersion: metrics.k8s.io/v1beta1\nkind: PodMetrics\nmetadata: {name: a, labels: {operator.kyma-project.io/managed-by: kyma}}")
	assert.Equal(t, 1, summary.Objects)
}

func TestBindingsAmongTheFilesApply(t *testing.T) {
	table, _ := scanText(t, saved+`---
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: a}}}
---
{apiVersion: fieldwatch.dev/v1alpha1, kind: FieldPolicy, metadata: {name: team}, spec: {managed: {labels: ["*/managed-by"]}, owner: {managers: [x]}}}
---
{apiVersion: fieldwatch.dev/v1alpha1, kind: FieldPolicyBinding, metadata: {name: b}, spec: {policyName: team, matchResources: {namespaceSelector: {matchLabels: {team: a}}}}}`)
	assert.Contains(t, table, "(policy team)")
	assert.NotContains(t, table, "(policy kyma)")
}
