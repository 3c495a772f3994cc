package report

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/record"
)

var start = time.Date(2026, 3, 1, 8, 0, 0, 0, time.UTC)

const (
	replicas = ".spec.replicas"
	sidecar  = `.spec.template.spec.containers[name="side"]`
)

func about(event analysis.Event, minute int) record.Record {
	return record.Record{
		Time: start.Add(time.Duration(minute) * time.Minute), Schema: record.Schema, Event: event, Policy: "kyma", Component: "kcp/api",
		APIVersion: "apps/v1", Kind: "Deployment", Namespace: "ns", Name: "api", UID: "uid", Operation: analysis.Update, Count: 1,
	}
}

// wrote takes who as "user/manager".
func wrote(minute int, who, path string, change analysis.Change, overlap analysis.Overlap, others ...string) record.Record {
	rec := about(analysis.UnexpectedWrite, minute)
	rec.User, rec.Manager, _ = strings.Cut(who, "/")
	rec.Overlap, rec.FieldCount, rec.Fields = overlap, 1, []record.Field{{Path: path, Change: change, Overlap: overlap, Others: others}}
	return rec
}

func did(minute int, who string, operation analysis.Operation) record.Record {
	rec := about(analysis.UnexpectedWrite, minute)
	rec.User, rec.Manager, _ = strings.Cut(who, "/")
	if rec.Operation = operation; operation == analysis.Delete {
		rec.PropagationPolicy = "Orphan"
	}
	return rec
}

func tookBack(minute int, path string, from ...string) record.Record {
	rec := about(analysis.Reclaimed, minute)
	rec.FieldCount, rec.Fields = 1, []record.Field{{Path: path, Change: analysis.Modified, Others: from}}
	return rec
}

// scanned lists one field of one manager, or nothing for an empty manager.
func scanned(minute int, manager, path string, overlap analysis.Overlap) record.Record {
	rec := about(record.Inventory, minute)
	rec.Holdings = &record.Holdings{}
	rec.Status, rec.OwnerPresent, rec.ScanID = analysis.Clean, true, rec.Time.String()
	if manager != "" {
		rec.Status, rec.FieldCount = analysis.Unexpected, 1
		rec.Managers = []record.Manager{{Name: manager, FieldCount: 1, Fields: []record.Field{{Path: path, Overlap: overlap}}}}
	}
	return rec
}

func summarized(minute int, scope string) record.Record {
	rec := about(record.ScanSummary, minute)
	rec.ScanTotals = &record.ScanTotals{}
	rec.ScanID, rec.Scope, rec.Policies = rec.Time.String(), scope, []string{"kyma"}
	return rec
}

func with(rec record.Record, change func(*record.Record)) record.Record {
	change(&rec)
	return rec
}

func logOf(records ...record.Record) string {
	var log strings.Builder
	for _, rec := range records {
		log.WriteString(rec.Line())
	}
	return log.String()
}

func reportOf(t testing.TB, logs ...string) *Report {
	tally, err := NewTally()
	require.NoError(t, err)
	for _, log := range logs {
		require.NoError(t, tally.Read(strings.NewReader(log)))
	}
	return tally.Report()
}

const hostile = "</td><script>document.title='pwned'</script><img src=x onerror=\"document.title='pwned'\">\x1b[2J\u009b\u202e\n- x: y"

// hostileLog has that text in every place that a client or a user controls.
func hostileLog() string {
	rec := with(wrote(0, "", "."+hostile, analysis.Added, analysis.NoOverlap), func(r *record.Record) {
		r.User, r.Manager, r.Name, r.Component, r.Cluster, r.Count = hostile, hostile, hostile, hostile, hostile, 3
	})
	return logOf(rec, with(rec, func(r *record.Record) { r.Event, r.PausedBy = analysis.Paused, hostile }))
}
