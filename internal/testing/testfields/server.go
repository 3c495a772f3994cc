// Package testfields runs Kubernetes' own field manager without a server, for property tests.
package testfields

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/yaml"
)

// Tree is decoded JSON of any shape.
type Tree = map[string]any

// Kind describes a kind to the field manager.
type Kind struct {
	schema.GroupKind
	Versions []string
	// Properties is the OpenAPI schema of the top-level keys, as YAML.
	Properties string
	// Convert, if set, respells an object's content for a version.
	Convert func(content Tree, version string)
	// Default, if set, fills in an object's content.
	Default func(content Tree)
	// KeepsNulls is true of a custom kind whose fields are nullable, or not declared.
	KeepsNulls bool
}

// Server writes objects of one kind as the API server does.
type Server struct {
	// Types is the kind's schema.
	Types    managedfields.TypeConverter
	kind     Kind
	managers map[[2]string]*managedfields.FieldManager
}

// NewServer panics on a broken schema, which is a fault of the test.
func NewServer(kind Kind) *Server {
	var object spec.Schema
	object.Type = []string{"object"}
	must(json.Unmarshal(value(yaml.YAMLToJSON([]byte(kind.Properties+`
apiVersion: {type: string}
kind: {type: string}
metadata: {type: object, x-kubernetes-preserve-unknown-fields: true}`))), &object.Properties))
	var kinds []any
	for _, version := range kind.Versions {
		kinds = append(kinds, Tree{"group": kind.Group, "version": version, "kind": kind.Kind})
	}
	object.AddExtension("x-kubernetes-group-version-kind", kinds)
	return NewServerOfTypes(kind, value(managedfields.NewTypeConverter(map[string]*spec.Schema{kind.Kind: &object}, false)))
}

// NewServerOfTypes takes the kind's schema from elsewhere, such as client-go's for the built-in kinds.
func NewServerOfTypes(kind Kind, types managedfields.TypeConverter) *Server {
	s := &Server{Types: types, kind: kind, managers: map[[2]string]*managedfields.FieldManager{}}
	for _, version := range kind.Versions {
		for _, subresource := range []string{"", "status", "scale"} {
			served := kind.WithVersion(version)
			s.managers[[2]string{served.GroupVersion().String(), subresource}] = value(
				managedfields.NewDefaultFieldManager(types, scheme{kind: kind}, scheme{kind: kind},
					scheme{kind: kind}, served, served.GroupVersion(), subresource, nil))
		}
	}
	return s
}

// Request is one write, in the version of its object.
type Request struct {
	Object               *unstructured.Unstructured
	Manager, Subresource string
	Apply, Force         bool
}

// Write returns the object that would be stored. live is nil for a create.
func (s *Server) Write(live *unstructured.Unstructured, request Request) (*unstructured.Unstructured, error) {
	kind := request.Object.GroupVersionKind()
	object := request.Object.DeepCopy()
	if live == nil {
		live = &unstructured.Unstructured{}
		live.SetGroupVersionKind(kind)
	}
	manager := s.managers[[2]string{object.GetAPIVersion(), request.Subresource}]
	converted := s.As(live, kind.Version)
	var written runtime.Object
	var err error
	if request.Apply {
		written, err = manager.Apply(converted, object, request.Manager, request.Force)
	} else {
		scheme{kind: s.kind}.Default(object)
		written, err = manager.Update(converted, object, request.Manager)
	}
	if err != nil {
		return nil, err
	}
	result := written.(*unstructured.Unstructured).DeepCopy()
	if !s.kind.KeepsNulls {
		pruneNulls(result.Object)
	}
	return result, nil
}

// As returns a copy of an object in a version.
func (s *Server) As(object *unstructured.Unstructured, version string) *unstructured.Unstructured {
	return scheme{kind: s.kind}.as(object, version)
}

// pruneNulls does what the API server does to a custom resource.
func pruneNulls(value any) {
	switch value := value.(type) {
	case Tree:
		for key, member := range value {
			pruneNulls(member)
			if member == nil {
				delete(value, key)
			}
		}
	case []any:
		for _, item := range value {
			pruneNulls(item)
		}
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func value[T any](result T, err error) T {
	must(err)
	return result
}
