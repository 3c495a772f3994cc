package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/record"
)

// Cluster is where records came from, and what they say about it as a whole.
type Cluster struct {
	// Name and ID may both be empty. Such records may be from any number of clusters.
	Name, ID string
	// Manifest is set for the lines of lifecycle-manager's detector.
	Manifest string

	First, Last time.Time
	// These are zero if there is none. LastOfWebhook is the last record of a write, or heartbeat.
	LatestScan, LastOfWebhook time.Time
	HasHeartbeats             bool
	Dropped, Unjudged         int
	IncompleteScans           int
	// Records counts its heartbeats and scan summaries. The others are in its objects.
	Records int

	scans map[uint64]*scanRun
}

// Identified reports whether all of the records are known to be from one cluster.
func (c *Cluster) Identified() bool { return c.Name != "" || c.ID != "" || c.Manifest != "" }

// Label is the cluster's name in text.
func (c *Cluster) Label() string { return cmp.Or(c.Name, c.ID) }

// origin is the records that name their cluster in the same way.
type origin struct {
	first, last, latestScan, lastOfWebhook time.Time
	// processes has the highest totals of each, and heartbeats which have been seen.
	processes  map[string]*record.Totals
	heartbeats map[heartbeatKey]bool
	scans      map[string]*scanRun

	cluster *Cluster
}

type originKey struct{ name, id, manifest string }

type heartbeatKey struct {
	process *record.Totals
	second  int64
}

// scanRun is one scan. totals is nil until its summary has been read.
type scanRun struct {
	totals  *record.ScanTotals
	started time.Time
	// listed is how many objects the records at hand have of it.
	listed    int
	allListed bool
}

func (r *scanRun) isOfFiles() bool {
	return r != nil && r.totals != nil && strings.HasPrefix(r.totals.Scope, "files")
}

func (o *origin) add(r *record.Record) {
	if o.scans == nil {
		o.processes, o.heartbeats, o.scans = map[string]*record.Totals{}, map[heartbeatKey]bool{}, map[string]*scanRun{}
	}
	at := r.Time.UTC()
	o.first, o.last = Earlier(o.first, at), Later(o.last, at)
	switch r.Event {
	case record.Heartbeat:
		process := entryOf(o.processes, r.Instance)
		process.Dropped, process.Errors = max(process.Dropped, min(r.Dropped, maxCount)), max(process.Errors, min(r.Errors, maxCount))
		o.heartbeats[heartbeatKey{process, at.Unix()}], o.lastOfWebhook = true, Later(o.lastOfWebhook, at)
	case record.Inventory, record.ScanSummary:
		run := entryOf(o.scans, r.ScanID)
		run.started, run.totals = Earlier(run.started, at), cmp.Or(r.ScanTotals, run.totals)
		if r.ScanTotals != nil {
			run.started = Earlier(run.started, r.Began.UTC())
		}
		if r.Event == record.Inventory || r.ScanTotals != nil && r.Objects == 0 {
			o.latestScan = Later(o.latestScan, at)
		}
	default:
		o.lastOfWebhook = Later(o.lastOfWebhook, at)
	}
}

// identifyClusters joins origins that lack a name or an ID to the one cluster that has what they give.
func (s *Store) identifyClusters() []*Cluster {
	complete := map[originKey][]originKey{}
	for key := range s.origins {
		if key.name != "" && key.id != "" {
			for _, part := range []originKey{{name: key.name}, {id: key.id}} {
				complete[part] = append(complete[part], key)
			}
		}
	}
	clusters := map[originKey]*Cluster{}
	for key, from := range s.origins {
		if candidates := complete[key]; len(candidates) == 1 {
			key = candidates[0]
		}
		from.cluster = entryOf(clusters, key)
		from.cluster.Name, from.cluster.ID, from.cluster.Manifest = key.name, key.id, key.manifest
		s.merge(from.cluster, from)
	}
	return slices.SortedFunc(maps.Values(clusters), compareClusters)
}

func compareClusters(a, b *Cluster) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Manifest, b.Manifest))
}

func (s *Store) merge(c *Cluster, from *origin) {
	c.First, c.Last = Earlier(c.First, from.first), Later(c.Last, from.last)
	c.LatestScan, c.LastOfWebhook = Later(c.LatestScan, from.latestScan), Later(c.LastOfWebhook, from.lastOfWebhook)
	c.HasHeartbeats = c.HasHeartbeats || len(from.heartbeats) > 0
	c.Records += len(from.heartbeats)
	for _, process := range from.processes {
		c.Dropped, c.Unjudged = c.Dropped+process.Dropped, c.Unjudged+process.Errors
	}
	if c.scans == nil {
		c.scans = map[uint64]*scanRun{}
	}
	for id, run := range from.scans {
		if c.scans[s.idOf(id)] = run; run.totals != nil {
			c.Records++
			c.IncompleteScans += min(max(run.totals.UnreadableCount, 0), 1)
		}
	}
}

// Earlier takes a zero time as unknown.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
