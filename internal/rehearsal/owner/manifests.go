package owner

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/policies"
)

// takeRecordedManifests falls back on the last manifest for the next one, which makes it an unchanged run.
func (a *Apply) takeRecordedManifests(settings Settings) {
	record := settings.Record
	last := withoutStatus(record.Last)
	next := cmp.Or(withoutStatus(a.Given), last)
	if next == nil {
		return
	}
	a.Next, a.Last = a.withOwnersMarkers(record.Mark(next), settings.AddedLabels), next
	for _, attempted := range record.Attempted {
		attempted.SetAPIVersion(next.GetAPIVersion())
		a.Attempted = append(a.Attempted, record.Mark(withoutStatus(attempted)))
	}
	switch {
	case last != nil:
		last.SetAPIVersion(next.GetAPIVersion()) // The owner compares the two as they are.
		a.Last = last
		a.Previous = a.withOwnersMarkers(record.Mark(last), settings.AddedLabels)
		a.Listing = Listed
		a.beforePrevious = record.BeforeLast
	case record.IsRead && len(a.Attempted) > 0:
		a.Last, a.Previous = a.Next, a.Attempted[0]
	case record.IsRead:
		a.Last = a.Next
		a.Listing = NotListed
	}
}

// takeAnnotatedManifests is for an owner that keeps its last manifest in the object, or nowhere.
func (a *Apply) takeAnnotatedManifests(settings Settings) {
	owner := &a.Ownership.Spec.Owner
	a.LastManifestKey = habits.LastManifestKey(owner)
	text, hasAnnotation := a.Live.GetAnnotations()[a.LastManifestKey]
	if a.Method == policies.ThreeWay && (hasAnnotation || owner.Applies.LastManifestIn != "") {
		a.LastManifestIn = a.LastManifestKey
	}
	// Whoever ran kubectl apply last holds the annotation, and it is then that person's manifest.
	isOwners := a.Entry != nil && a.Entry.Holds(fieldpath.MakePathOrDie("metadata", "annotations", a.LastManifestKey))
	isInUse := isOwners && !a.Method.IsServerSide()
	if last, isManifest := Decode(text); isInUse && isManifest && last.GetAPIVersion() == a.APIVersion {
		last.SetNamespace(a.Namespace)
		a.Previous = withoutStatus(last)
	}
	a.Next = a.Previous
	if a.Given != nil {
		a.Next = a.withOwnersMarkers(withoutStatus(a.Given), settings.AddedLabels)
	}
	a.Last = cmp.Or(a.Previous, a.Next)
}

// takeBase lets --base decide what counts as someone's change. A client-side owner still patches from its own last manifest.
func (a *Apply) takeBase(settings Settings) {
	base := withoutStatus(a.Base.Manifest)
	if base == nil {
		a.Previous = nil
		a.Listing = NotListed
		return
	}
	if settings.Record != nil {
		base = settings.Record.Mark(base)
	}
	a.Previous = a.withOwnersMarkers(base, settings.AddedLabels)
	a.Listing = Listed
	if a.Given == nil {
		a.Next = a.Previous
		a.Last = cmp.Or(a.Last, a.Next)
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
