package report

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/audit"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
)

var start = time.Date(2026, 3, 1, 8, 0, 0, 0, time.UTC)

const (
	replicas = ".spec.replicas"
	sidecar  = `.spec.template.spec.containers[name="side"]`
)

func about(event audit.Event, minute int) audit.Record {
	return audit.Record{
		Time: start.Add(time.Duration(minute) * time.Minute), Schema: audit.Schema, Event: event, Policy: "kyma", Component: "kcp/api",
		APIVersion: "apps/v1", Kind: "Deployment", Namespace: "ns", Name: "api", UID: "uid", Operation: audit.Update, Count: 1,
	}
}

// wrote takes who as "user/manager".
func wrote(minute int, who, path string, change ownership.ChangeKind, overlap audit.Overlap, others ...string) audit.Record {
	record := about(audit.UnexpectedWrite, minute)
	record.User, record.Manager, _ = strings.Cut(who, "/")
	record.Overlap, record.FieldCount, record.Fields = overlap, 1, []audit.Field{{Path: path, Change: change, Overlap: overlap, Others: others}}
	return record
}

func did(minute int, who, operation string) audit.Record {
	record := about(audit.UnexpectedWrite, minute)
	record.User, record.Manager, _ = strings.Cut(who, "/")
	if record.Operation = operation; operation == audit.Delete {
		record.PropagationPolicy = "Orphan"
	}
	return record
}

func tookBack(minute int, path string, from ...string) audit.Record {
	record := about(audit.Reclaimed, minute)
	record.FieldCount, record.Fields = 1, []audit.Field{{Path: path, Change: ownership.Modified, Others: from}}
	return record
}

// scanned lists one field of one manager, or nothing for an empty manager.
func scanned(minute int, manager, path string, overlap audit.Overlap) audit.Record {
	record := about(audit.Inventory, minute)
	record.Status, record.OwnerPresent, record.ScanID = audit.Clean, true, record.Time.String()
	if manager != "" {
		record.Status, record.FieldCount = audit.Unexpected, 1
		record.Managers = []audit.Manager{{Name: manager, FieldCount: 1, Fields: []audit.Field{{Path: path, Overlap: overlap}}}}
	}
	return record
}

func summarized(minute int, scope string) audit.Record {
	record := about(audit.ScanSummary, minute)
	record.ScanID, record.Scope, record.Policies = record.Time.String(), scope, []string{"kyma"}
	return record
}

func with(record audit.Record, change func(*audit.Record)) audit.Record {
	change(&record)
	return record
}

func logOf(records ...audit.Record) string {
	var log strings.Builder
	for _, record := range records {
		log.WriteString(record.Line())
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
	record := with(wrote(0, "", "."+hostile, ownership.Added, audit.NoOverlap), func(r *audit.Record) {
		r.User, r.Manager, r.Name, r.Component, r.Cluster, r.Count = hostile, hostile, hostile, hostile, hostile, 3
	})
	return logOf(record, with(record, func(r *audit.Record) { r.Event, r.PausedBy = audit.Paused, hostile }))
}
