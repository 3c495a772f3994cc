package history

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/logs"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/testing/testlog"
)

// How the order of events turns into outlooks is tested in package outlook.

func finish(records ...*record.Record) ([]*Cluster, []*ObjectHistory) {
	store := NewStore()
	for _, r := range records {
		store.Add(logs.FoundRecord{Record: r})
	}
	clusters, objects := store.Finish()
	return clusters, slices.Collect(objects)
}

func wrote(minute int, cluster, id, uid string) *record.Record {
	r := testlog.Wrote(minute, "dev/edit", analysis.Added, ".x")
	r.Cluster, r.ClusterID, r.UID = cluster, id, uid
	return r
}

func TestClustersAreToldApartAndJoined(t *testing.T) {
	for name, test := range map[string]struct {
		first, second *record.Record
		want          []string
	}{
		"a scan without the name":  {wrote(0, "a", "1", "x"), wrote(1, "", "1", "y"), []string{"a 1"}},
		"a log without the ID":     {wrote(0, "a", "1", "x"), wrote(1, "a", "", "y"), []string{"a 1"}},
		"a log with neither":       {wrote(0, "a", "1", "x"), wrote(1, "", "", "x"), []string{"a 1"}},
		"neither, of another UID":  {wrote(0, "a", "1", "x"), wrote(1, "", "", "y"), []string{" ", "a 1"}},
		"two unnamed":              {wrote(0, "", "1", "x"), wrote(1, "", "2", "y"), []string{" 1", " 2"}},
		"two of one name":          {wrote(0, "a", "1", "x"), wrote(1, "a", "2", "y"), []string{"a 1", "a 2"}},
		"two that nothing tells":   {wrote(0, "", "", "x"), wrote(1, "", "", "y"), []string{" ", " "}},
		"two names, whatever else": {wrote(0, "a", "1", "x"), wrote(1, "b", "1", "x"), []string{"a 1", "b 1"}},
	} {
		_, objects := finish(test.first, test.second)
		var got []string
		for _, object := range objects {
			got = append(got, object.Cluster.Name+" "+object.Cluster.ID)
		}
		assert.Equal(t, test.want, got, name)
	}
}

func TestAFoldedRecordIsAnEventForEachVersion(t *testing.T) {
	folded := wrote(9, "a", "", "x")
	folded.Count, folded.Folded = 20, record.Folded{
		Since:            folded.Time.Add(-8 * time.Minute),
		Versions:         5,
		ResourceVersions: []string{"101", "103", "109"},
	}
	_, objects := finish(folded, testlog.With(testlog.TookBack(2, "edit", ".x"), func(r *record.Record) { r.Cluster, r.UID = "a", "x" }))
	var got []string
	for _, e := range objects[0].Events {
		got = append(got, fmt.Sprint(e.Version, " ", e.Event, " ", e.Writes, " of ", e.Reviews))
	}
	assert.Equal(t,
		[]string{"101 unexpected-write 3 of 1", "102 reclaimed 1 of 1", "103 unexpected-write 1 of 1", "109 unexpected-write 1 of 18"}, got)
	assert.Equal(t, 2, objects[0].Records)
}

func TestARecordCountsOnceThoughAShipperRestampedIt(t *testing.T) {
	restamped := testlog.With(wrote(0, "a", "", "x"), func(r *record.Record) { r.Time = r.Time.Add(30 * time.Millisecond) })
	clusters, objects := finish(wrote(0, "a", "", "x"), restamped, testlog.Heartbeat(0, 2), testlog.Heartbeat(5, 7), testlog.Heartbeat(5, 7))
	assert.Len(t, objects[0].Events, 1)
	assert.Equal(t, []int{2, 7}, []int{clusters[1].Records, clusters[1].Dropped})
}

func TestAScanWithLostRecordsProvesNoAbsence(t *testing.T) {
	for managed, gone := range []bool{true, false} {
		summary := record.OfScan(record.ScanTotals{Scope: record.WholeCluster, Policies: []string{"kyma"}, Managed: managed})
		summary.Time, summary.Cluster, summary.ScanID = testlog.Start.Add(time.Hour), "a", "s"
		_, objects := finish(wrote(0, "a", "", "x"), summary)
		assert.Equal(t, gone, !objects[0].Gone.IsZero())
	}
}

// eachLeaf calls visit with every settable leaf of a value, and gives each list and pointer something to lead to.
func eachLeaf(value reflect.Value, path string, visit func(string, reflect.Value)) {
	switch {
	case value.Kind() == reflect.Pointer && value.Type().Elem().Kind() == reflect.Struct:
		value.Set(reflect.New(value.Type().Elem()))
		eachLeaf(value.Elem(), path, visit)
	case value.Kind() == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		eachLeaf(value.Index(0), path, visit)
	case value.Kind() == reflect.Struct && value.Type() != reflect.TypeFor[time.Time]():
		for i := range value.NumField() {
			eachLeaf(value.Field(i), path+"."+value.Type().Field(i).Name, visit)
		}
	case value.Kind() != reflect.Pointer:
		visit(path, value)
	}
}

func TestSharingLosesNoKey(t *testing.T) {
	store := NewStore()
	shared := func(changed string) (before, after string) {
		r := &record.Record{}
		eachLeaf(reflect.ValueOf(r).Elem(), "", func(path string, leaf reflect.Value) {
			if sample := map[reflect.Kind]any{
				reflect.String: "x",
				reflect.Bool:   true,
				reflect.Int:    1,
				reflect.Struct: testlog.Start,
			}[leaf.Kind()]; path == changed {
				leaf.Set(reflect.ValueOf(sample).Convert(leaf.Type()))
			}
		})
		kept := store.share(r)
		return r.Line(), kept.Line()
	}
	shared("")
	eachLeaf(reflect.ValueOf(&record.Record{}).Elem(), "", func(path string, _ reflect.Value) {
		if want, got := shared(path); path != ".Schema" {
			require.Equal(t, want, got, path)
		}
	})
}

// BenchmarkStore reads lines as serve writes them.
func BenchmarkStore(b *testing.B) {
	log := strings.Repeat(wrote(1, "prod", "id", "uid").Line(), 1000)
	b.ReportAllocs()
	for b.Loop() {
		_, err := logs.Read(strings.NewReader(log), NewStore().Add)
		require.NoError(b, err)
	}
}
