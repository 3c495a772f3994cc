package render

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/internal/cluster/scan"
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

func scanText(t *testing.T, text string) (table string, summary *scan.Result) {
	return scanWith(t, "kyma", text)
}

func scanWith(t *testing.T, preset, text string) (table string, summary *scan.Result) {
	loaded, err := policies.Load(preset)
	require.NoError(t, err)
	var out strings.Builder
	output := &ScanTable{Out: &out}
	summary, err = scan.Files([]string{"-"}, strings.NewReader(text), scan.Options{
		Policies: policies.NewSet(loaded...), Selector: labels.Everything(), Output: output,
	})
	require.NoError(t, err)
	require.NoError(t, output.Finish(summary))
	return out.String(), summary
}

func TestTheTableListsEveryField(t *testing.T) {
	var keys strings.Builder
	for i := range 150 {
		fmt.Fprintf(&keys, `"f:key-%03d": {}, `, i)
	}
	table, _ := scanText(t, strings.Replace(saved, `"f:a\tb": {}`, keys.String(), 1))
	assert.Equal(t, 150, strings.Count(table, ".data.key-"))
}

func TestTheNewestCopyOfAnObjectCounts(t *testing.T) {
	version := func(version, manager string) string {
		return strings.NewReplacer("  name: app\n", "  name: app\n  resourceVersion: '"+version+"'\n",
			`\e[2Jeditor`, manager).Replace(saved) + "---\n"
	}
	const owner = "lifecycle-manager"
	for text, want := range map[string]int{
		version("9", owner) + version("10", "editor"):   1,
		version("10", "editor") + version("9", owner):   1,
		version("9", "editor") + version("10", owner):   0,
		version("9", "editor") + version("9", "editor"): 1,
		version("", owner) + version("", "editor"):      1,
	} {
		_, summary := scanText(t, text)
		assert.Equal(t, want, summary.Unexpected, text)
	}
}

func TestNamesStayTextInTheTable(t *testing.T) {
	table, _ := scanText(t, saved)
	assert.Regexp(t, `ConfigMap shop/app  \\u001b\[2Jeditor  \.data\.a\\u0009b +exclusive`, table)
	assert.Contains(t, table, "(no entry of the owner's was found)")
}

func TestBadInputIsNamedAndNeverQuoted(t *testing.T) {
	for text, cause := range map[string]string{
		"":            "holds no Kubernetes objects",
		saved + saved: "run together",
		strings.Replace(saved, `"f:data"`, `"hunter2"`, 1):                         "managedFields is malformed",
		saved + "---\napiVersion: v1\nkind: List\nitems: [{data: {a: hunter2}}]\n": "document 2, item 1: has no kind",
	} {
		table, summary := scanText(t, text)
		assert.Len(t, summary.Unreadable, 1, text)
		assert.Contains(t, table, cause, text)
		assert.NotContains(t, table, "hunter2")
	}
}

func TestAnEmptyListIsNoError(t *testing.T) {
	_, summary := scanText(t, "apiVersion: v1\nkind: List\nitems: []\n")
	assert.Zero(t, summary.Objects+len(summary.Unreadable))
}

func TestMetricsAreNotObjects(t *testing.T) {
	_, summary := scanText(t, saved+"---\napiVersion: metrics.k8s.io/v1beta1\nkind: PodMetrics\n"+
		"metadata: {name: a, labels: {operator.kyma-project.io/managed-by: kyma}}")
	assert.Equal(t, 1, summary.Objects)
}

func TestBindingsAmongTheFilesApply(t *testing.T) {
	table, _ := scanText(t, saved+`---
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: a}}}
---
{apiVersion: fieldwatch.dev/v1alpha1, kind: FieldPolicy, metadata: {name: team},
    spec: {managed: {labels: ["*/managed-by"]}, owner: {managers: [x]}}}
---
{apiVersion: fieldwatch.dev/v1alpha1, kind: FieldPolicyBinding, metadata: {name: b},
    spec: {policyName: team, matchResources: {namespaceSelector: {matchLabels: {team: a}}}}}`)
	assert.Contains(t, table, "(policy team)")
	assert.NotContains(t, table, "(policy kyma)")
}

func TestAScanSaysWhenABindingHidesAnObject(t *testing.T) {
	table, _ := scanText(t, saved+`---
{apiVersion: fieldwatch.dev/v1alpha1, kind: FieldPolicy, metadata: {name: team}, spec: {managed: {labels: [team]}, owner: {managers: [x]}}}
---
{apiVersion: fieldwatch.dev/v1alpha1, kind: FieldPolicyBinding, metadata: {name: all}, spec: {policyName: team}}`)
	assert.Contains(t, table, "Passed over 1 object that --policy manages, because bindings")
	assert.NotContains(t, table, "under any preset")
}

func TestAFieldWithSeveralHoldersIsListedOnce(t *testing.T) {
	table, _ := scanText(t,
		saved+`  - {manager: gitops, operation: Apply, time: "2026-01-02T03:04:05Z", fieldsV1: {"f:data": {"f:a\tb": {}}}}`)
	assert.Equal(t, 1, strings.Count(table, ".data.a"))
	assert.Regexp(t, `editor, gitops .* shared between them +2026-01-02T03:04:05Z`, table)
}

func TestTheOwnerIsKnownByTheReleaseAnnotation(t *testing.T) {
	for manager, want := range map[string]string{
		"terraform-provider-helm_v2.9.0": ".data.b",
		"some-operator":                  ".data.b",
		"kubectl-annotate":               ".data.a .data.b",
	} {
		table, _ := scanWith(t, "helm", `{apiVersion: v1, kind: ConfigMap,
  metadata: {name: app, annotations: {meta.helm.sh/release-name: shop}, managedFields: [
  {manager: `+manager+`, operation: Update,
    fieldsV1: {"f:data": {"f:a": {}}, "f:metadata": {"f:annotations": {"f:meta.helm.sh/release-name": {}}}}},
  {manager: kubectl-edit, operation: Update, fieldsV1: {"f:data": {"f:b": {}}}}]}}`)
		assert.Equal(t, want, strings.Join(regexp.MustCompile(`\.data\.\w`).FindAllString(table, -1), " "), manager)
	}
}

func TestAScanThatJudgesNothingSaysSo(t *testing.T) {
	table, _ := scanWith(t, "flux", saved)
	assert.Contains(t, table, "Passed over 1 object of kyma (--policy kyma).")
	table, _ = scanText(t, strings.Replace(saved, "managed-by", "other", 1))
	assert.Contains(t, table, "nothing was judged")
}

func TestASuspendedObjectIsPaused(t *testing.T) {
	for suspend, want := range map[string]bool{"true": true, "false": false} {
		table, _ := scanWith(t, "flux", `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, spec: {suspend: `+suspend+`},
  metadata: {name: apps, labels: {kustomize.toolkit.fluxcd.io/name: root},
    managedFields: [{manager: flux, operation: Update, fieldsV1: {"f:spec": {"f:suspend": {}}}}]}}`)
		assert.Equal(t, want, strings.Contains(table, "(paused"))
		assert.Contains(t, table, "1 clean")
	}
}
