package owner

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/policies"
)

// markerKeys are the keys that an owner puts on its manifests, under "labels" and "annotations". They may have wildcards.
type markerKeys map[string][]string

func markerKeysOf(spec *policies.FieldPolicySpec, addedLabels map[string]string) markerKeys {
	managed, adds := &spec.Managed, &spec.Owner.Applies.Adds
	labels := slices.Concat(adds.Labels, managed.Labels, spec.Component.Labels, slices.Collect(maps.Keys(addedLabels)))
	annotations := slices.Concat(adds.Annotations, managed.Annotations, spec.Component.Annotations)
	for _, objects := range managed.HeldByOwnerOn {
		labels = append(labels, objects.Labels...)
		annotations = append(annotations, objects.Annotations...)
	}
	return markerKeys{"labels": labels, "annotations": annotations}
}

func (m markerKeys) has(where, key string) bool {
	return slices.ContainsFunc(m[where], func(marker string) bool {
		markerKey, _, _ := strings.Cut(marker, "=")
		return pattern.Matches(markerKey, key)
	})
}

// podTemplates are the places at which Kubernetes' workloads have one.
var podTemplates = [][]string{{"spec", "template"}, {"spec", "jobTemplate"}, {"spec", "jobTemplate", "spec", "template"}}

// withOwnersMarkers adds the live labels and annotations that the owner puts on its manifests. It changes the manifest.
func (a *Apply) withOwnersMarkers(manifest *unstructured.Unstructured, addedLabels map[string]string) *unstructured.Unstructured {
	markers, places := markerKeysOf(a.Ownership.Spec, addedLabels), [][]string{nil}
	if a.Ownership.Spec.Owner.Applies.AddsToTemplates {
		places = append(places, podTemplates...)
		a.markClaimTemplates(manifest, markers)
	}
	for _, place := range places {
		for _, keys := range a.copyMarkers(markers, mapAt(manifest.Object, place...), mapAt(a.Live.Object, place...)) {
			path := pathOf(slices.Concat(place, keys))
			if a.Entry == nil || !a.Entry.Holds(path) {
				a.Guessed.Insert(path)
			}
		}
	}
	return manifest
}

// markClaimTemplates guesses nothing, because a StatefulSet's claim templates cannot be edited.
func (a *Apply) markClaimTemplates(manifest *unstructured.Unstructured, markers markerKeys) {
	sent, _ := mapAt(manifest.Object, "spec")["volumeClaimTemplates"].([]any)
	live, _ := mapAt(a.Live.Object, "spec")["volumeClaimTemplates"].([]any)
	for i := range min(len(sent), len(live)) {
		to, _ := sent[i].(shape.Tree)
		from, _ := live[i].(shape.Tree)
		a.copyMarkers(markers, to, from)
	}
}

// copyMarkers takes an object or a template, either of which may be nil. It returns the keys that lead to each copy.
func (a *Apply) copyMarkers(markers markerKeys, to, from shape.Tree) (copied [][]string) {
	if to == nil {
		return nil
	}
	adds := &a.Ownership.Spec.Owner.Applies.Adds
	added := markerKeys{"labels": adds.Labels, "annotations": adds.Annotations}
	for where := range markers {
		for key, value := range mapAt(from, "metadata", where) {
			_, isSent := mapAt(to, "metadata", where)[key]
			// The owner puts its own value over the manifest's. That is known only while it still holds the marker.
			isOverwritten := added.has(where, key) && a.Entry != nil && a.Entry.Holds(pathOf([]string{"metadata", where, key}))
			isMarker := markers.has(where, key) && key != habits.LastManifestKey(&a.Ownership.Spec.Owner)
			if isMarker && (!isSent || isOverwritten) {
				SetMarker(to, where, key, value)
				copied = append(copied, []string{"metadata", where, key})
			}
		}
	}
	return copied
}

// SetMarker sets a label or an annotation. The others stay as they are, even the null ones that SetLabels would drop.
func SetMarker(object shape.Tree, where, key string, value any) {
	for _, name := range []string{"metadata", where} {
		if mapAt(object, name) == nil {
			object[name] = shape.Tree{}
		}
		object = mapAt(object, name)
	}
	object[key] = value
}

// mapAt returns nil if the keys lead to no map.
func mapAt(object shape.Tree, keys ...string) shape.Tree {
	for _, key := range keys {
		object, _ = object[key].(shape.Tree)
	}
	return object
}

func pathOf(keys []string) fieldpath.Path {
	path := make(fieldpath.Path, len(keys))
	for i := range keys {
		path[i] = fieldpath.PathElement{FieldName: &keys[i]}
	}
	return path
}
