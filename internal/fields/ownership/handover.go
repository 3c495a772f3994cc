package ownership

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// HandOver moves fields from some entries to another. It changes no value.
type HandOver struct {
	// To names the entry that receives them. It is added if the ledger lacks it.
	To metav1.ManagedFieldsEntry
	// Fields are the paths that each entry gives up, with all that it holds inside them.
	Fields map[*LedgerEntry][]fieldpath.Path
	// Unheld are further paths that the receiver gains, and that no entry has.
	Unheld []fieldpath.Path
	// MayRelease, if set, picks the entries that also give up a map around those fields in which they hold nothing else.
	// A writer goes on holding a map that it made after others have taken all that is in it, and the map would stay, empty.
	MayRelease func(entry *LedgerEntry, emptied fieldpath.Path) bool
}

// Leaving returns all that each entry gives up.
func (l *Ledger) Leaving(handOver HandOver) map[*LedgerEntry]*fieldpath.Set {
	leaving := map[*LedgerEntry]*fieldpath.Set{}
	around := fieldpath.NewSet()
	for _, entry := range l.Entries {
		leaving[entry] = entry.release(handOver.Fields[entry])
		for _, path := range handOver.Fields[entry] {
			for depth := 1; depth < len(path); depth++ {
				around.Insert(path[:depth])
			}
		}
	}
	if handOver.MayRelease == nil {
		return leaving
	}
	for _, entry := range l.Entries {
		emptied := slices.DeleteFunc(entry.emptiedMaps(leaving[entry], around), func(path fieldpath.Path) bool {
			return !handOver.MayRelease(entry, path)
		})
		leaving[entry] = leaving[entry].Union(fieldpath.NewSet(emptied...))
	}
	return leaving
}

// After returns the ledger after a hand-over. Each entry keeps its place and its time, also one that is left with nothing.
func (l *Ledger) After(handOver HandOver) *Ledger {
	leaving, gained := l.Leaving(handOver), fieldpath.NewSet(handOver.Unheld...)
	for _, fields := range leaving {
		gained = gained.Union(fields)
	}
	after, receiver := &Ledger{isSecret: l.isSecret}, l.Find(handOver.To)
	for _, entry := range l.Entries {
		switch {
		case entry == receiver && !gained.Empty():
			entry = l.entryWith(entry.ManagedFieldsEntry, entry.stored.Union(gained))
		case !leaving[entry].Empty():
			entry = l.entryWith(entry.ManagedFieldsEntry, l.storedWithout(entry, leaving[entry]))
		}
		after.Entries = append(after.Entries, entry)
	}
	if receiver == nil && !gained.Empty() {
		handOver.To.FieldsType = "FieldsV1"
		after.Entries = append(after.Entries, l.entryWith(handOver.To, gained))
	}
	return after
}

// Merged returns the ledger after whole entries have been handed over.
func (l *Ledger) Merged(into metav1.ManagedFieldsEntry, matches func(*LedgerEntry) bool) *Ledger {
	handOver := HandOver{To: into, Fields: map[*LedgerEntry][]fieldpath.Path{}}
	receiver := l.Find(into)
	for _, entry := range l.Entries {
		if entry == receiver || !matches(entry) {
			continue
		}
		children(entry.Fields, func(top fieldpath.PathElement, _ *fieldpath.Set) {
			handOver.Fields[entry] = append(handOver.Fields[entry], fieldpath.Path{top})
		})
	}
	return l.After(handOver)
}

func (l *Ledger) entryWith(managed metav1.ManagedFieldsEntry, stored *fieldpath.Set) *LedgerEntry {
	encoded, _ := stored.ToJSON() // Every element was decoded from JSON.
	managed.FieldsV1 = metav1.NewFieldsV1(string(encoded))
	return l.newEntry(managed, stored)
}

func (l *Ledger) storedWithout(entry *LedgerEntry, leaving *fieldpath.Set) *fieldpath.Set {
	kept := entry.stored.Difference(leaving)
	if !l.isSecret {
		return kept
	}
	asStringData := fieldpath.NewSet()
	Below(leaving, secretData).Iterate(func(key fieldpath.Path) {
		asStringData.Insert(slices.Concat(secretStringData, key))
	})
	return kept.Difference(asStringData)
}

// release returns the paths, with the maps, items and keys that the entry holds only for their sake.
func (e *LedgerEntry) release(paths []fieldpath.Path) *fieldpath.Set {
	if len(paths) == 0 {
		return fieldpath.NewSet()
	}
	roots := fieldpath.NewSet(paths...)
	content := e.content().RecursiveDifference(roots)
	for _, path := range paths {
		for len(path) > 1 && !Touches(content, path[:len(path)-1]) {
			path = path[:len(path)-1]
		}
		roots.Insert(path)
	}
	return e.Fields.Difference(e.Fields.RecursiveDifference(roots))
}

// content leaves out the maps, items and keys that only lead to the entry's other fields.
func (e *LedgerEntry) content() *fieldpath.Set {
	withoutKeys := fieldpath.NewSet()
	e.Fields.Iterate(func(path fieldpath.Path) {
		if !isKey(path) {
			withoutKeys.Insert(path)
		}
	})
	return withoutKeys.Leaves()
}

// emptiedMaps returns those of the candidates that the entry would hold with nothing in them, the inner ones first.
func (e *LedgerEntry) emptiedMaps(leaving, candidates *fieldpath.Set) (emptied []fieldpath.Path) {
	staying := e.Fields.Difference(leaving)
	for {
		found := fieldpath.NewSet()
		staying.Leaves().Intersection(candidates).Iterate(func(path fieldpath.Path) {
			if path[len(path)-1].FieldName != nil {
				found.Insert(path)
				emptied = append(emptied, path.Copy())
			}
		})
		if found.Empty() {
			return emptied
		}
		staying = staying.Difference(found)
	}
}
