package report

import (
	"slices"
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

// history is what the records say about one object.
type history struct {
	component   string
	componentAt time.Time

	writes   map[writeKey]*writes
	reclaims map[holding]*series
	pauses   map[pauseKey]*series
	// inventory is the latest.
	inventory *record.Record
}

// writeKey has either a path or what happened to the whole object.
type writeKey struct {
	Who
	path    string
	whole   Change
	allowed bool
}

// writes is one writer's writes to one field.
type writes struct {
	series
	// taken is those that found the field in the owner's hands.
	taken series
	// latest is what the last of them did.
	latest struct {
		change                        Change
		overlap                       analysis.Overlap
		reason                        analysis.Reason
		others                        []string
		uid, subresource, propagation string
	}
}

// holding is a manager's hold on a path.
type holding struct{ manager, path string }

type pauseKey struct {
	Who
	event    analysis.Event
	pausedBy string
}

func (h *history) addWrite(rec *record.Record) {
	if h.writes == nil {
		h.writes = map[writeKey]*writes{}
	}
	key := writeKey{Who: whoOf(rec), allowed: rec.Event == analysis.Contested}
	for _, field := range rec.Fields {
		key.path = field.Path
		entry(h.writes, key).add(rec, field)
	}
	if key.path, key.whole = "", wholeChange(rec); key.whole != "" {
		entry(h.writes, key).add(rec, record.Field{Overlap: rec.Overlap})
	}
}

func wholeChange(rec *record.Record) Change {
	switch {
	case rec.Operation == analysis.Create:
		return created
	case rec.Operation == analysis.Delete:
		return deleted
	case rec.TrackingReset:
		return reset
	default:
		return ""
	}
}

func (w *writes) add(rec *record.Record, field record.Field) {
	at := momentOf(rec)
	if field.Overlap == analysis.Taken {
		w.taken.add(at, rec.Count)
	}
	if w.series.add(at, rec.Count) {
		latest := &w.latest
		latest.change, latest.overlap, latest.others = Change(field.Change), field.Overlap, field.Others
		latest.reason, latest.uid, latest.subresource, latest.propagation = rec.Reason, rec.UID, rec.Subresource, rec.PropagationPolicy
	}
}

// addReclaim takes a nil policy when it is not known.
func (h *history) addReclaim(rec *record.Record, policy *policies.FieldPolicy) {
	if h.reclaims == nil {
		h.reclaims = map[holding]*series{}
	}
	for _, field := range rec.Fields {
		entry(h.reclaims, holding{anyManager, field.Path}).add(momentOf(rec), rec.Count)
		for _, manager := range field.Others {
			if manager != anyManager && (policy == nil || !policy.Spec.Owner.HasManager(manager)) {
				entry(h.reclaims, holding{manager, field.Path}).add(momentOf(rec), rec.Count)
			}
		}
	}
}

// anyManager keys the reclaims of a path from whomever.
const anyManager = ""

func (h *history) addPause(rec *record.Record) {
	if h.pauses == nil {
		h.pauses = map[pauseKey]*series{}
	}
	entry(h.pauses, pauseKey{whoOf(rec), rec.Event, rec.PausedBy}).add(momentOf(rec), rec.Count)
}

func (h *history) addInventory(rec *record.Record) {
	if h.inventory == nil || momentOf(rec).compare(momentOf(h.inventory)) > 0 {
		h.inventory = rec
	}
}

// isPaused goes by the newest record that says either way.
func (h *history) isPaused() bool {
	var newest moment
	paused := false
	if h.inventory != nil {
		newest, paused = momentOf(h.inventory), h.inventory.Paused
	}
	for key, seen := range h.pauses {
		if order := seen.last.compare(newest); order > 0 || order == 0 && key.event == analysis.Resumed {
			newest, paused = seen.last, key.event == analysis.Paused
		}
	}
	return paused
}

// enclosing returns a path, then the list items around it, innermost first.
// Only an item can stand for its contents: a dot may be part of a key.
func enclosing(path string) []string {
	paths := []string{path}
	for i, character := range slices.Backward([]byte(path)) {
		if character == ']' && i+1 < len(path) && len(paths) < 16 {
			paths = append(paths, path[:i+1])
		}
	}
	return paths
}
