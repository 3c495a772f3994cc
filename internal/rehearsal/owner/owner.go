// Package owner says what an owner will do. Each owner has a folder below this one, in which it turns what
// can be read of a component into a Run. This package has the run's types, and what goes by a policy alone.
package owner

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Interface is one kind of owner. It is safe to share, and makes only reads.
type Interface interface {
	// Claim reports whether this owner applies an object that a policy manages, and as part of which component.
	Claim(ctx context.Context, spec *policies.FieldPolicySpec, object *ownership.Object) (Component, bool)
	// Components returns those of which the owner keeps a record. It may leave out those without objects in a namespace.
	Components(ctx context.Context, namespace string) ([]Component, error)
	// Inventory returns what the owner last sent for a component. It is empty if the owner keeps no record that the user may read.
	Inventory(ctx context.Context, component Component) (Inventory, error)
	// Mark returns an object with the markers that make it a component's. It does not change its argument.
	Mark(component Component, object *unstructured.Unstructured) *unstructured.Unstructured
	// IsHook reports whether these annotations make an object one of this owner's hooks, which it does not keep applied.
	IsHook(annotations map[string]string) bool
	// Uninstalls returns the objects that the owner deletes when one of its own resources changes, or goes if after is nil.
	Uninstalls(ctx context.Context, before, after *unstructured.Unstructured) ([]*unstructured.Unstructured, error)
	// NoteOnChange says how to gate the run that a change of one of its own resources starts. It may be zero.
	NoteOnChange(live, next *unstructured.Unstructured) reason.Reason
	// Run says what the owner will do with a component's objects.
	Run(ctx context.Context, reading Reading) *Run
}

// Component is a release, an application or a module.
type Component struct {
	Name, Namespace string
	// Record names the owner's own record of the component, such as a Helm release. It is zero if there is none.
	Record types.NamespacedName
	// Governor names the resource that lists the component's objects and says how to apply them, if that is known.
	Governor types.NamespacedName
}

// IsListed reports whether either of the two names the component's objects.
func (c Component) IsListed() bool {
	return c.HasRecord() || c.IsGoverned()
}

// IsGoverned reports whether the governor is known.
func (c Component) IsGoverned() bool {
	return c.Governor.Name != ""
}

// HasRecord reports whether the owner keeps one.
func (c Component) HasRecord() bool {
	return c.Record.Name != ""
}

// Inventory has each object's last manifest as JSON, which takes a tenth of the memory.
// The text is empty if the owner keeps only the object's name.
type Inventory map[cluster.Key]string

// Has reports whether the owner sent an object last time.
func (i Inventory) Has(key cluster.Key) bool {
	_, isListed := i[key]
	return isListed
}

// Manifest returns a copy of what the owner sent, or nil if that is not known.
func (i Inventory) Manifest(key cluster.Key) *unstructured.Unstructured {
	manifest, isManifest := Decode(i[key])
	if isManifest {
		manifest.SetNamespace(key.Namespace)
	}
	return manifest
}

// Decode reads a manifest from JSON. It returns no error, because the decoder's would quote the text.
func Decode(text string) (manifest *unstructured.Unstructured, isManifest bool) {
	manifest = &unstructured.Unstructured{}
	if manifest.UnmarshalJSON([]byte(text)) != nil || manifest.GetAPIVersion() == "" {
		return nil, false
	}
	return manifest, true
}
