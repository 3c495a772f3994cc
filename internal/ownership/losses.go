package ownership

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// wiped reports whether managedFields was emptied. Removing the last held
// field empties it too, but then no held or new value is left.
func wiped(w Write, differences []difference) bool {
	return w.Before.Tracked() && !w.After.Tracked() &&
		slices.ContainsFunc(differences, func(d difference) bool { return !d.after.value.Absent() })
}

// stripped returns the managers that lost a field whose value stayed.
func stripped(w Write, effect Effect, differences []difference) []string {
	if effect.Wiped {
		return w.Before.holds().managers()
	}
	var managers []string
	for _, d := range differences {
		if d.changed || d.enclosing && len(effect.Changes) > 0 {
			continue
		}
		for _, held := range d.before.holds {
			if !d.after.holds.hasManager(held.entry.Manager) && editedAway(w, effect, held.entry, d) {
				managers = append(managers, held.entry.Manager)
			}
		}
	}
	slices.Sort(managers)
	return slices.Compact(managers)
}

// editedAway rules out the other ways in which an entry loses an unchanged field.
func editedAway(w Write, effect Effect, entry *Entry, d difference) bool {
	switch {
	case entry.APIVersion != w.After.APIVersion:
		return false // the API server drops entries of versions that it no longer serves
	case entry.isUpdate() && d.after.holds.hasManager(ancientChanges):
		return false
	case w.After.counterpart(entry) == nil:
		return true
	default:
		// An applier may let go of its own fields, and the server may restore
		// a value, such as a node port, that a larger write left out.
		return entry.Manager != effect.Manager && len(effect.Changes) == 0
	}
}

func lostElsewhere(w Write, differences []difference) ([]string, error) {
	var managers []string
	for i := range w.Before.Entries {
		was := &w.Before.Entries[i]
		if was.APIVersion == w.After.APIVersion {
			continue
		}
		lost, err := lostFields(was, w.After.counterpart(was))
		if err != nil {
			return nil, err
		}
		if !explained(lost, differences) {
			managers = append(managers, was.Manager)
		}
	}
	return managers, nil
}

func lostFields(was, now *Entry) (*fieldpath.Set, error) {
	if now != nil && now.fieldsV1.Text == was.fieldsV1.Text {
		return fieldpath.NewSet(), nil
	}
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

// explained reports whether each lost field lies at or below a difference.
func explained(lost *fieldpath.Set, differences []difference) bool {
	if lost.Empty() {
		return true
	}
	known := make(map[string]bool, len(differences))
	for _, d := range differences {
		known[d.path.String()] = !d.enclosing
	}
	all := true
	lost.Leaves().Iterate(func(elements fieldpath.Path) {
		path := pathOf(elements)
		for len(path) > 0 && !known[path.String()] {
			path = path[:len(path)-1]
		}
		all = all && len(path) > 0
	})
	return all
}
