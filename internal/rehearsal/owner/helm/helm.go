// Package helm is Helm 3 and 4, and any program that has Helm built in.
package helm

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/generic"
	"github.com/fieldwatch/fieldwatch/policies"
)

// What Helm adds to each manifest that it sends.
const (
	managedByKey        = "app.kubernetes.io/managed-by"
	releaseNameKey      = habits.HelmRelease
	releaseNamespaceKey = "meta.helm.sh/release-namespace"
)

// annotations are those of Helm 4.3.
var annotations = owner.KnownKeys{
	Prefix:   "helm.sh/",
	Modelled: "hook hook-delete-policy hook-weight resource-policy",
	Harmless: "chart created hook-output-log-policy revision version",
}

// Owner upgrades releases.
type Owner struct {
	generic.Owner
	Releases   *Releases
	renderings []*Rendering
}

// New reads no release until one is needed. The renderings are those among the next manifests.
func New(base generic.Owner, renderings []*Rendering) *Owner {
	releases := NewReleases(base.Cluster)
	if slices.ContainsFunc(renderings, func(rendering *Rendering) bool { return rendering.version != nil }) {
		releases = NewDriversReleases(base.Cluster) // Helm has run in this process's environment.
	}
	return &Owner{Owner: base, Releases: releases, renderings: renderings}
}

// Component returns that of a release.
func Component(release types.NamespacedName) owner.Component {
	return owner.Component{Name: release.Name, Namespace: release.Namespace, Record: release}
}

// renderingOf returns the zero value if no manifest came from Helm.
func (o *Owner) renderingOf(component owner.Component) *Rendering {
	for _, rendering := range o.renderings {
		if rendering.Release == component.Record || rendering.Release.Name == "" {
			return rendering
		}
	}
	return &Rendering{}
}

// ReleaseOf returns the release that an object's annotations name. It is zero if they name none.
func ReleaseOf(annotations map[string]string) types.NamespacedName {
	return types.NamespacedName{Namespace: strings.Clone(annotations[releaseNamespaceKey]), Name: strings.Clone(annotations[releaseNameKey])}
}

// componentOf gives a component its release's namespace.
func componentOf(spec *policies.FieldPolicySpec, object *ownership.Object) owner.Component {
	component := generic.ComponentOf(spec, object)
	component.Record = ReleaseOf(object.Annotations)
	component.Name = cmp.Or(component.Name, component.Record.Name)
	component.Namespace = cmp.Or(component.Record.Namespace, component.Namespace)
	return component
}

// Claim tells Helm's objects from those that another owner has taken over, or has rendered from a chart, with Helm's annotations.
func (o *Owner) Claim(ctx context.Context, spec *policies.FieldPolicySpec, object *ownership.Object) (owner.Component, bool) {
	component := componentOf(spec, object)
	// Under a policy of Helm's, an object without the annotations is a hook, or has lost them.
	if isHelms := slices.Contains(spec.Managed.Annotations, releaseNameKey); isHelms || !component.HasRecord() {
		return component, isHelms
	}
	isInstalled := func() bool {
		_, err := o.Releases.Open(ctx, component.Record)
		return !IsUnavailable(err) // The inventory reports any other failure.
	}
	if !object.Tracked() {
		return component, isInstalled()
	}
	return component, slices.ContainsFunc(object.Holders("metadata", "annotations", releaseNameKey), func(manager string) bool {
		return spec.Owner.HasManager(manager) && (strings.Contains(manager, "helm") || isInstalled())
	})
}

// Components returns the releases.
func (o *Owner) Components(ctx context.Context, namespace string) (components []owner.Component, err error) {
	names, err := o.Releases.List(ctx, namespace)
	for _, name := range names {
		components = append(components, Component(name))
	}
	return components, err
}

// Inventory is the manifest of the revision that an upgrade starts from.
func (o *Owner) Inventory(ctx context.Context, component owner.Component) (owner.Inventory, error) {
	release, err := o.Releases.Open(ctx, component.Record)
	if IsUnavailable(err) || !o.renderingOf(component).Failure.IsZero() {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if release.Name.Namespace != component.Namespace {
		return nil, nil // A program has stored it apart from its objects, and claims those itself.
	}
	return release.Manifests, nil
}

// Mark adds Helm's label and its two annotations. On the way, Helm makes an empty text of each that is null.
func (*Owner) Mark(component owner.Component, object *unstructured.Unstructured) *unstructured.Unstructured {
	if !component.HasRecord() {
		return object
	}
	marked := object.DeepCopy()
	marked.SetLabels(marked.GetLabels())
	marked.SetAnnotations(marked.GetAnnotations())
	owner.SetMarker(marked.Object, "labels", managedByKey, "Helm")
	owner.SetMarker(marked.Object, "annotations", releaseNameKey, component.Record.Name)
	owner.SetMarker(marked.Object, "annotations", releaseNamespaceKey, component.Namespace)
	return marked
}

// IsHook takes tests too.
func (*Owner) IsHook(annotations map[string]string) bool {
	return annotations[hookKey] != ""
}
