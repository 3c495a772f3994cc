package ownership

import (
	"slices"
	"time"
)

// maxUpdaters is how many update entries the API server keeps before it folds the oldest into ancient-changes.
const maxUpdaters = 10

// writer is who made a write, as far as the entries show.
type writer struct {
	Write
	// name is empty when unknown.
	name string
	// entryNames are the managers whose entries may hold what this write set.
	entryNames []string
	wiped      bool
	// folding is true when the API server may have folded entries into ancient-changes.
	folding bool
	// latest is the newest time among the entries that does not lie in the future.
	latest string
}

func identify(write Write, differences []difference) *writer {
	w := &writer{
		Write: write, name: write.Manager, entryNames: []string{write.Manager},
		wiped: wiped(write, differences), folding: write.After.updaters() >= maxUpdaters, latest: latestTime(write),
	}
	if w.name == "" {
		w.entryNames = w.candidates(differences)
		if len(w.entryNames) == 1 {
			w.name = w.entryNames[0]
		}
	}
	if w.foldedAtOnce() {
		w.entryNames = append(w.entryNames, ancientChanges)
	}
	return w
}

// candidates returns the managers that a request without a name may have
// written as. Such a request is an update, since an apply must give a name.
// The server makes before-first-apply only in an apply, so here that name is a client's.
func (w *writer) candidates(differences []difference) []string {
	var touched, sameSecond []string
	for i := range differences {
		d := &differences[i]
		if !d.changed || d.after.value.Absent() {
			continue
		}
		for _, held := range d.after.holds {
			switch entry := held.entry; {
			case !entry.isUpdate() || (entry.Manager == ancientChanges && w.folding):
			case !d.before.holds.hasEntry(entry) || w.Before.counterpart(entry).Time != entry.Time:
				touched = append(touched, entry.Manager)
			case entry.Time >= w.latest && entry.Subresource == w.Subresource:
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

// latestTime passes over the future: a wrong clock or an edit of managedFields can put an entry there for good.
func latestTime(w Write) string {
	latest, now := "", w.Time.UTC().Format(time.RFC3339)
	for i := range w.After.Entries {
		if at := w.After.Entries[i].Time; w.Time.IsZero() || at <= now {
			latest = max(latest, at)
		}
	}
	return latest
}

// foldedAtOnce reports whether the writer's entry went straight into
// ancient-changes, which happens when ten other updaters are as new as it is.
func (w *writer) foldedAtOnce() bool {
	folded := false
	for i := range w.After.Entries {
		entry := &w.After.Entries[i]
		if entry.Manager == w.name && entry.isUpdate() && entry.Subresource == w.Subresource {
			return false
		}
		folded = folded || (entry.Manager == ancientChanges && entry.Time >= w.latest)
	}
	return folded && w.folding
}
