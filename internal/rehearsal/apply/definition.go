package apply

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
)

// DefinitionKind is that of a CRD.
var DefinitionKind = apiextensionsv1.Kind("CustomResourceDefinition")

// Definition is one version of a custom kind, as a CRD that is not stored yet defines it.
type Definition struct {
	*Kind
	structure *structuralschema.Structural
}

// objectMeta is as much of every kind's metadata as a merge has to know.
const objectMeta = `{"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {
	"labels": {"type": "object", "additionalProperties": {"type": "string"}},
	"annotations": {"type": "object", "additionalProperties": {"type": "string"}},
	"finalizers": {"type": "array", "x-kubernetes-list-type": "set", "items": {"type": "string"}}}}`

// Redefines returns the kind whose schema a CRD's manifest changes or makes. The live CRD is nil if there is none.
func Redefines(manifest, live *unstructured.Unstructured) (kind schema.GroupKind, isChanged bool) {
	next := specOf(manifest)
	kind = schema.GroupKind{Group: next.Group, Kind: next.Names.Kind}
	return kind, live == nil || !equality.Semantic.DeepEqual(next.Versions, specOf(live).Versions)
}

func specOf(crd *unstructured.Unstructured) apiextensionsv1.CustomResourceDefinitionSpec {
	return Typed[apiextensionsv1.CustomResourceDefinition](crd).Spec
}

// NewDefinition returns an error if the CRD does not serve the kind in this version, or has no usable schema for it.
func NewDefinition(crd *unstructured.Unstructured, kind schema.GroupVersionKind) (*Definition, error) {
	versions := specOf(crd).Versions
	i := slices.IndexFunc(versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == kind.Version })
	if i < 0 || !versions[i].Served {
		return nil, cluster.ErrNotServed
	}
	structure, err := structureOf(versions[i])
	if err != nil {
		return nil, err
	}
	withoutDefaultedRequirements(structure)
	whole, metadata := structure.ToKubeOpenAPI(), spec.Schema{}
	_ = json.Unmarshal([]byte(objectMeta), &metadata) // It is a constant.
	whole.SetProperty("metadata", metadata).SetProperty("apiVersion", *spec.StringProperty()).SetProperty("kind", *spec.StringProperty())
	whole.AddExtension("x-kubernetes-group-version-kind", []any{shape.Tree{"group": kind.Group, "version": kind.Version, "kind": kind.Kind}})
	converter, err := managedfields.NewTypeConverter(map[string]*spec.Schema{kind.Kind: whole}, false)
	if err != nil {
		return nil, err
	}
	merging, err := NewKind(kind, converter)
	if err != nil {
		return nil, err
	}
	return &Definition{Kind: merging, structure: structure}, nil
}

func structureOf(version apiextensionsv1.CustomResourceDefinitionVersion) (*structuralschema.Structural, error) {
	if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
		return nil, cluster.ErrNotServed
	}
	var properties apiextensions.JSONSchemaProps
	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &properties, nil)
	if err != nil {
		return nil, err
	}
	return structuralschema.NewStructural(&properties)
}

// withoutDefaultedRequirements stands in for the API server's defaulting, which comes before its validation.
func withoutDefaultedRequirements(structure *structuralschema.Structural) {
	visitor := structuralschema.Visitor{Structural: func(part *structuralschema.Structural) bool {
		if rules := part.ValueValidation; rules != nil {
			rules.Required = slices.DeleteFunc(rules.Required, func(name string) bool { return part.Properties[name].Default.Object != nil })
		}
		return true
	}}
	visitor.Visit(structure)
}

// pruned returns an object as the API server will read it, and the fields that it loses.
func (d *Definition) pruned(object *unstructured.Unstructured) (_ *unstructured.Unstructured, lost []string) {
	copied := object.DeepCopy()
	tracking := structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
	return copied, pruning.PruneWithOptions(copied.Object, d.structure, true, tracking)
}

func (d *Definition) undelivered(manifest *unstructured.Unstructured) (lost []Undelivered) {
	_, unknown := d.pruned(manifest)
	for _, field := range unknown {
		lost = append(lost, Undelivered{Path: "." + field, Warning: "the next CRD does not declare " + field})
	}
	return lost
}

// validate does not evaluate the CRD's rules in CEL.
func (d *Definition) validate(result *unstructured.Unstructured, intent Intent) error {
	if _, unknown := d.pruned(intent.Next); len(unknown) > 0 && intent.refusesUnknownFields() {
		return apierrors.NewBadRequest("the next CRD does not declare " + strings.Join(unknown, ", "))
	}
	stored, _ := d.pruned(result)
	if err := validate.AgainstSchema(d.structure.ToKubeOpenAPI(), withoutNulls(stored.Object), strfmt.Default); err != nil {
		return apierrors.NewBadRequest("by the next CRD, " + err.Error())
	}
	return nil
}
