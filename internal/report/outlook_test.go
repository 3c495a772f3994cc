package report

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/record"
)

func TestOutlooks(t *testing.T) {
	type log = []record.Record
	takes := func(minute int) record.Record {
		return wrote(minute, "ann/edit", replicas, analysis.Modified, analysis.Taken)
	}
	adds := func(minute int, who, path string) record.Record {
		return wrote(minute, who, path, analysis.Added, analysis.NoOverlap)
	}
	version := func(rec record.Record, version string, skew time.Duration) record.Record {
		rec.ResourceVersion, rec.Time = version, rec.Time.Add(skew)
		return rec
	}
	for name, test := range map[string]struct {
		log  log
		want []string
	}{
		"taken back":                 {log{takes(0), tookBack(1, replicas, "edit")}, []string{"ann (edit) modified 1: reclaimed"}},
		"not yet taken back":         {log{takes(0)}, []string{"ann (edit) modified 1: unknown"}},
		"an earlier reclaim":         {log{tookBack(0, replicas, "edit"), takes(1)}, []string{"ann (edit) modified 1: unknown"}},
		"a replica's clock is slow":  {log{version(takes(0), "7", 0), version(tookBack(0, replicas, "edit"), "8", -time.Second)}, []string{"ann (edit) modified 1: reclaimed"}},
		"only the reclaim is logged": {log{tookBack(1, replicas, "edit", "lifecycle-manager")}, []string{"unknown (edit) held 0: reclaimed"}},

		"a fight with the owner": {log{takes(0), tookBack(1, replicas, "edit"), takes(2), tookBack(3, replicas, "edit")}, []string{"ann (edit) modified 2: fight"}},
		"retries are no fight": {
			log{takes(0), with(takes(0), func(r *record.Record) { r.Count = 30 }), tookBack(1, replicas, "edit")}, []string{"ann (edit) modified 31: reclaimed"},
		},
		"nor are two writes between two reclaims": {
			log{tookBack(0, replicas, "other"), takes(1), takes(2), tookBack(3, replicas, "edit")}, []string{"ann (edit) modified 2: reclaimed"},
		},
		"a fight over a removal": {
			log{version(wrote(0, "ann/", replicas, analysis.Removed, analysis.Taken), "1", 0), version(wrote(9, "ann/", replicas, analysis.Removed, analysis.Taken), "5", 0)},
			[]string{"ann (unknown) removed 2: fight"},
		},
		"a fight between two others": {
			log{adds(0, "ann/a", ".x"), wrote(1, "bob/b", ".x", analysis.Modified, analysis.NoOverlap, "a"), wrote(2, "ann/a", ".x", analysis.Modified, analysis.NoOverlap, "b")},
			[]string{"bob (b) modified 1: fight", "ann (a) modified 2: fight"},
		},

		"stays":               {log{adds(0, "ann/edit", ".x"), scanned(1, "edit", ".x", analysis.NoOverlap)}, []string{"ann (edit) added 1: stays, surviving"}},
		"stays, with no scan": {log{adds(0, "ann/edit", ".x")}, []string{"ann (edit) added 1: stays"}},
		"shared":              {log{wrote(0, "ann/edit", ".x", analysis.Claimed, analysis.Shared), scanned(1, "edit", ".x", analysis.Shared)}, []string{"ann (edit) claimed 1: shared, surviving"}},
		"in the pod template": {log{adds(0, "ann/edit", sidecar+".image"), scanned(1, "edit", sidecar, analysis.NoOverlap)}, []string{"ann (edit) added 1: restarts-pods, surviving"}},
		"gone by the scan":    {log{adds(0, "ann/edit", ".x"), scanned(1, "", "", "")}, []string{"ann (edit) added 1: unknown"}},

		"no write is logged": {log{scanned(1, "edit", ".x", analysis.NoOverlap)}, []string{"unknown (edit) held 0: stays, surviving"}},
		"another manager's write is not its setter": {
			log{adds(0, "ann/other", ".x"), scanned(1, "edit", ".x", analysis.NoOverlap)}, []string{"unknown (edit) held 0: stays, surviving", "ann (other) added 1: unknown"},
		},
		"nor one to a key with a longer name": {
			log{adds(0, "ann/edit", ".app.example.com/x"), scanned(1, "edit", ".app", analysis.NoOverlap)}, []string{"unknown (edit) held 0: stays, surviving", "ann (edit) added 1: unknown"},
		},
		"nor one after the scan": {
			log{scanned(1, "edit", ".x", analysis.NoOverlap), adds(2, "ann/edit", ".x")}, []string{"unknown (edit) held 0: stays, surviving", "ann (edit) added 1: stays"},
		},
		"nor one to an earlier object of that name": {
			log{with(adds(0, "ann/edit", ".x"), func(r *record.Record) { r.UID = "old" }), scanned(1, "edit", ".x", analysis.NoOverlap)},
			[]string{"unknown (edit) held 0: stays, surviving", "ann (edit) added 1: unknown"},
		},
		"nor one in another cluster": {
			log{with(adds(0, "ann/edit", ".x"), func(r *record.Record) { r.Cluster = "b" }), scanned(1, "edit", ".x", analysis.NoOverlap)},
			[]string{"unknown (edit) held 0: stays, surviving", "ann (edit) added 1: stays"},
		},
		"the later of two users": {
			log{adds(0, "ann/edit", ".x"), adds(1, "bob/edit", ".x"), scanned(2, "edit", ".x", analysis.NoOverlap)}, []string{"ann (edit) added 1: unknown", "bob (edit) added 1: stays, surviving"},
		},
		"a scale write has no name": {
			log{
				with(wrote(0, "ann/", replicas, analysis.Modified, analysis.Taken), func(r *record.Record) { r.Subresource = "scale" }),
				with(scanned(1, "kubectl", replicas, analysis.NoOverlap), func(r *record.Record) { r.Managers[0].Subresource = "scale" }),
			},
			[]string{"ann (unknown) modified 1: stays, surviving"},
		},
		"only the latest scan counts":    {log{scanned(0, "edit", ".x", analysis.NoOverlap), scanned(1, "", "", "")}, nil},
		"a later scan lacks the object":  {log{scanned(0, "edit", ".x", analysis.NoOverlap), summarized(0, "cluster -n ns"), summarized(1, "cluster -n ns")}, nil},
		"a narrower scan proves nothing": {log{scanned(0, "edit", ".x", analysis.NoOverlap), summarized(0, "cluster"), summarized(1, "cluster -n b")}, []string{"unknown (edit) held 0: stays, surviving"}},
		"nor does one under another policy": {
			log{scanned(0, "edit", ".x", analysis.NoOverlap), with(summarized(1, "cluster"), func(r *record.Record) { r.Policies = []string{"helm"} })},
			[]string{"unknown (edit) held 0: stays, surviving"},
		},

		"a forced replacement":    {log{did(0, "ann/", analysis.Delete), did(0, "ann/replace", analysis.Create)}, []string{"ann (replace) forced replacement (Orphan) 1: unknown"}},
		"a create, then a delete": {log{did(0, "ann/create", analysis.Create), did(1, "ann/", analysis.Delete)}, []string{"ann (create) created 1: unknown", "ann (unknown) deleted (Orphan) 1: unknown"}},
		"two users":               {log{did(0, "ann/", analysis.Delete), did(1, "bob/create", analysis.Create)}, []string{"ann (unknown) deleted (Orphan) 1: unknown", "bob (create) created 1: unknown"}},
		"replaced, then deleted": {
			log{did(0, "ann/", analysis.Delete), did(1, "ann/replace", analysis.Create), did(2, "ann/", analysis.Delete)},
			[]string{"ann (replace) forced replacement (Orphan) 1: unknown", "ann (unknown) deleted (Orphan) 1: unknown"},
		},
		"deleted and restored": {log{did(0, "ann/", analysis.Delete), scanned(1, "", "", "")}, []string{"ann (unknown) deleted (Orphan) 1: reclaimed"}},
		"the creator set its fields": {
			log{did(0, "ann/create", analysis.Create), scanned(1, "create", ".x", analysis.NoOverlap)}, []string{"ann (create) created 1: unknown", "ann (create) held 0: stays, surviving"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			report := reportOf(t, logOf(test.log...))
			var got []string
			for _, f := range report.Findings {
				got = append(got, fmt.Sprintf("%s %s %d: %s%s", f.Who, f.Deed(), f.Count, f.Outlook, map[bool]string{true: ", surviving"}[f.Surviving]))
				assert.NotEmpty(t, f.Evidence)
			}
			require.Equal(t, test.want, got)

			random := rand.New(rand.NewPCG(1, 1))
			for range 3 {
				shuffled := slices.Clone(test.log)
				random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
				assert.Equal(t, report, reportOf(t, logOf(shuffled...)), "in another order")
			}
		})
	}
}

func TestTheTimelineWidensItsStep(t *testing.T) {
	timeline := reportOf(t, logOf(wrote(0, "a/a", ".x", analysis.Added, analysis.NoOverlap), tookBack(4, ".x"), tookBack(100, ".x"))).Timeline
	assert.EqualValues(t, 300, timeline.StepSeconds)
	require.Len(t, timeline.Bars, 21)
	assert.Equal(t, Bar{Start: start, Unexpected: 1, Reclaimed: 1}, timeline.Bars[0])
}
