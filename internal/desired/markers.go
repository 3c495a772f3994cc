package desired

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/pattern"
	"github.com/fieldwatch/fieldwatch/internal/shape"
)

// ownersMarkers are the keys that the owner puts on its manifests, under "labels" and "annotations". They may have wildcards.
func (w *weighing) ownersMarkers() map[string][]string {
	managed, adds := &w.spec.Managed, &w.spec.Owner.Applies.Adds
	labels := slices.Concat(adds.Labels, managed.Labels, w.spec.Component.Labels, slices.Collect(maps.Keys(w.Terms.AddedLabels)))
	annotations := slices.Concat(adds.Annotations, managed.Annotations, w.spec.Component.Annotations)
	for _, objects := range managed.HeldByOwnerOn {
		labels = append(labels, objects.Labels...)
		annotations = append(annotations, objects.Annotations...)
	}
	return map[string][]string{"labels": labels, "annotations": annotations}
}

// podTemplates are the places at which Kubernetes' workloads have one.
var podTemplates = [][]string{{"spec", "template"}, {"spec", "jobTemplate"}, {"spec", "jobTemplate", "spec", "template"}}

// withOwnersMarkers adds the live labels and annotations that the owner puts on its manifests. It changes the manifest.
func (w *weighing) withOwnersMarkers(manifest *unstructured.Unstructured) *unstructured.Unstructured {
	places := [][]string{nil}
	if w.spec.Owner.Applies.AddsToTemplates {
		places = append(places, podTemplates...)
		w.markClaimTemplates(manifest)
	}
	for _, place := range places {
		for _, keys := range w.copyMarkers(mapAt(manifest.Object, place...), mapAt(w.Live.Object, place...)) {
			path := pathOf(slices.Concat(place, keys))
			if w.owner.Entry == nil || !w.owner.Entry.Holds(path) {
				w.owner.Guessed.Insert(path)
			}
		}
	}
	return manifest
}

// markClaimTemplates guesses nothing, because a StatefulSet's claim templates cannot be edited.
func (w *weighing) markClaimTemplates(manifest *unstructured.Unstructured) {
	sent, _ := mapAt(manifest.Object, "spec")["volumeClaimTemplates"].([]any)
	live, _ := mapAt(w.Live.Object, "spec")["volumeClaimTemplates"].([]any)
	for i := range min(len(sent), len(live)) {
		to, _ := sent[i].(shape.Tree)
		from, _ := live[i].(shape.Tree)
		w.copyMarkers(to, from)
	}
}

// copyMarkers takes an object or a template, either of which may be nil. It returns the keys that lead to each copy.
func (w *weighing) copyMarkers(to, from shape.Tree) (copied [][]string) {
	if to == nil {
		return nil
	}
	for where, markers := range w.ownersMarkers() {
		for key, value := range mapAt(from, "metadata", where) {
			_, isSent := mapAt(to, "metadata", where)[key]
			isMarker := slices.ContainsFunc(markers, func(marker string) bool {
				markerKey, _, _ := strings.Cut(marker, "=")
				return pattern.Matches(markerKey, key)
			})
			if isMarker && !isSent && key != w.lastManifestKey() {
				setMarker(to, where, key, value)
				copied = append(copied, []string{"metadata", where, key})
			}
		}
	}
	return copied
}

// setMarker sets a label or an annotation. The others stay as they are, even the null ones that SetLabels would drop.
func setMarker(object shape.Tree, where, key string, value any) {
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
