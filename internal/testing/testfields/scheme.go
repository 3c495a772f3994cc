package testfields

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// scheme converts, defaults and creates the objects of a kind for the field manager.
type scheme struct{ kind Kind }

func (s scheme) as(object *unstructured.Unstructured, version string) *unstructured.Unstructured {
	result := object.DeepCopy()
	result.SetGroupVersionKind(s.kind.WithVersion(version))
	if s.kind.Convert != nil {
		s.kind.Convert(result.Object, version)
	}
	return result
}

func (s scheme) ConvertToVersion(object runtime.Object, target runtime.GroupVersioner) (runtime.Object, error) {
	kind, _ := target.KindForGroupVersionKinds([]schema.GroupVersionKind{object.GetObjectKind().GroupVersionKind()})
	if kind == object.GetObjectKind().GroupVersionKind() {
		return object, nil
	}
	return s.as(object.(*unstructured.Unstructured), kind.Version), nil
}

func (s scheme) Default(object runtime.Object) {
	if s.kind.Default != nil {
		s.kind.Default(object.(*unstructured.Unstructured).Object)
	}
}

func (scheme) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object, nil
}

// The field manager calls neither of these.

func (scheme) Convert(_, _, _ any) error { return errors.ErrUnsupported }

func (scheme) ConvertFieldLabel(schema.GroupVersionKind, string, string) (string, string, error) {
	return "", "", errors.ErrUnsupported
}
