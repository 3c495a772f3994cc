package ownership

import "slices"

// changes tells the writer's changes from those of defaulting and mutating
// webhooks. The field manager runs before both, so a change is the writer's only
// if managedFields shows a trace of it.
func (w *writer) changes(differences []difference) (changes, dropped []Change) {
	var last Path
	for i := range differences {
		d := &differences[i]
		// An item counts by itself only when nothing inside it stands for the write.
		if d.enclosing && last.HasPrefix(d.path) {
			continue
		}
		kind := w.valueChange(d)
		if !d.changed {
			kind = w.holderChange(d)
		}
		if kind == "" {
			continue
		}
		last = d.path
		if kind == Reassigned && w.serverMayHaveDropped(d) {
			dropped = append(dropped, d.as(kind))
		} else {
			changes = append(changes, d.as(kind))
		}
	}
	return changes, dropped
}

func (d *difference) as(kind ChangeKind) Change {
	return Change{
		Path: d.path, Kind: kind, Whole: d.whole, SentWholeBy: d.sentWhole, inSecret: d.inSecret,
		HeldBefore: d.previousHolders(), HeldAfter: d.after.holds.managers(),
		Old: d.before.value.Text, New: d.after.value.Text,
	}
}

// valueChange returns "" if the new value is not the writer's doing.
func (w *writer) valueChange(d *difference) ChangeKind {
	switch {
	case !d.changed:
		return ""
	case d.after.value.Absent() && !removedUnseen(d):
		return Removed
	case d.after.value.Absent():
		return ""
	case d.before.value.Absent() && w.set(d):
		return Added
	case !d.before.value.Absent() && (w.set(d) || w.displaced(d)):
		return Modified
	default:
		return ""
	}
}

// set reports whether the writer holds the new value. Where no entry can testify, every change counts.
func (w *writer) set(d *difference) bool {
	untracked := w.wiped || (!w.Before.Tracked() && !w.After.Tracked())
	return untracked || slices.ContainsFunc(w.entryNames, d.after.holds.hasManager)
}

// displaced reports whether the field manager saw the old value go. That is
// the only trace when an applier gives up a field, and a default takes its place.
func (w *writer) displaced(d *difference) bool {
	return slices.ContainsFunc(d.before.holds, func(held hold) bool {
		return !held.viaStringData && !d.after.holds.hasEntry(held.entry) && !w.folded(held, d)
	})
}

// removedUnseen reports whether a field went after the field manager ran, which
// then still lists it. A hold on only something inside it may be stale.
func removedUnseen(d *difference) bool {
	untouched := !d.before.value.IsEmpty() && d.before.holds.equal(d.after.holds)
	return slices.ContainsFunc(d.after.holds, func(held hold) bool {
		return !held.viaStringData && (held.includesItself() || untouched)
	})
}
