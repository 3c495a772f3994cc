package report

import (
	"cmp"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/records/history"
)

// MaxSilence is three heartbeats.
const MaxSilence = 15 * time.Minute

const unnamed = "(unnamed)"

// Cluster is how well one cluster is covered.
type Cluster struct {
	Cluster   string `json:"cluster,omitzero"`
	ClusterID string `json:"clusterID,omitzero"`
	// Manifest stands for the cluster in the lines of lifecycle-manager's detector.
	Manifest   string    `json:"manifest,omitzero"`
	First      time.Time `json:"first,omitzero"`
	Last       time.Time `json:"last,omitzero"`
	LatestScan time.Time `json:"latestScan,omitzero"`
	Activity
	Dropped  int `json:"dropped"`
	Unjudged int `json:"unjudged"`
	// Silent is true when its webhook's records end well before those of other clusters.
	Silent bool `json:"silent"`

	source     *history.Cluster
	hasObjects bool
}

// Activity is what the records show of the webhook's being called.
type Activity struct {
	// Reviews is how many the replicas had answered, each since its start, by LastHeartbeat.
	Reviews int `json:"reviews"`
	// Probes are further reviews, which only tested the way to the webhook.
	Probes        int       `json:"probes,omitzero"`
	LastHeartbeat time.Time `json:"lastHeartbeat,omitzero"`
	// IdleSince is the heartbeat after which Reviews no longer grew.
	IdleSince time.Time `json:"idleSince,omitzero"`
	// LastWrite is the time of the newest record of a write.
	LastWrite time.Time `json:"lastWrite,omitzero"`
}

// WasNeverCalled is true for a webhook that ran, and shows no sign of a review.
func (a *Activity) WasNeverCalled() bool {
	return !a.LastHeartbeat.IsZero() && a.Reviews+a.Probes == 0 && a.LastWrite.IsZero()
}

func (a *Activity) add(more Activity) {
	a.Reviews += more.Reviews
	a.Probes += more.Probes
	a.LastHeartbeat = history.Later(a.LastHeartbeat, more.LastHeartbeat)
	a.IdleSince = history.Later(a.IdleSince, more.IdleSince)
	a.LastWrite = history.Later(a.LastWrite, more.LastWrite)
}

// Label is the cluster's name in text.
func (c *Cluster) Label() string {
	return labelOf(c.source)
}

func labelOf(c *history.Cluster) string {
	return cmp.Or(c.Name, c.ID, c.Manifest, unnamed)
}

// describeClusters returns the clusters that the filter shows, and adds them up in the input.
func describeClusters(sources []*history.Cluster, filter *Filter, in *Input) (shown []Cluster) {
	// Without heartbeats, a cluster that is quiet cannot be told from one that is silent.
	var newest time.Time
	for _, source := range sources {
		if !source.LastHeartbeat.IsZero() {
			newest = history.Later(newest, source.LastOfWebhook)
		}
	}
	for _, source := range sources {
		in.Records += source.Records
		if !filter.showsCluster(source) {
			continue
		}
		cluster := clusterOf(source)
		cluster.Silent = !source.LastOfWebhook.IsZero() && newest.Sub(source.LastOfWebhook) > MaxSilence
		in.addCluster(&cluster)
		shown = append(shown, cluster)
	}
	return shown
}

func clusterOf(source *history.Cluster) Cluster {
	return Cluster{
		Cluster:    source.Name,
		ClusterID:  source.ID,
		Manifest:   source.Manifest,
		First:      source.First,
		Last:       source.Last,
		LatestScan: source.LatestScan,
		Activity: Activity{
			Reviews:       source.Reviews,
			Probes:        source.Probes,
			LastHeartbeat: source.LastHeartbeat,
			IdleSince:     source.LastReview,
			LastWrite:     source.LastWrite,
		},
		Dropped:  source.Dropped,
		Unjudged: source.Unjudged,
		source:   source,
	}
}

func (in *Input) addCluster(c *Cluster) {
	in.First = history.Earlier(in.First, c.First)
	in.Last = history.Later(in.Last, c.Last)
	in.LatestScan = history.Later(in.LatestScan, c.LatestScan)
	in.add(c.Activity)
	in.Dropped += c.Dropped
	in.Unjudged += c.Unjudged
	in.IncompleteScans += c.source.IncompleteScans
}

// dropEmptyClusters leaves out the unnamed cluster if all its objects were found to be a named one's. It sorts first.
func (b *builder) dropEmptyClusters() {
	if len(b.Clusters) < 2 {
		return
	}
	first := &b.Clusters[0]
	if !first.hasObjects && !first.source.Identified() && first.LastHeartbeat.IsZero() {
		b.Clusters = b.Clusters[1:]
	}
}
