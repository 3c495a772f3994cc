package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// Cluster is where records came from, and what they say about it as a whole.
type Cluster struct {
	// Name and ID may both be empty. Such records may be from any number of clusters.
	Name, ID string
	// Manifest is set for the lines of lifecycle-manager's detector.
	Manifest string

	First, Last time.Time
	// These are zero if there is none. LastOfWebhook is the last record of a write, or heartbeat.
	LatestScan, LastWrite, LastOfWebhook time.Time
	// LastHeartbeat is zero if there is none. Reviews adds up what each process had answered by its last one.
	LastHeartbeat time.Time
	Reviews       int
	// Probes are not among the Reviews.
	Probes int
	// LastReview is the heartbeat after which that sum no longer grew, or zero.
	LastReview        time.Time
	Dropped, Unjudged int
	IncompleteScans   int
	// Records counts its heartbeats and scan summaries. The others are in its objects.
	Records int
	// OwnerUsers are those that the heartbeats name, and whether the last heartbeat with each trusted it.
	OwnerUsers []record.OwnerUser

	scans map[uint64]*scanRun
}

// Identified reports whether all of the records are known to be from one cluster.
func (c *Cluster) Identified() bool { return c.Name != "" || c.ID != "" || c.Manifest != "" }

// Label is the cluster's name in text.
func (c *Cluster) Label() string { return cmp.Or(c.Name, c.ID) }

// IsSurveyed reports whether a scan has listed every object that a policy manages in the cluster, or every one that is opted in.
func (c *Cluster) IsSurveyed(policy string) bool {
	for _, run := range c.scans {
		if !run.provesAbsence() || !slices.Contains(run.totals.Policies, policy) {
			continue
		}
		if run.totals.Scope == record.WholeCluster || strings.HasPrefix(run.totals.Scope, record.OptedInCluster) {
			return true
		}
	}
	return false
}

// origin is the records that name their cluster in the same way.
type origin struct {
	first, last, latestScan, lastWrite time.Time
	// processes has the highest totals of each, and heartbeats which have been seen.
	processes  map[string]*process
	heartbeats map[heartbeatKey]bool
	scans      map[string]*scanRun
	// ownerUsers has the time of the last heartbeat with each.
	ownerUsers map[record.OwnerUser]time.Time

	cluster *Cluster
}

// process has the highest totals in the heartbeats of one run of the webhook.
type process struct {
	dropped, unjudged, reviews, probes int
	// reached is the first heartbeat with that many reviews.
	reached, last time.Time
}

func (p *process) add(totals *record.Totals, at time.Time) {
	p.dropped = max(p.dropped, min(totals.Dropped, maxCount))
	p.unjudged = max(p.unjudged, min(totals.Errors, maxCount))
	p.probes = max(p.probes, min(totals.Probes, maxCount))
	p.last = Later(p.last, at)
	switch reviews := min(totals.Reviews-totals.Probes, maxCount); {
	case reviews > p.reviews:
		p.reviews = reviews
		p.reached = at
	case reviews == p.reviews && reviews > 0:
		p.reached = Earlier(p.reached, at)
	}
}

type originKey struct{ name, id, manifest string }

type heartbeatKey struct {
	process *process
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
		o.processes = map[string]*process{}
		o.heartbeats = map[heartbeatKey]bool{}
		o.scans = map[string]*scanRun{}
		o.ownerUsers = map[record.OwnerUser]time.Time{}
	}
	at := r.Time.UTC()
	o.first, o.last = Earlier(o.first, at), Later(o.last, at)
	switch r.Event {
	case record.Heartbeat:
		process := entryOf(o.processes, r.Instance)
		process.add(r.Totals, at)
		o.heartbeats[heartbeatKey{process: process, second: at.Unix()}] = true
		for _, user := range r.OwnerUsers {
			o.ownerUsers[user] = Later(o.ownerUsers[user], at)
		}
	case record.Inventory, record.ScanSummary:
		run := entryOf(o.scans, r.ScanID)
		run.started, run.totals = Earlier(run.started, at), cmp.Or(r.ScanTotals, run.totals)
		if r.ScanTotals != nil {
			run.started = Earlier(run.started, r.Began.UTC())
		}
		if r.Event == record.Inventory || (r.ScanTotals != nil && r.Objects == 0) {
			o.latestScan = Later(o.latestScan, at)
		}
	default:
		o.lastWrite = Later(o.lastWrite, at)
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
		from.cluster.Name = key.name
		from.cluster.ID = key.id
		from.cluster.Manifest = key.manifest
		s.merge(from.cluster, from)
	}
	return slices.SortedFunc(maps.Values(clusters), compareClusters)
}

func compareClusters(a, b *Cluster) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Manifest, b.Manifest))
}

func (s *Store) merge(c *Cluster, from *origin) {
	c.First, c.Last = Earlier(c.First, from.first), Later(c.Last, from.last)
	c.LatestScan = Later(c.LatestScan, from.latestScan)
	c.LastWrite = Later(c.LastWrite, from.lastWrite)
	c.Records += len(from.heartbeats)
	for _, process := range from.processes {
		c.Dropped += process.dropped
		c.Unjudged += process.unjudged
		c.Reviews += process.reviews
		c.Probes += process.probes
		c.LastHeartbeat = Later(c.LastHeartbeat, process.last)
		c.LastReview = Later(c.LastReview, process.reached)
	}
	for user, last := range from.ownerUsers {
		otherwise := record.OwnerUser{Policy: user.Policy, User: user.User, Trusted: !user.Trusted}
		if !from.ownerUsers[otherwise].After(last) {
			c.OwnerUsers = append(c.OwnerUsers, user)
		}
	}
	c.LastOfWebhook = Later(c.LastWrite, c.LastHeartbeat)
	if c.scans == nil {
		c.scans = map[uint64]*scanRun{}
	}
	for id, run := range from.scans {
		c.scans[s.idOf(id)] = run
		if run.totals != nil {
			c.Records++
			c.IncompleteScans += min(max(run.totals.UnreadableCount, 0), 1)
		}
	}
}

// Earlier takes a zero time as unknown.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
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
