package apply

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/testing/testfields"
	"github.com/fieldwatch/fieldwatch/policies"
)

var builtInTypes = applyconfigurations.NewTypeConverter(scheme.Scheme)

// object takes the content of a ConfigMap, unless that names another kind of the core group.
func object(t *testing.T, content string) *unstructured.Unstructured {
	parsed := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(content), &parsed.Object))
	parsed.SetAPIVersion("v1")
	parsed.SetKind(cmp.Or(parsed.GetKind(), "ConfigMap"))
	parsed.SetName("app")
	return parsed
}

// The owner has sent {a: 1, b: 1}. An editor has since overwritten a, and added c and a label.
func TestWhatEachMethodDoes(t *testing.T) {
	const same, withoutB, withNewA = "data: {a: '1', b: '1'}", "data: {a: '1'}", "data: {a: '3', b: '1'}"
	isEditors := func(entry *ownership.LedgerEntry) bool { return entry.Manager == "editor" }
	for name, row := range map[string]struct {
		intent     Intent
		next, want string
	}{
		"an apply meets a conflict":      {Intent{Method: policies.ServerSide}, same, "conflict .data.a editor, .data.a 1"},
		"an apply of the editor's value": {Intent{Method: policies.ServerSide}, "data: {a: '2', b: '1'}", ""},
		"a null meets a conflict": {
			Intent{Method: policies.ServerSide}, "data: {a: null, b: '1'}", "conflict .data.a editor, .data.a gone",
		},
		"force wins, and leaves additions": {Intent{Method: policies.ServerSideForced}, withoutB, ".data.a 1, .data.b gone"},
		"an absorbed entry loses its additions": {
			Intent{Method: policies.ServerSide, Absorbs: isEditors}, same, ".data.a 1, .data.c gone, .metadata.labels.team gone",
		},
		"a manifest that does not fit the schema": {Intent{Method: policies.ServerSide}, "dada: {}", "refused"},
		"three-way resets and prunes":             {Intent{Method: policies.ThreeWay}, withoutB, ".data.a 1, .data.b gone"},
		"three-way prunes nothing without its annotation": {
			Intent{Method: policies.ThreeWay, LastManifestIn: "last"}, withoutB,
			`.data.a 1, .metadata.annotations.last {"apiVersion":"v1","data":{"a":"1"},"kind":"ConfigMap","metadata":{"name":"app"}}`,
		},
		"two-way leaves an edit":         {Intent{Method: policies.TwoWay}, withoutB, ".data.b gone"},
		"two-way sends what has changed": {Intent{Method: policies.TwoWay}, withNewA, ".data.a 3"},
		"a replace keeps metadata":       {Intent{Method: policies.Replace}, same, ".data.a 1, .data.c gone"},
		"a replace overwrites the labels": {
			Intent{Method: policies.Replace, Overwrites: []string{"labels"}}, same, ".data.a 1, .data.c gone, .metadata.labels.team gone",
		},
		"a kept field has its live value": {
			Intent{Method: policies.Replace, Kept: []fieldpath.Path{fieldpath.MakePathOrDie("data", "c")}}, same, ".data.a 1",
		},
		"no method": {Intent{Method: policies.NoMethod}, withNewA, ""},
	} {
		t.Run(name, func(t *testing.T) {
			intent := row.intent
			intent.Manager, intent.Last, intent.Next = "owner", object(t, same), object(t, row.next)
			configMaps := testfields.Kind{GroupKind: schema.GroupKind{Kind: "ConfigMap"}, Versions: []string{"v1"}}
			server := testfields.NewServerOfTypes(configMaps, builtInTypes)
			live, err := server.Write(nil, testfields.Request{Object: intent.Last, Manager: "owner", Apply: intent.Method.IsServerSide()})
			require.NoError(t, err)
			edited := object(t, "{metadata: {labels: {team: a}}, data: {a: '2', b: '1', c: '2'}}")
			live, err = server.Write(live, testfields.Request{Object: edited, Manager: "editor"})
			require.NoError(t, err)

			kind, before := kindOf(t, live), live.DeepCopy()
			outcome, err := kind.CarryOut(live, intent)
			require.NoError(t, err)
			assert.Equal(t, row.want, describe(kind, live, outcome))
			assert.Equal(t, before, live)
		})
	}
}

