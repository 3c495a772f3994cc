package report

import (
	"cmp"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/history"
)

// MaxSilence is three heartbeats.
const MaxSilence = 15 * time.Minute

// Cluster is how well one cluster is covered.
type Cluster struct {
	Cluster   string `json:"cluster,omitzero"`
	ClusterID string `json:"clusterID,omitzero"`
	// Manifest stands for the cluster in the lines of lifecycle-manager's detector.
	Manifest   string    `json:"manifest,omitzero"`
	First      time.Time `json:"first,omitzero"`
	Last       time.Time `json:"last,omitzero"`
	LatestScan time.Time `json:"latestScan,omitzero"`
	Dropped    int       `json:"dropped"`
	Unjudged   int       `json:"unjudged"`
	// Silent is true when its webhook's records end well before those of other clusters.
	Silent bool `json:"silent"`

	hasObjects, hasOwnRecords bool
}

// Label is the cluster's name in text.
func (c *Cluster) Label() string {
	return cmp.Or(c.Cluster, c.ClusterID, c.Manifest, "(unnamed)")
}

func (b *builder) addClusters(clusters []*history.Cluster) {
	// Without heartbeats, a cluster that is quiet cannot be told from one that is silent.
	var newest time.Time
	for _, c := range clusters {
		if c.HasHeartbeats {
			newest = history.Later(newest, c.LastOfWebhook)
		}
	}
	in := &b.Input
	for _, c := range clusters {
		in.Records += c.Records
		in.First, in.Last = history.Earlier(in.First, c.First), history.Later(in.Last, c.Last)
		if !b.Filter.showsCluster(c) {
			continue
		}
		in.LatestScan = history.Later(in.LatestScan, c.LatestScan)
		in.Dropped, in.Unjudged, in.IncompleteScans = in.Dropped+c.Dropped, in.Unjudged+c.Unjudged, in.IncompleteScans+c.IncompleteScans
		b.clusters[c] = len(b.Clusters)
		b.Clusters = append(b.Clusters, Cluster{
			Cluster: c.Name, ClusterID: c.ID, Manifest: c.Manifest, First: c.First, Last: c.Last, LatestScan: c.LatestScan, Dropped: c.Dropped, Unjudged: c.Unjudged,
			Silent: !c.LastOfWebhook.IsZero() && newest.Sub(c.LastOfWebhook) > MaxSilence, hasOwnRecords: c.Identified() || c.Dropped+c.Unjudged > 0,
		})
	}
}

// dropEmptyClusters leaves out the unnamed cluster if all its objects were found to be a named one's. It sorts first.
func (b *builder) dropEmptyClusters() {
	if len(b.Clusters) > 1 && !b.Clusters[0].hasObjects && !b.Clusters[0].hasOwnRecords {
		b.Clusters = b.Clusters[1:]
	}
}
