package edit

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
)

// holders is a list of entries with their fields as they are stored, so a Secret's stringData under that name.
type holders []holder

type holder struct {
	metav1.ManagedFieldsEntry
	fields *fieldpath.Set
}

func holdersOf(entries []metav1.ManagedFieldsEntry) (all holders, err error) {
	ledger, err := ownership.OpenLedger(entries, false)
	if err != nil {
		return nil, err
	}
	for _, entry := range ledger.Entries {
		all = append(all, holder{ManagedFieldsEntry: entry.ManagedFieldsEntry, fields: entry.Fields})
	}
	return all, nil
}

// index finds the entry that the API server would take for this one, or returns -1.
func (h holders) index(wanted metav1.ManagedFieldsEntry) int {
	return slices.IndexFunc(h, func(other holder) bool { return ownership.IsSameEntry(other.ManagedFieldsEntry, wanted) })
}

func (h holders) fieldsOf(wanted metav1.ManagedFieldsEntry) *fieldpath.Set {
	if i := h.index(wanted); i >= 0 {
		return h[i].fields
	}
	return fieldpath.NewSet()
}

// entries leaves out those that hold nothing.
func (h holders) entries() []metav1.ManagedFieldsEntry {
	entries := []metav1.ManagedFieldsEntry{}
	for _, one := range h {
		if !one.fields.Empty() {
			encoded, _ := one.fields.ToJSON() // Every element was decoded from JSON.
			one.FieldsV1 = metav1.NewFieldsV1(string(encoded))
			entries = append(entries, one.ManagedFieldsEntry)
		}
	}
	return entries
}

func (h holders) union() *fieldpath.Set {
	all := fieldpath.NewSet()
	for _, one := range h {
		all = all.Union(one.fields)
	}
	return all
}

func (h holders) each(change func(holder) *fieldpath.Set) holders {
	changed := slices.Clone(h)
	for i := range changed {
		changed[i].fields = change(changed[i])
	}
	return changed
}

func (h holders) within(scope *fieldpath.Set) holders {
	return h.each(func(one holder) *fieldpath.Set { return one.fields.Intersection(scope) })
}

// plus adds others' fields to the entries, and their entries where there are none yet.
func (h holders) plus(others holders) holders {
	sum := h.each(func(one holder) *fieldpath.Set { return one.fields.Union(others.fieldsOf(one.ManagedFieldsEntry)) })
	for _, other := range others {
		if h.index(other.ManagedFieldsEntry) < 0 {
			sum = append(sum, other)
		}
	}
	return sum
}

// differences are the paths that any entry has in only one of two lists.
func (h holders) differences(others holders) *fieldpath.Set {
	onlyIn := func(these, those holders) *fieldpath.Set {
		return these.each(func(one holder) *fieldpath.Set { return one.fields.Difference(those.fieldsOf(one.ManagedFieldsEntry)) }).union()
	}
	return onlyIn(h, others).Union(onlyIn(others, h))
}

// keepAny reports whether an entry has a path in both lists.
func (h holders) keepAny(later holders, path fieldpath.Path) bool {
	return slices.ContainsFunc(h, func(one holder) bool { return one.fields.Has(path) && later.fieldsOf(one.ManagedFieldsEntry).Has(path) })
}

// inside returns the paths of a set that are at or inside some others.
func inside(set, outer *fieldpath.Set) *fieldpath.Set {
	return set.Difference(set.RecursiveDifference(outer))
}

// overlapping is inside, with the paths around the others too.
func overlapping(set, others *fieldpath.Set) *fieldpath.Set {
	found := fieldpath.NewSet()
	set.Iterate(func(path fieldpath.Path) {
		if ownership.Overlaps(others, path) {
			found.Insert(path.Copy())
		}
	})
	return found
}

// touchedHolders goes by the stored version only at the values that are written, because others may have written since the live one.
func touchedHolders(versions Versions, written, displaced *fieldpath.Set) (before, after holders, err error) {
	live, liveErr := holdersOf(versions.Live.GetManagedFields())
	patched, patchedErr := holdersOf(versions.Patched.GetManagedFields())
	stored, storedErr := holdersOf(versions.Stored.GetManagedFields())
	if err := cmp.Or(liveErr, patchedErr, storedErr); err != nil {
		return nil, nil, err
	}
	scope := live.differences(patched).
		Union(overlapping(live.differences(stored), written)).
		Union(inside(live.union(), written.Union(displaced)))
	return live.within(scope), stored.within(scope), nil
}
