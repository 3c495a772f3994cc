package apply

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
)

// WithoutUnknownFields returns a copy that lacks what a built-in kind's Go type has no place for.
func WithoutUnknownFields(manifest *unstructured.Unstructured) *unstructured.Unstructured {
	return besideGoType(manifest, func(parent shape.Tree, key string, decoded any) {
		if decoded == nil {
			delete(parent, key)
		}
	})
}

// memberEdit may change one member of a map, for which the Go type has a decoded value or nil.
type memberEdit func(parent shape.Tree, key string, decoded any)

// besideGoType edits each member of a copy. It edits none if the manifest fits no Go type.
func besideGoType(manifest *unstructured.Unstructured, edit memberEdit) *unstructured.Unstructured {
	manifest = manifest.DeepCopy()
	typed := builtIn(manifest.GroupVersionKind())
	if typed == nil {
		return manifest
	}
	if decoded, err := through(typed, manifest.Object, false); err == nil {
		edit.below(manifest.Object, decoded)
	}
	return manifest
}

// through returns content as it comes back out of a Go type.
func through(typed runtime.Object, content shape.Tree, refusesUnknownFields bool) (shape.Tree, error) {
	if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(content, typed, refusesUnknownFields); err != nil {
		return nil, err
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
}

func (edit memberEdit) below(value, decoded any) {
	switch value := value.(type) {
	case shape.Tree:
		members, _ := decoded.(shape.Tree)
		for key, member := range value {
			edit.below(member, members[key])
			edit(value, key, members[key])
		}
	case []any:
		items, _ := decoded.([]any)
		for i := range min(len(value), len(items)) {
			edit.below(value[i], items[i])
		}
	}
}
