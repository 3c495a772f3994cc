package desired

import (
	"cmp"
	"math"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
)

var metadataFields = fieldpath.NewSet(fieldpath.MakePathOrDie("metadata"), fieldpath.MakePathOrDie("status"))

func holdsOnlyMetadata(entry *ownership.LedgerEntry) bool {
	return entry.Fields.RecursiveDifference(metadataFields).Empty()
}

// ownersEntries leaves out those of subresources, which an apply of the object never writes to.
func (w *weighing) ownersEntries(operation metav1.ManagedFieldsOperationType) []*ownership.LedgerEntry {
	return slices.DeleteFunc(slices.Clone(w.ledger.Entries), func(entry *ownership.LedgerEntry) bool {
		return !w.spec.Owner.HasManager(entry.Manager) || entry.Operation != operation || entry.Subresource != ""
	})
}

// findEntry picks the name under which the owner applies. Its other entries are small ones for a label or a finalizer, or are left over.
func (w *weighing) findEntry() {
	owner := w.owner
	updates := w.ownersEntries(metav1.ManagedFieldsOperationUpdate)
	if !owner.Method.IsServerSide() {
		owner.Entry, _ = w.mainEntry(updates)
	} else {
		owner.Entry, owner.EntryInDoubt = w.mainEntry(w.ownersEntries(metav1.ManagedFieldsOperationApply))
	}
	switch {
	case owner.Entry != nil:
		owner.Manager = owner.Entry.Manager
	case owner.MethodFrom == FromGovernor && w.Terms.Manager != "":
		owner.Manager = w.Terms.Manager
	case len(updates) > 0 && (!owner.IsHelm || w.movesToServerSide()):
		previous, _ := w.mainEntry(updates)
		owner.Manager = previous.Manager
	case owner.Method.IsServerSide():
		// Whoever holds the owner's marker through an update made the object anew, and is not the owner.
		owner.Manager = w.defaultManager()
		owner.EntryInDoubt = true
		w.spec = &w.Policy.Spec
	default:
		owner.Manager = w.defaultManager()
	}
}

// mainEntry returns the largest entry, or a newer one that holds some of the same fields, as it does after a change of name.
func (w *weighing) mainEntry(entries []*ownership.LedgerEntry) (main *ownership.LedgerEntry, hasRivals bool) {
	lastManifest := fieldpath.MakePathOrDie("metadata", "annotations", w.lastManifestKey())
	for _, entry := range entries {
		if !entry.IsApply() && entry.Holds(lastManifest) {
			return entry, false
		}
	}
	if withContent := slices.DeleteFunc(slices.Clone(entries), holdsOnlyMetadata); len(withContent) > 0 {
		entries = withContent
	}
	if len(entries) == 0 {
		return nil, false
	}
	largest := slices.MaxFunc(entries, func(a, b *ownership.LedgerEntry) int { return a.Fields.Size() - b.Fields.Size() })
	rivals := slices.DeleteFunc(slices.Clone(entries), func(entry *ownership.LedgerEntry) bool {
		return entry != largest && entry.Fields.Leaves().Intersection(largest.Fields).Empty()
	})
	newest := slices.MaxFunc(rivals, func(a, b *ownership.LedgerEntry) int {
		// Of two in one second, the smaller one has dropped what the other goes on holding.
		return cmp.Or(cmp.Compare(writtenAt(a), writtenAt(b)), b.Fields.Size()-a.Fields.Size())
	})
	return newest, len(rivals) > 1
}

// writtenAt puts an entry without a time last: it comes from an apply of values that were already there.
func writtenAt(entry *ownership.LedgerEntry) int64 {
	if entry.Time == nil {
		return math.MaxInt64
	}
	return entry.Time.Unix()
}
