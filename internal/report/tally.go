package report

import (
	"cmp"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/audit"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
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
	heartbeats map[string]audit.Totals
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
		heartbeats: map[string]audit.Totals{}, scopes: map[string]string{}, complete: map[coverage]completeScan{},
	}
}

// add reports false for an event that it does not know.
func (t *Tally) add(record *audit.Record) bool {
	record.Time, record.Count = record.Time.UTC(), min(max(record.Count, 1), maxCount)
	switch record.Event {
	case audit.UnexpectedWrite, audit.Contested:
		t.historyOf(record, "").addWrite(record)
		entry(t.writers, whoOf(record)).add(momentOf(record), record.Count)
		t.addWish(record)
		t.timeline.add(record)
	case audit.Reclaimed:
		t.historyOf(record, "").addReclaim(record, t.known[record.Policy])
		t.timeline.add(record)
	case audit.Paused, audit.Resumed:
		t.historyOf(record, "").addPause(record)
	case audit.Inventory:
		t.historyOf(record, "").addInventory(record)
		t.input.LatestScan = later(t.input.LatestScan, record.Time)
	case audit.ScanSummary:
		t.addSummary(record)
	case audit.Heartbeat:
		key := record.Cluster + "/" + record.Instance
		t.heartbeats[key] = audit.Totals{Dropped: max(t.heartbeats[key].Dropped, record.Dropped), Errors: max(t.heartbeats[key].Errors, record.Errors)}
	default:
		return false
	}
	t.input.Records++
	t.input.UnlistedFields += unlistedFields(record)
	t.noteTime(record.Time)
	return true
}

func unlistedFields(record *audit.Record) int {
	unlisted := record.FieldCount - len(record.Fields)
	for _, manager := range record.Managers {
		unlisted -= len(manager.Fields)
	}
	return min(max(unlisted, 0), maxCount)
}

func (t *Tally) noteTime(at time.Time) {
	if !at.IsZero() && (t.input.First.IsZero() || at.Before(t.input.First)) {
		t.input.First = at
	}
	t.input.Last = later(t.input.Last, at)
}

func (t *Tally) addSummary(record *audit.Record) {
	t.scopes[record.ScanID] = record.Scope
	if record.UnreadableCount > 0 {
		t.input.IncompleteScans++
		return
	}
	for _, policy := range record.Policies {
		if key := (coverage{record.Cluster, policy, record.Scope}); record.Time.After(t.complete[key].at) {
			t.complete[key] = completeScan{record.ScanID, record.Time}
		}
	}
}

func (t *Tally) historyOf(record *audit.Record, manifest string) *history {
	h := entry(t.histories, identity{record.Cluster, record.Policy, ownership.GroupKind(record.APIVersion, record.Kind), record.Namespace, record.Name, manifest})
	if record.Component != "" && cmp.Or(record.Time.Compare(h.componentAt), cmp.Compare(record.Component, h.component)) > 0 {
		h.component, h.componentAt = record.Component, record.Time
	}
	return h
}

func whoOf(record *audit.Record) Who {
	return Who{cmp.Or(record.Manager, unknownName), cmp.Or(record.User, unknownName)}
}

// entry returns the value for a key, and makes it if it is new.
func entry[K comparable, V any](values map[K]*V, key K) *V {
	if values[key] == nil {
		values[key] = new(V)
	}
	return values[key]
}
