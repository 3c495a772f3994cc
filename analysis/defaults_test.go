package analysis_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/policies"
)

// claim has entries as "manager subresource fields".
func claim(metadata, status string, entries ...string) *unstructured.Unstructured {
	for i, entry := range entries {
		parts := strings.SplitN(entry, " ", 3)
		entries[i] = fmt.Sprintf(`{manager: %s, subresource: %q, operation: Update, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: %s}`,
			parts[0], parts[1], parts[2])
	}
	object := &unstructured.Unstructured{}
	text := fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, status: {%s}, metadata: {name: a, managedFields: [%s],
  annotations: {meta.helm.sh/release-name: a}, %s}}`, status, strings.Join(entries, ","), metadata)
	if err := yaml.Unmarshal([]byte(text), &object.Object); err != nil {
		panic(err)
	}
	return object
}

func preset(t *testing.T, name string) *policies.FieldPolicy {
	loaded, err := policies.Load(name)
	require.NoError(t, err)
	return loaded[0]
}

func TestWhoseStatusIsAFinding(t *testing.T) {
	const (
		helms, kymas = `helm  {"f:spec": {}}`, "labels: {operator.kyma-project.io/managed-by: kyma}"
		phase        = `{"f:status": {"f:phase": {}}}`
	)
	for name, test := range map[string]struct {
		preset, manager, subresource, metadata, owners string
		isFinding, isListed                            bool
	}{
		"an operator's": {preset: "helm", manager: "operator", subresource: "status", owners: helms},
		"kubectl's": {
			preset: "helm", manager: "kubectl-edit", subresource: "status", owners: helms, isFinding: true, isListed: true,
		},
		"one without the subresource": {preset: "helm", manager: "operator", owners: helms, isFinding: true, isListed: true},
		"one that was the owner's": {
			preset: "helm", manager: "operator", subresource: "status", owners: "helm status " + phase, isFinding: true,
		},
		"under kyma": {
			preset: "kyma", manager: "operator", subresource: "status", metadata: kymas, owners: helms, isFinding: true, isListed: true,
		},
	} {
		after := claim(test.metadata, "phase: b", helms, test.manager+" "+test.subresource+" "+phase)
		write := analysis.Write{Before: claim(test.metadata, "phase: a", test.owners), After: after}
		write.Manager, write.Subresource = test.manager, test.subresource
		findings, err := analysis.Judge(t.Context(), write, preset(t, test.preset))
		require.NoError(t, err)
		assert.Equal(t, test.isFinding, len(findings) > 0, name)
		inventory, err := analysis.Inspect(after, preset(t, test.preset))
		require.NoError(t, err)
		assert.Equal(t, test.isListed, strings.Contains(fmt.Sprint(inventory.Entries), "phase"), name)
	}
}

func TestOnlyKubernetesMayTakeItsFinalizerOff(t *testing.T) {
	before := claim("finalizers: [kubernetes.io/pvc-protection]", "",
		`helm  {"f:spec": {}, "f:metadata": {"f:finalizers": {".": {}, 'v:"kubernetes.io/pvc-protection"': {}}}}`)
	for user, want := range map[string]int{"system:serviceaccount:kube-system:pvc-protection-controller": 0, "dev@example.com": 1} {
		write := analysis.Write{Before: before, After: claim("", "", `helm  {"f:spec": {}}`), User: user}
		findings, err := analysis.Judge(t.Context(), write, preset(t, "helm"))
		require.NoError(t, err)
		assert.Len(t, findings, want, user)
	}
}
