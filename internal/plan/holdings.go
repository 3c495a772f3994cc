package plan

import (
	"bytes"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// entry is one of managedFields, opened.
type entry struct {
	metav1.ManagedFieldsEntry
	// set has a Secret's stringData as data, which is where the values are. stored has it as it is.
	set, stored *fieldpath.Set
	// leaving is the part of set that the plan takes from it.
	leaving *fieldpath.Set
}

func entriesOf(object *unstructured.Unstructured) (entries []*entry, err error) {
	for _, managed := range object.GetManagedFields() {
		e := &entry{ManagedFieldsEntry: managed, set: fieldpath.NewSet(), stored: fieldpath.NewSet(), leaving: fieldpath.NewSet()}
		if managed.FieldsV1 != nil {
			if err := e.stored.FromJSON(bytes.NewReader(managed.FieldsV1.GetRawBytes())); err != nil {
				return nil, fmt.Errorf("the entry of %s in managedFields is malformed", managed.Manager)
			}
		}
		e.stored.Iterate(func(path fieldpath.Path) { e.set.Insert(asStored(object, path)) })
		entries = append(entries, e)
	}
	return entries, nil
}

func isSecret(object *unstructured.Unstructured) bool {
	return object.GetAPIVersion() == "v1" && object.GetKind() == "Secret"
}

func asStored(object *unstructured.Unstructured, path fieldpath.Path) fieldpath.Path {
	if isSecret(object) && path[0].FieldName != nil && *path[0].FieldName == "stringData" {
		return append(fieldpath.MakePathOrDie("data"), path[1:]...)
	}
	return path
}

func (e *entry) isApply() bool {
	return e.Operation == metav1.ManagedFieldsOperationApply && e.Subresource == ""
}

// staying is what the entry keeps.
func (e *entry) staying() *fieldpath.Set { return e.set.Difference(e.leaving) }

// release marks fields as leaving, with the maps, items and keys that the entry held only for their sake.
func (e *entry) release(paths []fieldpath.Path) {
	e.leaving = e.set.Difference(e.set.RecursiveDifference(fieldpath.NewSet(paths...)))
	withoutKeys := fieldpath.NewSet()
	e.set.Iterate(func(path fieldpath.Path) {
		if !isKey(path) {
			withoutKeys.Insert(path)
		}
	})
	content := withoutKeys.Leaves().Difference(e.leaving)
	for _, path := range paths {
		for depth := len(path) - 1; depth > 0 && !touches(content, path[:depth]); depth-- {
			parent := path[:depth]
			if e.set.Has(parent) {
				e.leaving.Insert(parent)
			}
			below(e.set, parent).Iterate(func(inner fieldpath.Path) { e.leaving.Insert(slices.Concat(parent, inner)) })
		}
	}
}

// handedOver returns managedFields with all that is leaving moved into the owner's entry, whose time stays as it is.
func handedOver(object *unstructured.Unstructured, entries []*entry, owner *entry) (result []metav1.ManagedFieldsEntry, err error) {
	gained := owner.stored
	for _, e := range entries {
		gained = gained.Union(e.leaving)
	}
	for _, e := range entries {
		kept := fieldpath.NewSet()
		e.stored.Iterate(func(path fieldpath.Path) {
			if !e.leaving.Has(asStored(object, path)) {
				kept.Insert(path)
			}
		})
		if e == owner {
			kept = gained
		}
		encoded, err := kept.ToJSON()
		if err != nil {
			return nil, err
		}
		if managed := e.ManagedFieldsEntry; !kept.Empty() {
			managed.FieldsV1 = metav1.NewFieldsV1(string(encoded))
			result = append(result, managed)
		}
	}
	return result, nil
}
