// Package testowner plays owners and people on an API server in memory, and previews and plans what they leave.
// An object is in the namespace shop unless its manifest names another.
package testowner

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/internal/testing/testapi"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Manifests that the stories share. Each object is called app.
const (
	ConfigMap  = "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {level: info}}"
	Gadget     = "{apiVersion: example.com/v1, kind: Gadget, metadata: {name: app}, spec: {size: 1}}"
	Deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, " +
		"spec: {replicas: 2, template: {spec: {containers: [{name: app, image: 'app:1'}]}}}}"
)

// World is a cluster, and the flags of the next command.
type World struct {
	*testing.T
	API *testapi.Server
	// These are the flags of those names.
	Desired, Base, Namespace, Component   string
	Method                                policies.Method
	Accept, Targets                       []string
	ShowsValues, AllowsUnvalidated, Diffs bool
	// Policy is the spec of a policy, as YAML. Without one, the presets judge.
	Policy string
}

// New returns a world with the namespace shop.
func New(t *testing.T) *World {
	w := &World{T: t, API: testapi.New(), Namespace: "shop"}
	w.Create("admin", "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
	return w
}

// Marked returns a manifest with more metadata, such as "labels: {a: b}".
func Marked(manifest, metadata string) string {
	return strings.Replace(manifest, "metadata: {", "metadata: {"+metadata+", ", 1)
}

// Join makes one stream of manifests.
func Join(manifests ...string) string {
	return strings.Join(manifests, "\n---\n")
}

// Parse reads one manifest.
func (w *World) Parse(manifest string) *unstructured.Unstructured {
	text, err := yaml.YAMLToJSON([]byte(manifest))
	require.NoError(w, err)
	object := &unstructured.Unstructured{}
	require.NoError(w, object.UnmarshalJSON(text))
	return object
}

func (w *World) client(object *unstructured.Unstructured) dynamic.ResourceInterface {
	return w.API.Client(object, "shop")
}

// Create makes an object by an update, as `kubectl create` does.
func (w *World) Create(manager, manifest string) {
	w.create(manager, w.Parse(manifest))
}

func (w *World) create(manager string, object *unstructured.Unstructured) {
	_, err := w.client(object).Create(w.Context(), object, metav1.CreateOptions{FieldManager: manager})
	require.NoError(w, err)
}

// Apply is a forced server-side apply.
func (w *World) Apply(manager, manifest string) {
	w.apply(manager, w.Parse(manifest))
}

func (w *World) apply(manager string, object *unstructured.Unstructured) {
	_, err := w.client(object).Apply(w.Context(), object.GetName(), object, metav1.ApplyOptions{FieldManager: manager, Force: true})
	require.NoError(w, err)
}

// ApplyClientSide makes an object with its manifest in kubectl's annotation.
func (w *World) ApplyClientSide(manager, manifest string) {
	object := w.Parse(manifest)
	text, err := object.MarshalJSON()
	require.NoError(w, err)
	annotation := []string{"metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"}
	require.NoError(w, unstructured.SetNestedField(object.Object, string(text), annotation...))
	w.create(manager, object)
}

// Edit patches the object of a manifest, as `kubectl patch` does.
func (w *World) Edit(manager, manifest, patch string) {
	object, patchType := w.Parse(manifest), types.StrategicMergePatchType
	if !scheme.Scheme.Recognizes(object.GroupVersionKind()) {
		patchType = types.MergePatchType
	}
	text, err := yaml.YAMLToJSON([]byte(patch))
	require.NoError(w, err)
	_, err = w.client(object).Patch(w.Context(), object.GetName(), patchType, text, metav1.PatchOptions{FieldManager: manager})
	require.NoError(w, err)
}

// SetImage is the hotfix of the stories.
func (w *World) SetImage() {
	w.Edit("kubectl-set", Deployment, "spec: {template: {spec: {containers: [{name: app, image: hotfix}]}}}")
}

// Get returns the object of a manifest.
func (w *World) Get(manifest string) *unstructured.Unstructured {
	object := w.Parse(manifest)
	live, err := w.client(object).Get(w.Context(), object.GetName(), metav1.GetOptions{})
	require.NoError(w, err)
	return live
}

// Delete deletes the object of a manifest.
func (w *World) Delete(manifest string) {
	object := w.Parse(manifest)
	require.NoError(w, w.client(object).Delete(w.Context(), object.GetName(), metav1.DeleteOptions{}))
}

// Forbid takes a verb on a kind away from the user.
func (w *World) Forbid(verb, kind string) {
	w.intercept(verb, kind, testapi.Request.Forbidden)
}

// Break has the server fail on a verb on a kind.
func (w *World) Break(verb, kind string) {
	w.Answer(verb, kind, apierrors.NewServiceUnavailable("etcd is down"))
}

// Answer has the server give an error for a verb on a kind.
func (w *World) Answer(verb, kind string, err error) {
	w.intercept(verb, kind, func(testapi.Request) error { return err })
}

func (w *World) intercept(verb, kind string, answer func(testapi.Request) error) {
	earlier := w.API.Intercept
	w.API.Intercept = func(request testapi.Request) error {
		switch {
		case request.Verb == verb && request.Kind.Kind == kind:
			return answer(request)
		case earlier != nil:
			return earlier(request)
		default:
			return nil
		}
	}
}

// Deny has an admission policy turn down each write of an object whose name has a text.
func (w *World) Deny(name string) {
	w.API.Admit = func(object *unstructured.Unstructured) error {
		if !strings.Contains(object.GetName(), name) {
			return nil
		}
		return apierrors.NewForbidden(schema.GroupResource{}, object.GetName(), errors.New("the policy denied request:\nit is frozen"))
	}
}

// RefuseUpdate is Refuse for a value that a new object may have.
func (w *World) RefuseUpdate(text string) {
	w.Refuse(text)
	refuse := w.API.Admit
	w.API.Admit = func(object *unstructured.Unstructured) error {
		if object.GetUID() == "" {
			return nil
		}
		return refuse(object)
	}
}

// Refuse has validation turn down each object whose content has a text.
func (w *World) Refuse(text string) {
	w.API.Admit = func(object *unstructured.Unstructured) error {
		content := object.DeepCopy()
		content.SetManagedFields(nil)
		content.SetAnnotations(nil)
		if encoded, _ := json.Marshal(content); !strings.Contains(string(encoded), text) {
			return nil
		}
		causes := field.ErrorList{field.Invalid(field.NewPath("spec"), text, "is immutable")}
		return apierrors.NewInvalid(object.GroupVersionKind().GroupKind(), object.GetName(), causes)
	}
}
