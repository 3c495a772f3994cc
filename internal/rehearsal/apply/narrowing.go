package apply

import (
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Narrowing is a change of a CRD after which the API server prunes a field that it has stored so far.
type Narrowing struct {
	Kind string
	// Resource has the version in which the objects are stored.
	Resource schema.GroupVersionResource
	next     Definition
}

// NarrowingOf returns nil unless the next CRD lacks a field that the live one has.
func NarrowingOf(live, next *unstructured.Unstructured) *Narrowing {
	was, is := specOf(live), specOf(next)
	type version = apiextensionsv1.CustomResourceDefinitionVersion
	stored := slices.IndexFunc(was.Versions, func(v version) bool { return v.Storage })
	same := slices.IndexFunc(is.Versions, func(v version) bool { return stored >= 0 && v.Name == was.Versions[stored].Name })
	if same < 0 {
		return nil // The API server refuses to drop that version.
	}
	before, beforeErr := structureOf(was.Versions[stored])
	after, afterErr := structureOf(is.Versions[same])
	if beforeErr != nil || afterErr != nil || !dropsField(before, after) {
		return nil
	}
	resource := schema.GroupVersionResource{Group: was.Group, Version: was.Versions[stored].Name, Resource: was.Names.Plural}
	return &Narrowing{Kind: was.Names.Kind, Resource: resource, next: Definition{structure: after}}
}

func dropsField(before, after *structuralschema.Structural) bool {
	switch {
	case before == nil:
		return false
	case after == nil, before.XPreserveUnknownFields && !after.XPreserveUnknownFields:
		return true
	case dropsField(before.Items, after.Items), dropsField(valuesOf(before), valuesOf(after)):
		return true
	}
	for name, property := range before.Properties {
		next, isDeclared := after.Properties[name]
		if (isDeclared && dropsField(&property, &next)) || (!isDeclared && !after.XPreserveUnknownFields) {
			return true
		}
	}
	return false
}

func valuesOf(structure *structuralschema.Structural) *structuralschema.Structural {
	if structure.AdditionalProperties == nil {
		return nil
	}
	return structure.AdditionalProperties.Structural
}

// Lost returns the fields that an object loses, as in spec.ports[0].name. It leaves out the status, which a controller writes again.
func (n *Narrowing) Lost(object *unstructured.Unstructured) []string {
	if object == nil {
		return nil
	}
	_, lost := n.next.pruned(object)
	return slices.DeleteFunc(lost, func(field string) bool { return field == "status" || strings.HasPrefix(field, "status.") })
}
