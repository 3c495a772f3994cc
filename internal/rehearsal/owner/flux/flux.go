// Package flux has two owners: Flux's kustomize-controller, and its helm-controller, which has Helm built in.
package flux

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Destination is a part of a Kustomization's spec and of a HelmRelease's. It is exported for the decoder.
type Destination struct {
	// KubeConfig is set if the resource deploys to another cluster.
	KubeConfig *struct{} `json:"kubeConfig"`
}

// governorOf follows the two labels by which a controller names its resource.
func governorOf(kind policies.Governor, labels map[string]string) cluster.Key {
	key := cluster.Key{GroupKind: schema.ParseGroupKind(string(kind))}
	key.Namespace, key.Name = strings.Clone(labels[key.Group+"/namespace"]), strings.Clone(labels[key.Group+"/name"])
	return key
}

func isGovernedBy(kind policies.Governor, spec *policies.FieldPolicySpec, object *ownership.Object) bool {
	return slices.Contains(spec.Owner.GovernedBy, kind) && governorOf(kind, object.Labels).Name != ""
}

// governsHere is false for a namesake of the object's governor that deploys to another cluster. The defaults are then assumed.
func (c Destination) governsHere(settings *owner.Settings) bool {
	if c.KubeConfig != nil {
		settings.Governor = owner.Governor{Kind: settings.Governor.Kind}
	}
	return c.KubeConfig == nil
}

func keyOf(kind policies.Governor, component owner.Component) cluster.Key {
	return cluster.Key{GroupKind: schema.ParseGroupKind(string(kind)), Namespace: component.Governor.Namespace, Name: component.Governor.Name}
}

// marked returns a copy with the two labels.
func marked(kind policies.Governor, component owner.Component, object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	if key := keyOf(kind, component); component.IsGoverned() {
		owner.SetMarker(object.Object, "labels", key.Group+"/name", key.Name)
		owner.SetMarker(object.Object, "labels", key.Group+"/namespace", key.Namespace)
	}
	return object
}

// hasMarker takes a label or an annotation, in any letter case. The object may be nil.
func hasMarker(object *unstructured.Unstructured, key, value string) bool {
	return object != nil && (strings.EqualFold(object.GetLabels()[key], value) || strings.EqualFold(object.GetAnnotations()[key], value))
}

// commonMetadata has the labels and the annotations that a resource puts on all of its manifests, under those two words.
type commonMetadata map[string]map[string]string

// on changes the manifest, and returns it.
func (c commonMetadata) on(manifest *unstructured.Unstructured) *unstructured.Unstructured {
	for where, markers := range c {
		for key, value := range markers {
			owner.SetMarker(manifest.Object, where, key, value)
		}
	}
	return manifest
}
