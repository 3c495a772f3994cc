// Package governor reads the resource that tells an owner how to apply an object: an Argo CD
// Application, a Flux Kustomization or HelmRelease, or a Gardener ManagedResource.
package governor

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Terms are what a governor says about one object. The zero value stands for the owner's defaults.
type Terms struct {
	// Name is the governor's, as people write it. It is empty if there is none, or if it could not be read.
	Name string
	// Component is the one that the governor stands for, where an object's own markers may not show it.
	Component string
	// Unread is the kind of a governor that should exist, and could not be read.
	Unread string
	// IsPaused is true if the owner applies nothing by itself until the governor is resumed.
	IsPaused bool

	// Method and Manager are empty where the terms leave them open.
	Method  policies.Method
	Manager string
	// Recreates is true if the owner deletes and creates an object whose update is refused.
	Recreates bool
	// Overwrites names the parts of metadata in which a replace keeps nothing of the live object's.
	Overwrites []string

	// Ignored are JSON Pointers to the fields whose live values the owner keeps.
	Ignored []string
	// IsAutoscaled is true if a HorizontalPodAutoscaler targets the object. It is looked up only for an owner that cares.
	IsAutoscaled bool
	// Unevaluated describes a rule that may keep the owner from changing a field, and that cannot be evaluated.
	Unevaluated string

	// AddedLabels are those that the owner puts on the manifest.
	AddedLabels map[string]string
	// ManifestAnnotations are those of the owner's last manifest, if the governor lists them.
	ManifestAnnotations map[string]string
}

// Governed is what a governor is looked up for.
type Governed struct {
	Live *unstructured.Unstructured
	// Manifest is the owner's next one, or nil.
	Manifest *unstructured.Unstructured
	Spec     *policies.FieldPolicySpec
}

// annotation prefers the manifest's, because that is what the owner goes by.
func (o Governed) annotation(key string) string {
	if o.Manifest != nil {
		return o.Manifest.GetAnnotations()[key]
	}
	return o.Live.GetAnnotations()[key]
}

// lookUp returns no terms if an object has none of that governor's marks, and no resource if that could not be read.
type lookUp func(context.Context, *Cluster, Governed) (*Terms, *unstructured.Unstructured)

var lookUps = map[policies.Governor]lookUp{
	policies.Application:     applicationTerms,
	policies.Kustomization:   kustomizationTerms,
	policies.HelmRelease:     helmReleaseTerms,
	policies.ManagedResource: managedResourceTerms,
}

// TermsOf takes the first of the policy's governors whose marks the object has.
func (c *Cluster) TermsOf(ctx context.Context, object Governed) Terms {
	var terms Terms
	for _, governor := range object.Spec.Owner.GovernedBy {
		found, resource := lookUps[governor](ctx, c, object)
		if found == nil {
			continue
		}
		terms = *found
		kind, _, _ := strings.Cut(string(governor), ".")
		if resource == nil {
			terms.Unread = kind
		} else {
			terms.Name = kind + " " + resource.GetNamespace() + "/" + resource.GetName()
			terms.IsPaused = isPaused(resource, object.Spec)
		}
		break
	}
	c.addAutoscaler(ctx, object, &terms)
	return terms
}

func isPaused(governor *unstructured.Unstructured, spec *policies.FieldPolicySpec) bool {
	parsed, err := ownership.FromObject(governor)
	return err == nil && slices.ContainsFunc(spec.PauseSigns(parsed), func(sign policies.PauseSign) bool { return sign.StopsController })
}
