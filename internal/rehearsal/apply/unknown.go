package apply

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
)

// WithoutUnknownFields returns a copy that lacks what a built-in kind's Go type has no place for.
func WithoutUnknownFields(manifest *unstructured.Unstructured) *unstructured.Unstructured {
	manifest = manifest.DeepCopy()
	typed := builtIn(manifest.GroupVersionKind())
	if typed == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Object, typed) != nil {
		return manifest
	}
	if known, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed); err == nil {
		keepKnown(manifest.Object, known)
	}
	return manifest
}

func keepKnown(value, known any) {
	switch value := value.(type) {
	case shape.Tree:
		members, _ := known.(shape.Tree)
		for key, member := range value {
			if keepKnown(member, members[key]); members[key] == nil {
				delete(value, key)
			}
		}
	case []any:
		items, _ := known.([]any)
		for i := range min(len(value), len(items)) {
			keepKnown(value[i], items[i])
		}
	}
}
