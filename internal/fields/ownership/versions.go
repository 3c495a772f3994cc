package ownership

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
)

// lostElsewhere returns what the entries of other API versions lost under paths that this version does not have.
// An edit of managedFields that touches only such paths is not seen, or beside a new value of the owner's looks like a reclaim.
func lostElsewhere(w Write) ([]Change, error) {
	var changes []Change
	for i := range w.Before.Entries {
		was := &w.Before.Entries[i]
		if was.APIVersion == w.After.APIVersion {
			continue
		}
		now := w.After.counterpart(was)
		if now == nil && was.isUpdate() {
			now = w.After.counterpart(&ParsedEntry{Manager: ancientChanges, Operation: was.Operation, APIVersion: was.APIVersion})
		}
		// An applier that moves to another version respells its fields, and loses none by that.
		if now != nil && (now.fieldsV1.Text == was.fieldsV1.Text || now.APIVersion != was.APIVersion) {
			continue
		}
		lost, err := lostFields(was, now)
		if err != nil {
			return nil, err
		}
		for _, path := range unknownPaths(nil, lost, w.Before.json, w.After.json) {
			changes = append(changes, Change{Path: path, Kind: Modified, APIVersion: was.APIVersion, HeldBefore: []string{was.Manager}})
		}
	}
	return changes, nil
}

func lostFields(was, now *ParsedEntry) (*fieldpath.Set, error) {
	had, err := was.fieldSet()
	if err != nil || now == nil {
		return had, err
	}
	has, err := now.fieldSet()
	if err != nil {
		return nil, err
	}
	return had.Difference(has), nil
}

// unknownPaths returns the leaves of a set that are in neither version of a value, and did not go with their parent.
func unknownPaths(parent Path, set *fieldpath.Set, before, after rawjson.Value) (paths []Path) {
	var was, is map[string]rawjson.Value
	children(set, func(element fieldpath.PathElement, below *fieldpath.Set) {
		if was == nil {
			was, is = byStep(before, element), byStep(after, element)
		}
		step, _ := fieldpath.SerializePathElement(element) // It was read from that form.
		path := append(slices.Clip(parent), stepOf(element))
		old := was[step]
		now := is[step]
		switch isLeaf := below == nil || len(path) == maxDepth; {
		case isLeaf && old.Absent() && now.Absent() && !path.isCollection():
			paths = append(paths, path)
		case !isLeaf && (old.Absent() || !now.Absent()):
			paths = append(paths, unknownPaths(path, below, old, now)...)
		}
	})
	return paths
}

// byStep indexes a map, or a list whose items are told apart like sample, as FieldsV1 spells its steps.
func byStep(value rawjson.Value, sample fieldpath.PathElement) map[string]rawjson.Value {
	result := map[string]rawjson.Value{}
	for key, member := range value.Members() {
		result[fieldPrefix+key] = member
	}
	list := listType{isSet: sample.Key == nil}
	if sample.Key != nil {
		for _, field := range *sample.Key {
			list.keyFields = append(list.keyFields, field.Name)
		}
	}
	for item := range value.Items() {
		result[list.keyOf(item)] = item
	}
	return result
}
