package analysis_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/testing/testfields"
	"github.com/fieldwatch/fieldwatch/policies"
)

var withValues = &policies.FieldPolicy{
	Spec: policies.FieldPolicySpec{Managed: oraclePolicy.Spec.Managed, Owner: oraclePolicy.Spec.Owner, LogValues: true},
}

var secrets = testfields.Kind{
	GroupKind: schema.GroupKind{Kind: "Secret"}, Versions: []string{"v1"},
	Properties: "data: &strings {type: object, additionalProperties: {type: string}}\nstringData: *strings",
	// The API server does this in conversion: after an apply's field manager, and before an update's.
	Default: func(content tree) {
		data, _ := content["data"].(tree)
		written, _ := content["stringData"].(tree)
		merged := tree{}
		maps.Copy(merged, data)
		maps.Copy(merged, written)
		content["data"] = merged
		delete(content, "stringData")
	},
}

func TestRandomWritesToASecretAreAllSeenAndShowNoValue(t *testing.T) {
	server, taken := testfields.NewServer(secrets), 0
	for seed := range uint64(40) {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		var live *unstructured.Unstructured
		for n := range 25 {
			request := testfields.Request{
				Manager: []string{"owner", "gitops", "editor"}[min(n, g.IntN(3))],
				Force:   true,
				Object:  &unstructured.Unstructured{Object: tree{}},
			}
			request.Apply = request.Manager != "editor"
			if !request.Apply {
				request.Object = live.DeepCopy()
			}
			request.Object.SetGroupVersionKind(secrets.WithVersion("v1"))
			request.Object.SetName("app")
			request.Object.Object[[]string{"data", "stringData"}[g.IntN(2)]] = tree{
				"a":                           "hunter" + strconv.Itoa(n),
				[]string{"b", "c"}[g.IntN(2)]: "hunter" + strconv.Itoa(n),
			}
			after, err := server.Write(live, request)
			require.NoError(t, err)
			after.SetUID("uid")
			if request.Manager != "owner" {
				taken += checkSecretWrite(t, live, after, request.Manager)
			}
			live = after
		}
	}
	assert.Positive(t, taken)
}

func checkSecretWrite(t *testing.T, before, after *unstructured.Unstructured, manager string) (taken int) {
	findings, err := analysis.Judge(t.Context(),
		analysis.Write{Before: marked(before), After: marked(after), User: "someone", Manager: manager}, withValues)
	require.NoError(t, err)
	require.Len(t, findings, 1)
	require.NotContains(t, fmt.Sprint(findings[0].Fields), "hunter")
	got, want, held := map[string]bool{}, map[string]bool{}, listingsOf(before).holders(nil)
	for _, field := range findings[0].Fields {
		if field.Change != analysis.Reassigned {
			got[field.Path.String()] = field.Overlap == analysis.Taken
		}
	}
	for _, key := range []string{"a", "b", "c"} {
		if old := before.Object["data"].(tree)[key]; old != after.Object["data"].(tree)[key] {
			want[".data."+key] = slices.Contains(held[".stringData."+key], "owner") || old != nil && slices.Contains(held[".data."+key], "owner")
			taken += map[bool]int{true: 1}[want[".data."+key]]
		}
	}
	require.Equal(t, want, got, "before: %s\nafter:  %s", encode(before), encode(after))
	return taken
}

func TestValuesOfEmbeddedSecretsAreLeftOut(t *testing.T) {
	judge := func(spec string) string {
		version := func(value string) *unstructured.Unstructured {
			object := &unstructured.Unstructured{}
			require.NoError(t,
				yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: example.com/v1, kind: Object, metadata: {name: a}, spec: "+spec+"}", value), object))
			return marked(object)
		}
		findings, err := analysis.Judge(t.Context(),
			analysis.Write{Before: version("hunter1"), After: version("hunter2"), User: "someone"}, withValues)
		require.NoError(t, err)
		require.Len(t, findings, 1)
		return fmt.Sprint(findings[0].Fields)
	}
	for _, spec := range []string{
		`{object: {kind: Secret, stringData: {password: %s}}}`,
		`{object: {kind: Secret, data: {password: %s}}}`,
		`{object: {kind: ExternalSecret, spec: {template: {data: {password: %s}}}}}`,
		`{template: {stringData: {password: %s}}}`,
		`{objects: [{kind: Secret, data: {password: %s}}]}`,
		`{yaml: "apiVersion: v1\nkind:  'Secret'\ndata: {password: %s}"}`,
		`{json: '{"kind" : "Secret", "data": {"password": "%s"}}'}`,
	} {
		assert.NotContains(t, judge(spec), "hunter", spec)
	}
	assert.Contains(t, judge(`{beside: {kind: Secret}, object: {kind: ConfigMap, data: {greeting: %s}}}`), `"hunter1" "hunter2"`)
}
