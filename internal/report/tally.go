package report

import (
	"cmp"
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

// maxCount keeps a damaged count from overflowing the sums.
const maxCount = 1 << 30

// Tally sums up records as they stream by. It keeps counts and extremes, never
// lines, so its size follows the distinct findings.
type Tally struct {
	// known are the policies that proposals extend, by name.
	known map[string]*policies.FieldPolicy

	input     Input
	histories map[identity]*history
	writers   map[Who]*series
	wishes    map[wish]*wanted
	timeline  buckets
	// heartbeats has the highest totals of each process.
	heartbeats map[string]record.Totals
	// scopes has the scope of each scan, by ID; complete the latest complete scan of each coverage.
	scopes   map[string]string
	complete map[coverage]completeScan
}

// identity is an object, less what may change.
type identity struct {
	cluster, policy, kind, namespace, name string
	// manifest is set for what lifecycle-manager's detector logged.
	manifest string
}

// coverage is what a scan looked at.
type coverage struct{ cluster, policy, scope string }

type completeScan struct {
	id string
	at time.Time
}

// NewTally returns an empty tally that knows the presets, and these policies in their place or beside them.
func NewTally(own ...*policies.FieldPolicy) (*Tally, error) {
	t := newTally(map[string]*policies.FieldPolicy{})
	for _, name := range policies.Presets() {
		preset, err := policies.Load(name)
		if err != nil {
			return nil, err
		}
		t.known[name] = preset[0]
	}
	for _, policy := range own {
		t.known[policy.Name] = policy
	}
	return t, nil
}

func newTally(known map[string]*policies.FieldPolicy) *Tally {
	return &Tally{
		known: known, histories: map[identity]*history{}, writers: map[Who]*series{}, wishes: map[wish]*wanted{},
		heartbeats: map[string]record.Totals{}, scopes: map[string]string{}, complete: map[coverage]completeScan{},
	}
}

// add reports false for an event that it does not know.
func (t *Tally) add(rec *record.Record) bool {
	rec.Time, rec.Count = rec.Time.UTC(), min(max(rec.Count, 1), maxCount)
	switch rec.Event {
	case analysis.UnexpectedWrite, analysis.Contested:
		t.historyOf(rec, "").addWrite(rec)
		entry(t.writers, whoOf(rec)).add(momentOf(rec), rec.Count)
		t.addWish(rec)
		t.timeline.add(rec)
	case analysis.Reclaimed:
		t.historyOf(rec, "").addReclaim(rec, t.known[rec.Policy])
		t.timeline.add(rec)
	case analysis.Paused, analysis.Resumed:
		t.historyOf(rec, "").addPause(rec)
	case record.Inventory:
		t.historyOf(rec, "").addInventory(rec)
		t.input.LatestScan = later(t.input.LatestScan, rec.Time)
	case record.ScanSummary:
		t.addSummary(rec)
	case record.Heartbeat:
		key := rec.Cluster + "/" + rec.Instance
		t.heartbeats[key] = record.Totals{Dropped: max(t.heartbeats[key].Dropped, rec.Dropped), Errors: max(t.heartbeats[key].Errors, rec.Errors)}
	default:
		return false
	}
	t.input.Records++
	t.input.UnlistedFields += unlistedFields(rec)
	t.noteTime(rec.Time)
	return true
}

func unlistedFields(rec *record.Record) int {
	unlisted := rec.FieldCount - len(rec.Fields)
	if rec.Holdings != nil {
		for _, manager := range rec.Managers {
			unlisted -= len(manager.Fields)
		}
	}
	return min(max(unlisted, 0), maxCount)
}

func (t *Tally) noteTime(at time.Time) {
	if !at.IsZero() && (t.input.First.IsZero() || at.Before(t.input.First)) {
		t.input.First = at
	}
	t.input.Last = later(t.input.Last, at)
}

func (t *Tally) addSummary(rec *record.Record) {
	t.scopes[rec.ScanID] = rec.Scope
	if rec.UnreadableCount > 0 {
		t.input.IncompleteScans++
		return
	}
	for _, policy := range rec.Policies {
		if key := (coverage{rec.Cluster, policy, rec.Scope}); rec.Time.After(t.complete[key].at) {
			t.complete[key] = completeScan{rec.ScanID, rec.Time}
		}
	}
}

func (t *Tally) historyOf(rec *record.Record, manifest string) *history {
	h := entry(t.histories, identity{rec.Cluster, rec.Policy, ownership.GroupKind(rec.APIVersion, rec.Kind), rec.Namespace, rec.Name, manifest})
	if rec.Component != "" && cmp.Or(rec.Time.Compare(h.componentAt), cmp.Compare(rec.Component, h.component)) > 0 {
		h.component, h.componentAt = rec.Component, rec.Time
	}
	return h
}

func whoOf(rec *record.Record) Who {
	return Who{cmp.Or(rec.Manager, unknownName), cmp.Or(rec.User, unknownName)}
}

// entry returns the value for a key, and makes it if it is new.
func entry[K comparable, V any](values map[K]*V, key K) *V {
	if values[key] == nil {
		values[key] = new(V)
	}
	return values[key]
}
