package teststage

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/testing/testfields"
)

// Get returns the value at a path, or nil.
func Get(value any, path string) any {
	for _, step := range record.Steps(path) {
		members, _ := value.(Tree)
		items, _ := value.([]any)
		value = members[step[1:]]
		if i := slices.IndexFunc(items, isItem(step)); i >= 0 {
			value = items[i]
		}
	}
	return value
}

func itemName(step string) string {
	return strings.TrimSuffix(strings.TrimPrefix(step, `[name="`), `"]`)
}

func isItem(step string) func(any) bool {
	return func(item any) bool { return item.(Tree)["name"] == itemName(step) }
}

// Put sets the value at a path. Nil removes it, and the maps and lists that this leaves empty.
func Put(root Tree, path string, value any) {
	put(root, record.Steps(path), value)
}

func put(parent any, steps []string, value any) any {
	if len(steps) == 0 {
		return value
	}
	if step := steps[0]; step[0] == '[' {
		items, _ := parent.([]any)
		var item any = Tree{"name": itemName(step)}
		if i := slices.IndexFunc(items, isItem(step)); i >= 0 {
			item = items[i]
			items = slices.Delete(items, i, i+1)
		}
		item = put(item, steps[1:], value)
		if item != nil {
			item.(Tree)["name"] = itemName(step)
			items = append(items, item)
		}
		if len(items) == 0 {
			return nil
		}
		return items
	}
	members, _ := parent.(Tree)
	if members == nil {
		members = Tree{}
	}
	key := steps[0][1:]
	members[key] = put(members[key], steps[1:], value)
	if members[key] == nil {
		delete(members, key)
	}
	if len(members) == 0 {
		return nil
	}
	return members
}

// Holdings has the paths that each manager holds.
type Holdings map[string][]string

// HoldingsOf takes nil for no object.
func HoldingsOf(object *unstructured.Unstructured) Holdings {
	holdings := Holdings{}
	if object == nil {
		return holdings
	}
	for _, entry := range object.GetManagedFields() {
		testfields.SetOf(entry).Iterate(func(held fieldpath.Path) {
			holdings[entry.Manager] = append(holdings[entry.Manager], held.String())
		})
	}
	return holdings
}

// Has reports whether a manager holds a path, or something inside it.
func (h Holdings) Has(manager, path string) bool {
	return slices.ContainsFunc(h[manager], func(held string) bool { return strings.HasPrefix(held, path) })
}

// MergeIntoOwner edits managedFields so that the owner's entry has all that the matching managers held.
func MergeIntoOwner(matches func(manager string) bool) func(*unstructured.Unstructured) {
	return func(object *unstructured.Unstructured) {
		entries, merged := object.GetManagedFields(), fieldpath.NewSet()
		isMerged := func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "" && matches(entry.Manager) }
		for _, entry := range entries {
			if entry.Manager == Owner || isMerged(entry) {
				merged = merged.Union(testfields.SetOf(entry))
			}
		}
		entries = slices.DeleteFunc(entries, isMerged)
		owners := slices.IndexFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == Owner })
		entries[owners].FieldsV1 = testfields.EncodeSet(merged)
		object.SetManagedFields(entries)
	}
}
