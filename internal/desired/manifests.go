package desired

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/policies"
)

// LastManifestKey is the annotation in which a client-side owner other than Helm keeps its last manifest.
func LastManifestKey(spec *policies.FieldPolicySpec) string {
	return cmp.Or(spec.Owner.Applies.LastManifestIn, corev1.LastAppliedConfigAnnotation)
}

func (w *weighing) lastManifestKey() string {
	return LastManifestKey(w.spec)
}

// findManifests falls back on the last manifest for the next one, which makes it an unchanged upgrade.
func (w *weighing) findManifests() {
	owner := w.owner
	owner.Guessed = fieldpath.NewSet()
	if owner.IsHelm {
		w.findHelmsManifests()
		return
	}
	key := w.lastManifestKey()
	text, hasAnnotation := w.Live.GetAnnotations()[key]
	if owner.Method == policies.ThreeWay && (hasAnnotation || w.spec.Owner.Applies.LastManifestIn != "") {
		owner.LastManifestIn = key
	}
	// Whoever ran kubectl apply last holds the annotation, and it is then that person's manifest.
	isOwners := owner.Entry != nil && owner.Entry.Holds(fieldpath.MakePathOrDie("metadata", "annotations", key))
	if last, err := decode(text); err == nil && isOwners && !owner.Method.IsServerSide() && last.GetAPIVersion() == w.Live.GetAPIVersion() {
		last.SetNamespace(w.Live.GetNamespace())
		owner.Previous = withoutStatus(last)
	}
	owner.Next = owner.Previous
	if w.Given != nil {
		owner.Next = w.withOwnersMarkers(withoutStatus(w.Given))
	}
	owner.Last = cmp.Or(owner.Previous, owner.Next)
}

func (w *weighing) findHelmsManifests() {
	owner := w.owner
	last := withoutStatus(w.Release.Manifest(KeyOf(w.Live)))
	next := cmp.Or(withoutStatus(w.Given), last)
	if next == nil {
		return
	}
	owner.Next, owner.Last = w.withOwnersMarkers(w.Helm.Mark(next)), next
	if last != nil {
		last.SetAPIVersion(next.GetAPIVersion()) // Helm compares the two as they are.
		owner.Last, owner.Previous = last, w.Helm.Mark(last)
	}
}

// withoutStatus returns a copy, or nil for nil. An apply of the object does not reach its status.
func withoutStatus(manifest *unstructured.Unstructured) *unstructured.Unstructured {
	if manifest == nil {
		return nil
	}
	copied := manifest.DeepCopy()
	delete(copied.Object, "status")
	return copied
}
