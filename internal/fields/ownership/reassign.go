package ownership

import "slices"

// holderChange judges a field whose value stayed. It returns "" if no holder
// came or went, or if the API server has its own reasons for that.
func (w *writer) holderChange(d *difference) ChangeKind {
	if w.wiped {
		return ""
	}
	claimed := w.name != "" && d.after.holds.hasManager(w.name) && !d.before.holds.hasManager(w.name)
	switch {
	case w.reassigned(d, claimed):
		return Reassigned
	case claimed:
		return Claimed
	default:
		return ""
	}
}

func (w *writer) reassigned(d *difference, claimed bool) bool {
	// A write to a subresource cannot edit managedFields.
	if w.Subresource != "" || d.after.value.IsNil() {
		return false
	}
	lost := func(held hold) bool {
		// When a mutating webhook puts the old value back, the field still moves to the writer.
		movedByWrite := claimed && w.After.counterpart(held.entry) != nil
		return d.lostBy(held) && !movedByWrite && !w.folded(held, d) && !w.letGo(held, d) && !w.restored(d)
	}
	given := func(held hold) bool {
		return d.gainedBy(held) && held.entry.Manager != w.name && !w.madeByServer(held.entry)
	}
	return slices.ContainsFunc(d.before.holds, lost) || slices.ContainsFunc(d.after.holds, given)
}

func (d *difference) lostBy(held hold) bool {
	return !d.after.holds.hasManager(held.entry.Manager) && (!d.enclosing || held.includesItself())
}

func (d *difference) gainedBy(held hold) bool {
	return !d.before.holds.hasManager(held.entry.Manager) && (!d.enclosing || held.includesItself())
}

// folded reports whether the hold went into ancient-changes. With ten updaters, an edit that moves it there looks the same.
func (w *writer) folded(held hold, d *difference) bool {
	return w.folding && held.entry.isUpdate() && d.after.holds.hasManager(ancientChanges)
}

func (w *writer) madeByServer(entry *ParsedEntry) bool {
	return (entry.Manager == ancientChanges && w.folding) || (entry.Manager == BeforeFirstApply && !w.Before.Tracked())
}

// letGo reports whether an applier stopped sending a field that others still
// hold, or a map that stays for what is in it.
func (w *writer) letGo(held hold, d *difference) bool {
	return held.entry.Manager == w.name &&
		!held.entry.isUpdate() &&
		(len(d.after.holds) > 0 || d.after.value.IsMap() || d.after.value.IsEmpty())
}

// allocatedFields are those that the API server puts back when a write to a Service leaves them out.
var allocatedFields = []string{".clusterIP", ".clusterIPs", ".ipFamilies", ".ipFamilyPolicy", ".nodePort", ".healthCheckNodePort"}

// restored is also true of an edit of managedFields that cuts out only these fields, which looks the same.
func (w *writer) restored(d *difference) bool {
	return len(d.after.holds) == 0 && IsAllocated(w.After.GroupKind(), d.path)
}

// IsAllocated reports whether the API server puts a field back when a write leaves it out. It takes the kind as Kind.group.
func IsAllocated(kind string, path Path) bool {
	return kind == "Service" && slices.Contains(allocatedFields, path[len(path)-1])
}

// serverMayHaveDropped reports whether all that happened to the field is that entries of other API versions have gone.
func (w *writer) serverMayHaveDropped(d *difference) bool {
	edited := func(held hold) bool {
		return d.lostBy(held) && (held.entry.APIVersion == w.After.APIVersion || w.After.counterpart(held.entry) != nil)
	}
	return !slices.ContainsFunc(d.before.holds, edited) && !slices.ContainsFunc(d.after.holds, d.gainedBy)
}

// wiped reports whether managedFields was emptied. Removing the last held
// field empties it too, but then no held or new value is left.
func wiped(w Write, differences []difference) bool {
	valueLeft := func(d difference) bool { return !d.after.value.Absent() }
	return w.Before.Tracked() && !w.After.Tracked() && (len(differences) == 0 || slices.ContainsFunc(differences, valueLeft))
}

// serverMayWipe reports whether the API server could have emptied managedFields
// by itself, as it does when it cannot convert an entry to the request's version.
func serverMayWipe(w Write) bool {
	return w.Subresource != "" ||
		slices.ContainsFunc(w.Before.Entries, func(entry ParsedEntry) bool { return entry.APIVersion != w.After.APIVersion })
}
