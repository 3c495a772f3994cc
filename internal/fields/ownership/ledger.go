package ownership

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// Ledger is an object's managedFields in their stored order, with every field set
// opened. It is for code that edits them, or that asks about many paths.
type Ledger struct {
	Entries  []*LedgerEntry
	isSecret bool
}

// LedgerEntry is one item of managedFields. It never changes.
type LedgerEntry struct {
	metav1.ManagedFieldsEntry
	// Fields has a Secret's stringData as data, which is where the values are.
	// A union or a difference shares its branches, so insert nothing into one.
	Fields *fieldpath.Set

	stored *fieldpath.Set
}

// LedgerOf opens an object's managedFields.
func LedgerOf(object *unstructured.Unstructured) (*Ledger, error) {
	return OpenLedger(object.GetManagedFields(), IsSecret(object))
}

// OpenLedger is LedgerOf for the entries alone.
func OpenLedger(entries []metav1.ManagedFieldsEntry, isSecret bool) (*Ledger, error) {
	ledger := &Ledger{isSecret: isSecret}
	for _, managed := range entries {
		stored := fieldpath.NewSet()
		if managed.FieldsV1 != nil && stored.FromJSON(strings.NewReader(managed.FieldsV1.GetRawString())) != nil {
			return nil, errBadEntries
		}
		ledger.Entries = append(ledger.Entries, ledger.newEntry(managed, stored))
	}
	return ledger, nil
}

func (l *Ledger) newEntry(managed metav1.ManagedFieldsEntry, stored *fieldpath.Set) *LedgerEntry {
	folded := entrySet{set: stored}
	if l.isSecret {
		folded.moveStringDataToData()
	}
	return &LedgerEntry{ManagedFieldsEntry: managed, Fields: folded.set, stored: stored}
}

// Find returns the entry that the API server would take for this one, or nil.
func (l *Ledger) Find(wanted metav1.ManagedFieldsEntry) *LedgerEntry {
	identity := identityOf(wanted)
	return l.find(&identity)
}

// IsSameEntry reports whether the API server takes two entries for one.
func IsSameEntry(a, b metav1.ManagedFieldsEntry) bool {
	return compareEntries(new(identityOf(a)), new(identityOf(b))) == 0
}

func (l *Ledger) find(wanted *ParsedEntry) *LedgerEntry {
	for _, entry := range l.Entries {
		identity := identityOf(entry.ManagedFieldsEntry)
		if compareEntries(&identity, wanted) == 0 {
			return entry
		}
	}
	return nil
}

// EntryOf returns the entry behind a holding of the same object.
func (l *Ledger) EntryOf(holding Holding) *LedgerEntry {
	return l.find(&holding.Entry)
}

// HoldingOf lists an entry's fields as Survey.Holdings does, as if the other entries of its name were the owner's.
func (l *Ledger) HoldingOf(wanted *LedgerEntry) Holding {
	const self = "" // No manager has this name.
	sets := make([]entrySet, len(l.Entries))
	for i, entry := range l.Entries {
		sets[i] = entrySet{manager: entry.Manager, set: entry.Fields}
		if entry == wanted {
			sets[i].manager = self
		}
	}
	walk := surveyWalk{manager: self, Survey: Survey{
		IsOwner:  func(manager string) bool { return manager == wanted.Manager },
		Expected: func(string, Path) bool { return false },
	}}
	walk.visitChildren(place{}, wanted.Fields, sets)
	return Holding{Entry: identityOf(wanted.ManagedFieldsEntry), Fields: walk.fields}
}

// Holders returns the entries that hold a path, or anything inside it.
func (l *Ledger) Holders(path fieldpath.Path) []*LedgerEntry {
	return slices.DeleteFunc(slices.Clone(l.Entries), func(entry *LedgerEntry) bool { return !entry.Holds(path) })
}

// ManagedFields returns the entries as an object has them, less those that hold nothing.
func (l *Ledger) ManagedFields() (entries []metav1.ManagedFieldsEntry) {
	for _, entry := range l.Entries {
		if !entry.stored.Empty() {
			entries = append(entries, entry.ManagedFieldsEntry)
		}
	}
	return entries
}

// Holds reports whether the entry has a path, or anything inside it.
func (e *LedgerEntry) Holds(path fieldpath.Path) bool {
	return Touches(e.Fields, path)
}

// IsApply reports whether the entry comes from a server-side apply of the object itself.
func (e *LedgerEntry) IsApply() bool {
	return e.Operation == metav1.ManagedFieldsOperationApply && e.Subresource == ""
}

// HoldsAsStringData reports whether the entry has a key of a Secret's data as stringData.
func (e *LedgerEntry) HoldsAsStringData(path fieldpath.Path) bool {
	return e.Fields.Has(path) && !e.stored.Has(path)
}

// Lost visits the paths that the entry holds and that a later version of it, which may be nil, does not.
// exists picks among them as they are stored, so with a Secret's stringData under that name.
func (e *LedgerEntry) Lost(later *LedgerEntry, exists func(fieldpath.Path) bool, visit func(fieldpath.Path)) {
	lost := e.stored
	if later != nil {
		lost = lost.Difference(later.stored)
	}
	lost.Iterate(func(path fieldpath.Path) {
		switch {
		case !exists(path):
		case e.Fields.Has(path):
			visit(path.Copy())
		default:
			visit(slices.Concat(secretData, path[1:]))
		}
	})
}