func kindOf(t *testing.T, object *unstructured.Unstructured) *Kind {
	kind, err := NewKind(object.GroupVersionKind(), builtInTypes)
	require.NoError(t, err)
	return kind
}

func describe(kind *Kind, live *unstructured.Unstructured, outcome Outcome) string {
	if outcome.Refusal != nil {
		return "refused"
	}
	var parts []string
	for _, conflict := range outcome.Conflicts {
		parts = append(parts, fmt.Sprint("conflict ", conflict.At, " ", conflict.Entry.Manager))
	}
	for _, change := range kind.Changes(live, outcome.Object) {
		value := "gone"
		if len(change.After) > 0 {
			value = strings.TrimSpace(fmt.Sprint(change.After[0].Value))
		}
		parts = append(parts, change.At.String()+" "+value)
	}
	return strings.Join(parts, ", ")
}

func TestAnotherSpellingIsNoChange(t *testing.T) {
	for stored, sent := range map[string]string{
		"{kind: Secret, data: {a: Yg==}}":                           "{kind: Secret, stringData: {a: b}}",
		"{kind: ResourceQuota, spec: {hard: {cpu: 500m}}}":          "{kind: ResourceQuota, spec: {hard: {cpu: 0.5}}}",
		"{kind: Service, spec: {}}":                                 "{kind: Service, spec: {publishNotReadyAddresses: false}}",
		"{kind: Service, spec: {}, status: {conditions: [{a: b}]}}": "{kind: Service, metadata: {labels: {}}, spec: {type: null}}",
	} {
		assert.Empty(t, kindOf(t, object(t, stored)).Changes(object(t, stored), object(t, sent)), sent)
	}
}

func TestWhatAnAnswerMeans(t *testing.T) {
	forbidden := func(text string) error {
		return apierrors.NewForbidden(schema.GroupResource{}, "app", errors.New(text))
	}
	internal := func(text string) error { return apierrors.NewInternalError(errors.New(text)) }
	for answer, isRefusal := range map[error]bool{
		internal("etcdserver: request timed out"):                                       false,
		internal(`failed calling webhook "a": connection refused`):                      true,
		internal("failed to create typed patch object: .spec.a: field not declared"):    true,
		apierrors.NewBadRequest(`admission webhook "a" does not support dry run`):       false,
		apierrors.NewBadRequest(`admission webhook "a" denied the request: no dry-run`): false,
		apierrors.NewNotFound(schema.GroupResource{Resource: "namespaces"}, "a"):        true,
		apierrors.NewNotFound(schema.GroupResource{Resource: "pods"}, "a"):              false,
		apierrors.NewInvalid(schema.GroupKind{}, "app", nil):                            true,
		apierrors.NewBadRequest("denied"):                                               true,
		forbidden("exceeded quota"):                                                     true,
		forbidden(`User "a" cannot patch resource "b"`):                                 false,
		forbidden("is attempting to grant RBAC permissions"):                            false,
		apierrors.NewServiceUnavailable("down"):                                         false,
	} {
		assert.Equal(t, isRefusal, IsRefusal(Server{}.marked(answer)), "%v", answer)
	}
}

func TestAMessageAboutASecretIsWithheld(t *testing.T) {
	refusal := apierrors.NewInvalid(schema.GroupKind{}, "app", field.ErrorList{field.Invalid(field.NewPath("data"), "hunter2", "is short")})
	assert.Contains(t, Explain(refusal, object(t, "data: {}")), "hunter2")
	assert.NotContains(t, Explain(refusal, nil, object(t, "kind: Secret")), "hunter2")
}
