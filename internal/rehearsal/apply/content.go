package apply

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
)

// writableMetadata is the part of metadata that an owner's apply can change.
var writableMetadata = []string{"labels", "annotations", "finalizers", "ownerReferences"}

// templateGeneration is an annotation in which the API server counts a DaemonSet's templates.
const templateGeneration = "deprecated.daemonset.template.generation"

var definitions = sync.OnceValue(func() *runtime.Scheme {
	definitions := runtime.NewScheme()
	_ = apiextensionsv1.AddToScheme(definitions) // It fails only on a clash of names.
	return definitions
})

// builtIn returns an empty object of the kind's Go type, or nil for a kind that Helm and kubectl have no type for.
func builtIn(kind schema.GroupVersionKind) runtime.Object {
	for _, known := range []*runtime.Scheme{scheme.Scheme, definitions()} {
		if typed, err := known.New(kind); err == nil {
			return typed
		}
	}
	return nil
}

// Changes compares what two versions of an object would be once stored, but for defaults, status and the server's own metadata.
func (k *Kind) Changes(before, after *unstructured.Unstructured) []shape.Change {
	before, after = bothAsStored(before, after)
	return shape.Diff(k.Open(contentOf(before)), k.Open(contentOf(after)))
}

// bothAsStored spells two objects' values as the API server does: 0.5 CPUs as 500m, and false or "" not at all.
// If one does not fit the kind's Go type, both stay as they are. The dry run then tells whether it is invalid, or only newer.
func bothAsStored(a, b *unstructured.Unstructured) (_, _ *unstructured.Unstructured) {
	a, b = WithStringDataEncoded(a), WithStringDataEncoded(b)
	storedA, storedB := respelled(a), respelled(b)
	if storedA == nil || storedB == nil {
		return a, b
	}
	return storedA, storedB
}

// respelled returns nil for an object that fits no Go type.
func respelled(object *unstructured.Unstructured) *unstructured.Unstructured {
	typed := builtIn(object.GroupVersionKind())
	if typed == nil {
		return nil
	}
	content, err := through(typed, contentOf(object), true)
	if err != nil {
		return nil
	}
	stored := &unstructured.Unstructured{Object: content}
	stored.SetGroupVersionKind(object.GroupVersionKind())
	return stored
}

// WithStringDataEncoded moves a Secret's stringData into its data. It returns any other object itself.
func WithStringDataEncoded(object *unstructured.Unstructured) *unstructured.Unstructured {
	texts, _ := object.Object["stringData"].(shape.Tree)
	if !ownership.IsSecret(object) || texts == nil {
		return object
	}
	data := shape.Tree{}
	stored, _ := object.Object["data"].(shape.Tree)
	maps.Copy(data, stored)
	for key, value := range texts {
		text, _ := value.(string)
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	encoded := maps.Clone(object.Object)
	encoded["data"] = data
	delete(encoded, "stringData")
	return &unstructured.Unstructured{Object: encoded}
}

// contentOf returns a copy of what an apply can change, without nulls and without empty metadata.
func contentOf(object *unstructured.Unstructured) shape.Tree {
	return withoutNulls(contentWithNulls(object)).(shape.Tree)
}

func contentWithNulls(object *unstructured.Unstructured) shape.Tree {
	content, metadata := shape.Tree{}, shape.Tree{}
	for key, value := range object.Object {
		if key != "status" {
			content[key] = value
		}
	}
	all, _ := object.Object["metadata"].(shape.Tree)
	for _, key := range writableMetadata {
		value := withoutNulls(all[key])
		members, _ := value.(shape.Tree)
		items, _ := value.([]any)
		delete(members, templateGeneration)
		if len(members)+len(items) > 0 {
			metadata[key] = value
		}
	}
	// The kind shows which values may be credentials.
	content["apiVersion"], content["kind"], content["metadata"] = object.GetAPIVersion(), object.GetKind(), metadata
	return content
}

// Typed returns an object as its Go type. That is incomplete for a malformed one, whose own step fails.
func Typed[T any](object *unstructured.Unstructured) (typed T) {
	_ = json.Unmarshal(encode(object), &typed)
	return typed
}
