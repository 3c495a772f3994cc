package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
)

type writerTotals struct {
	Span
	components, kinds map[string]bool
	findings          int
	// byPolicy has what a rule for this writer would have to allow.
	byPolicy map[string]*needs
}

// addWrites takes an object's findings, and counts the writes of those who have one.
func (b *builder) addWrites(source *history.ObjectHistory, findings []*ListedFinding) {
	// lastVersion keeps the attempts from one version from counting twice.
	lastVersion := make(map[outlook.Who]uint64, len(findings))
	for _, f := range findings {
		totals := entryOf(b.writers, f.Who)
		totals.findings++
		if totals.findings == 1 {
			totals.components = map[string]bool{}
			totals.kinds = map[string]bool{}
			totals.byPolicy = map[string]*needs{}
		}
		totals.components[f.Component] = true
		totals.kinds[f.Kind] = true
		lastVersion[f.Who] = 0
		entryOf(totals.byPolicy, f.Policy).add(f)
	}
	for i := range source.Events {
		e := &source.Events[i]
		who := outlook.WhoWrote(e).Spelled()
		version, hasFinding := lastVersion[who]
		if !hasFinding || !isForeignWrite(e) {
			continue
		}
		writes := 0
		if (version == 0 || version != e.Version) && (e.Fate.Counts() || (e.Fate == history.Doubtful && racedOnlyItself(source.Events, i))) {
			writes, lastVersion[who] = int(e.Writes), e.Version
		}
		b.writers[who].add(e, writes)
		entryOf(b.writers[who].byPolicy, source.Policy).writes += writes
	}
}

// racedOnlyItself reports whether both of an event's neighbours from its version are by the same writer,
// so that one of its attempts was stored.
func racedOnlyItself(events []history.Event, i int) (raced bool) {
	for _, j := range []int{i - 1, i + 1} {
		if j < 0 || j == len(events) || events[j].Version != events[i].Version {
			continue
		}
		if events[j].User != events[i].User || events[j].Manager != events[i].Manager {
			return false
		}
		raced = events[j].Fate != history.NotStored
	}
	return raced
}

func (s *Span) add(e *history.Event, writes int) {
	s.Count, s.Reviews = s.Count+writes, s.Reviews+int(e.Reviews)
	s.First, s.Last = history.Earlier(s.First, e.Time()), history.Later(s.Last, e.Time())
}

func (b *builder) finishWriters() (writers []Writer) {
	for who, totals := range b.writers {
		delete(totals.components, "")
		writers = append(writers, Writer{
			Who:        who,
			Span:       totals.Span,
			Components: slices.Sorted(maps.Keys(totals.components)),
			Kinds:      slices.Sorted(maps.Keys(totals.kinds)),
			Findings:   totals.findings,
		})
	}
	slices.SortFunc(writers, func(x, y Writer) int { return cmp.Or(y.Count-x.Count, outlook.CompareWho(x.Who, y.Who)) })
	return writers
}
