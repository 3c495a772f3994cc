package history

import (
	"slices"
	"strings"
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// requestTimeout is the longest that the API server works on a write.
const requestTimeout = time.Minute

// settleFates is the one place that decides whether each write was stored. It asks the
// versions first, because at most one write from each is stored, and then the fields.
func (o *ObjectHistory) settleFates() {
	events := o.Events
	var previous []Event
	for run := range runs(events, sameVersion) {
		if run[0].Version != 0 {
			settleVersion(run)
			settleRace(previous, run)
		}
		previous = run
	}
	settleRace(previous, nil)
	settleCreates(events)
	o.settleByWitnesses()
	for run := range runs(events, sameVersion) {
		shareFates(run)
	}
}

func settleVersion(run []Event) {
	var lastScan, lastWrite *Event
	for i := range run {
		switch e := &run[i]; {
		case e.Saved:
		case e.IsScan():
			lastScan = e
		default:
			lastWrite = e
		}
	}
	// tried has the last attempt at each write. All of them are one write.
	var tried map[*record.Record]*Event
	if len(run) > 1 {
		tried = map[*record.Record]*Event{}
	}
	for i := range run {
		e := &run[i]
		if e.IsScan() || tried == nil {
			continue
		}
		e.Fate = max(stillThere(e, lastScan, 0), stillThere(e, lastWrite, MaxSkew))
		if attempt := tried[e.Record]; attempt != nil {
			e.Writes = 1
			if attempt.Fate == NotStored {
				e.Fate = max(e.Fate, Doubtful)
			}
			attempt.Fate = max(attempt.Fate, Retried)
		}
		tried[e.Record] = e
	}
}

// stillThere judges a write by a witness that saw the version from which it started.
func stillThere(write, witness *Event, margin time.Duration) Fate {
	switch {
	case witness == nil || witness.after(write) <= margin:
		return Presumed
	case witness.after(write) >= requestTimeout:
		return NotStored
	default:
		return Doubtful
	}
}

// settleRace judges writes that started from one version at about one time.
// The API server tries the losers again at once, from the next version.
func settleRace(run, next []Event) {
	var racers []*Event
	var lastInDoubt *Event
	for i := range run {
		switch e := &run[i]; {
		case e.IsScan() || e.isSecondRecord():
		case e.Fate == Presumed:
			racers = append(racers, e)
		case e.Fate == Doubtful:
			lastInDoubt = e
		}
	}
	if len(racers) == 0 || (len(racers) == 1 && lastInDoubt == nil) || run[0].Version == 0 {
		return
	}
	isRetried := retriesIn(next)
	left := slices.DeleteFunc(slices.Clone(racers), isRetried)
	for _, e := range racers {
		hasWinner := len(left) > 0 || (lastInDoubt != nil && e.after(lastInDoubt) <= MaxSkew)
		switch {
		case hasWinner && isRetried(e):
			e.Fate = Retried
		case len(racers) > 1 && len(left) != 1:
			e.Fate = Doubtful
		}
	}
}

// retriesIn returns a test of whether the next version's events have a write's retry.
func retriesIn(next []Event) func(*Event) bool {
	retries := map[attempt]*Event{}
	var firstScan *Event
	for i := range slices.Backward(next) {
		if e := &next[i]; !e.IsScan() {
			retries[attemptOf(e)] = e
		} else if !e.Saved {
			firstScan = e
		}
	}
	return func(e *Event) bool {
		retry := retries[attemptOf(e)]
		if retry == nil || retry.Life != e.Life || retry.after(e) > MaxSkew {
			return false
		}
		// A retry is so quick that a scan between the two speaks for a second write.
		return firstScan == nil || firstScan.at > retry.at
	}
}

// attempt is what a write and its retry have in common.
type attempt struct {
	user, manager, path string
	removes             bool
}

func attemptOf(e *Event) attempt {
	key := attempt{user: e.User, manager: e.Manager}
	if len(e.Fields) > 0 {
		// What was an added item may be a change inside it at the retry.
		key.path, _, _ = strings.Cut(e.Fields[0].Path, "]")
		key.removes = e.Fields[0].Change == analysis.Removed
	}
	return key
}

// settleCreates finds the creates of a name that was taken: admission comes before the API server notices that.
func settleCreates(events []Event) {
	var lastSeen *Event
	for life := range runs(events, func(a, b *Event) bool { return a.Life == b.Life }) {
		if create := &life[0]; life[len(life)-1].Operation == analysis.Create {
			create.Fate = stillThere(create, lastSeen, MaxSkew)
			continue
		}
		for i := range life {
			if e := &life[i]; !e.Saved && (lastSeen == nil || e.at > lastSeen.at) {
				lastSeen = e
			}
		}
	}
}

// shareFates gives a second record, such as that of a pause, the fate of the write that it was logged with.
func shareFates(run []Event) {
	if !slices.ContainsFunc(run, func(e Event) bool { return e.isSecondRecord() }) {
		return
	}
	fates := map[uint64]Fate{}
	for i := range run {
		if e := &run[i]; e.id != 0 && !e.isSecondRecord() {
			fates[e.id] = e.Fate
		}
	}
	for i := range run {
		if fate, found := fates[run[i].id]; found {
			run[i].Fate = fate
		}
	}
}
