package report

import (
	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
)

// addPauses passes over a filter by outlook. A pause has none, and to hide it would say that nothing is paused.
func (b *builder) addPauses(source *history.ObjectHistory, object *ObjectRef) {
	type pauseKey struct {
		outlook.Who
		event    analysis.Event
		pausedBy string
	}
	places := map[pauseKey]int{}
	for i := range source.Events {
		e := &source.Events[i]
		key := pauseKey{Who: outlook.WhoWrote(e).Spelled(), event: e.Event, pausedBy: e.PausedBy}
		if (e.Event != analysis.Paused && e.Event != analysis.Resumed) || !e.Fate.Counts() || !b.Filter.showsWriter(key.Who) {
			continue
		}
		if _, found := places[key]; !found {
			places[key] = len(b.Pauses)
			b.Pauses = append(b.Pauses, Pause{ObjectRef: object, Event: e.Event, Who: key.Who, PausedBy: e.PausedBy})
		}
		b.Pauses[places[key]].add(e, int(e.Writes))
	}
	since := outlook.PausedBy(source)
	if since == nil || !b.Filter.showsWriter(outlook.WhoWrote(since).Spelled()) {
		return
	}
	paused := PausedObject{ObjectRef: object, Who: outlook.WhoWrote(since).Spelled()}
	if !since.IsScan() {
		paused.Since = since.Time()
	}
	b.Paused = append(b.Paused, paused)
}
