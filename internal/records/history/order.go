package history

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
)

// maxRestamp is how far a shipper's own time for a record may lie from the record's.
const maxRestamp = 10 * time.Second

// maxDisorder is how far versions and the clock may disagree before the versions count as turned back.
const maxDisorder = 5 * time.Minute

// inOrder sorts events into lives, oldest first. Where the cluster is not known, a
// UID follows another only after a logged delete, and otherwise starts a list of its own.
func inOrder(events []Event, oneCluster bool) [][]Event {
	slices.SortFunc(events, func(a, b Event) int { return cmp.Or(strings.Compare(a.UID, b.UID), cmp.Compare(a.at, b.at)) })
	var lives [][]Event
	for ofUID := range runs(events, func(a, b *Event) bool { return a.UID == b.UID }) {
		lives = append(lives, splitWhereRewound(ofUID)...)
	}
	for _, life := range lives {
		sortLife(life)
	}
	if len(lives) <= 1 {
		return lives
	}
	sortLives(lives, oneCluster)
	var objects [][]Event
	start := 0
	for i, life := range lives {
		for j := range life {
			life[j].Life = int32(i)
		}
		if i+1 == len(lives) || (!oneCluster && !follows(lives[i+1], life)) {
			objects = append(objects, slices.Concat(lives[start:i+1]...))
			start = i + 1
		}
	}
	return objects
}

func follows(life, earlier []Event) bool {
	last := earlier[len(earlier)-1]
	return last.Operation == analysis.Delete || last.UID == life[0].UID
}

// splitWhereRewound takes events in the order of their times. A restore of etcd turns versions back, and keeps UIDs.
func splitWhereRewound(events []Event) (lives [][]Event) {
	start := 0
	settled := 0
	highest := uint64(0)
	for i := range events {
		e := &events[i]
		for ; settled < i && e.after(&events[settled]) > maxDisorder; settled++ {
			if !events[settled].Saved {
				highest = max(highest, events[settled].Version)
			}
		}
		if !e.Saved && e.Version != 0 && e.Version < highest {
			lives = append(lives, events[start:i:i])
			start = i
			settled = i
			highest = 0
		}
	}
	return append(lives, events[start:])
}

// sortLives goes by versions if all lives have them, and the clock does not contradict them.
func sortLives(lives [][]Event, oneCluster bool) {
	byVersion := func(a, b []Event) int { return cmp.Compare(lastVersion(a), lastVersion(b)) }
	if oneCluster {
		slices.SortStableFunc(lives, byVersion)
		if lastVersion(lives[0]) != 0 && isPlausibleOrder(lives) {
			return
		}
	}
	slices.SortStableFunc(lives, func(a, b []Event) int {
		return cmp.Or(cmp.Compare(firstSeen(a), firstSeen(b)), strings.Compare(a[0].UID, b[0].UID), byVersion(a, b))
	})
}

// isPlausibleOrder is false if the clock contradicts the order, or two neighbours are one object before and after a restore.
func isPlausibleOrder(lives [][]Event) bool {
	for i := 1; i < len(lives); i++ {
		earlier, later := firstSeen(lives[i-1]), firstSeen(lives[i])
		if (later != 0 && time.Duration(earlier-later) > maxDisorder) || lives[i][0].UID == lives[i-1][0].UID {
			return false
		}
	}
	return true
}

func lastVersion(life []Event) uint64 { return life[len(life)-1].Version }

// firstSeen is 0 for an object that only saved files show.
func firstSeen(life []Event) int64 {
	for i := range life {
		if !life[i].Saved {
			return life[i].at
		}
	}
	return 0
}

// sortLife goes by version, and by the clock only if a version is missing.
// A scan that saw a version comes before the writes that started from it.
func sortLife(life []Event) {
	byVersion := !slices.ContainsFunc(life, func(e Event) bool { return e.Version == 0 && e.Operation != analysis.Create })
	slices.SortFunc(life, func(a, b Event) int {
		if byVersion && a.Version != b.Version {
			return cmp.Compare(a.Version, b.Version)
		}
		if byVersion && a.IsScan() != b.IsScan() {
			return cmp.Compare(b.rank(), a.rank())
		}
		if a.at != b.at {
			return cmp.Compare(a.at, b.at)
		}
		return compareAtOneTime(&a, &b)
	})
}

func (e *Event) rank() int {
	switch {
	case e.IsScan():
		return 3
	case e.Operation == analysis.Delete:
		return 2
	case e.isSecondRecord():
		return 0
	default:
		return 1
	}
}

// compareAtOneTime only keeps the result from depending on the order of the lines.
func compareAtOneTime(a, b *Event) int {
	order := cmp.Or(cmp.Compare(a.Version, b.Version), cmp.Compare(b.rank(), a.rank()), cmp.Compare(a.Reviews, b.Reviews))
	if order != 0 || a.Record == b.Record {
		return order
	}
	return cmp.Compare(a.Line(), b.Line())
}

// runs yields the stretches of neighbours that belong together.
func runs(events []Event, together func(a, b *Event) bool) iter.Seq[[]Event] {
	return func(yield func([]Event) bool) {
		for start, end := 0, 0; start < len(events); start = end {
			for end++; end < len(events) && together(&events[start], &events[end]); {
				end++
			}
			if !yield(events[start:end:end]) {
				return
			}
		}
	}
}

func sameVersion(a, b *Event) bool { return a.Life == b.Life && a.Version == b.Version }

// withoutRepeats drops the records that were given more than once, and counts those that are left.
func withoutRepeats(events []Event) (kept []Event, records int) {
	type identity struct {
		record  any
		id      uint64
		reviews int32
	}
	kept = events[:0]
	var seen map[identity]int64
	for run := range runs(events, sameVersion) {
		seen = nil
		if len(run) > 1 {
			seen = make(map[identity]int64, len(run))
		}
		for _, e := range run {
			key := identity{record: e.Record, id: e.id, reviews: e.Reviews}
			if at, found := seen[key]; found && (e.at == at || (e.id != 0 && time.Duration(e.at-at) < maxRestamp)) {
				continue
			}
			kept = append(kept, e)
			if seen != nil {
				seen[key] = e.at
			}
			if e.leeway == 0 {
				records++
			}
		}
	}
	return kept, records
}
