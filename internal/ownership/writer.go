package ownership

import "slices"

// writer tells the requester's changes from those of defaulting and mutating
// webhooks. The field manager runs before both, so a value is the requester's
// only if the requester's entry holds it afterwards.
type writer struct {
	// name is empty when unknown.
	name string
	// carriers are the managers whose entries may hold what this write set.
	carriers []string
	// untracked means that no entry can testify, so every change counts.
	untracked bool
}

func identify(w Write, differences []difference) writer {
	found := writer{name: w.Manager, carriers: []string{w.Manager}}
	if w.Manager == "" {
		found.carriers = candidates(w, differences)
		if len(found.carriers) == 1 {
			found.name = found.carriers[0]
		}
	}
	if foldedAtOnce(w, found.name) {
		found.carriers = append(found.carriers, ancientChanges)
	}
	return found
}

// candidates returns the managers that a request without a name may have
// written as. Such a request is an update, since an apply must give a name.
func candidates(w Write, differences []difference) []string {
	var touched, sameSecond []string
	latest := latestTime(w.After)
	for _, d := range differences {
		if !d.changed || d.after.value.Absent() {
			continue
		}
		for _, held := range d.after.holds {
			switch entry := held.entry; {
			case !entry.isUpdate() || entry.isServerMade():
			case !d.before.holds.hasEntry(entry) || w.Before.counterpart(entry).Time != entry.Time:
				touched = append(touched, entry.Manager)
			case entry.Time == latest && entry.Subresource == w.Subresource:
				// A second write within one second leaves its entry as it was.
				sameSecond = append(sameSecond, entry.Manager)
			}
		}
	}
	if len(touched) == 0 {
		touched = sameSecond
	}
	slices.Sort(touched)
	return slices.Compact(touched)
}

func latestTime(object *Object) string {
	latest := ""
	for _, entry := range object.Entries {
		latest = max(latest, entry.Time)
	}
	return latest
}

// foldedAtOnce reports whether the writer's entry went straight into
// ancient-changes, which happens when eleven updaters write in one second.
func foldedAtOnce(w Write, manager string) bool {
	folded := false
	for i := range w.After.Entries {
		entry := &w.After.Entries[i]
		if entry.Manager == manager && entry.isUpdate() && entry.Subresource == w.Subresource {
			return false
		}
		if entry.Manager == ancientChanges && entry.Time == latestTime(w.After) {
			folded = true
		}
	}
	return folded
}

func (w writer) changes(differences []difference) []Change {
	var changes []Change
	for _, d := range differences {
		kind, made := w.made(d)
		// An item is claimed by itself only when nothing inside it stands for the write.
		if !made || d.enclosing && len(changes) > 0 && changes[len(changes)-1].Path.hasPrefix(d.path) {
			continue
		}
		changes = append(changes, Change{
			Path: d.path, Kind: kind,
			HeldBefore: d.previousHolders(), HeldAfter: d.after.holds.managers(),
			Old: d.before.value.Text, New: d.after.value.Text,
		})
	}
	return changes
}

// made reports whether the difference is the writer's doing, and of what kind.
func (w writer) made(d difference) (ChangeKind, bool) {
	switch {
	case !d.changed:
		return Claimed, w.name != "" && d.after.holds.hasManager(w.name) && !d.before.holds.hasManager(w.name)
	case d.after.value.Absent():
		return Removed, !removedUnseen(d)
	case d.before.value.Absent():
		return Added, w.untracked || w.holds(d)
	default:
		return Modified, w.untracked || w.holds(d)
	}
}

func (w writer) holds(d difference) bool {
	return slices.ContainsFunc(w.carriers, d.after.holds.hasManager)
}

// removedUnseen reports whether a field went after the field manager ran, which
// then still lists it. A hold on only something inside it may be stale.
func removedUnseen(d difference) bool {
	untouched := !d.before.value.IsEmpty() && d.before.holds.equal(d.after.holds)
	return slices.ContainsFunc(d.after.holds, func(held hold) bool {
		return !held.viaStringData && (held.includesItself() || untouched)
	})
}
