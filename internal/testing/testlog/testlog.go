// Package testlog makes records by hand, for tests and measurements that need more of them than a field manager could make.
package testlog

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/record"
)

// Start is the time of minute 0.
var Start = time.Date(2026, 3, 1, 8, 0, 0, 0, time.UTC)

// Proxy is the path that most clusters of a Fleet have in common.
const Proxy = `.spec.template.spec.containers[name="manager"].env[name="HTTP_PROXY"]`

// About returns a record on one Deployment, whose version follows the minute.
func About(event analysis.Event, minute int) *record.Record {
	return &record.Record{
		Time: Start.Add(time.Duration(minute) * time.Minute), Schema: record.Schema, Event: event, Cluster: "prod", Policy: "kyma", Component: "kcp/api",
		APIVersion: "apps/v1", Kind: "Deployment", Namespace: "ns", Name: "api", UID: "uid", ResourceVersion: strconv.Itoa(100 + minute),
		Request: record.Request{RequestUID: fmt.Sprint(event, "-", minute)},
	}
}

// Wrote takes who as "user/manager". The owner held the field unless it was added.
func Wrote(minute int, who string, change analysis.Change, path string) *record.Record {
	r := About(analysis.UnexpectedWrite, minute)
	r.User, r.Manager, _ = strings.Cut(who, "/")
	field := record.ListedField{Path: path, Change: change, Overlap: analysis.Taken, Others: []string{"lifecycle-manager"}}
	if change == analysis.Added {
		field = record.ListedField{Path: path, Change: change, Overlap: analysis.NoOverlap, Exclusive: true}
	}
	r.Operation, r.Overlap, r.Count, r.FieldCount, r.Fields = analysis.Update, field.Overlap, 1, 1, []record.ListedField{field}
	return r
}

// TookBack is the owner's reclaim.
func TookBack(minute int, from, path string) *record.Record {
	r := Wrote(minute, "klm/lifecycle-manager", analysis.Modified, path)
	r.Event, r.Overlap, r.Fields[0].Overlap, r.Fields[0].Others = analysis.Reclaimed, "", "", []string{from}
	return r
}

// Scanned lists one manager's paths.
func Scanned(minute int, manager string, paths ...string) *record.Record {
	r := About(record.Inventory, minute)
	r.Request, r.ScanID, r.Holdings = record.Request{}, strconv.Itoa(minute), &record.Holdings{Status: analysis.Clean, OwnerPresent: true}
	entry := record.Manager{Name: manager, Operation: "Update", FieldCount: len(paths)}
	for _, path := range paths {
		entry.Fields = append(entry.Fields, record.ListedField{Path: path, Overlap: analysis.NoOverlap, Exclusive: true})
		r.Status, r.FieldCount, r.Managers = analysis.Unexpected, len(paths), []record.Manager{entry}
	}
	return r
}

// Heartbeat is one of the cluster prod.
func Heartbeat(minute, dropped int) *record.Record {
	r := record.OfHeartbeat(record.Totals{Instance: "a", Reviews: 1000, Dropped: dropped})
	r.Time, r.Cluster = Start.Add(time.Duration(minute)*time.Minute), "prod"
	return r
}

// With changes a record, and returns it.
func With(r *record.Record, change func(*record.Record)) *record.Record {
	change(r)
	return r
}

// Lines returns a log.
func Lines(records ...*record.Record) string {
	var log strings.Builder
	for _, r := range records {
		log.WriteString(r.Line())
	}
	return log.String()
}

// Fleet has three facts: a proxy in every second cluster, a reclaimed image in
// every fifth, and a pause in every tenth. Cluster 1 has gone silent, cluster 2
// has dropped records, and cluster 3 was never scanned.
func Fleet(clusters int) (all []*record.Record) {
	for n := range clusters {
		var records []*record.Record
		var held []string
		if n%2 == 0 {
			records, held = append(records, Wrote(1, "dev@example.com/kubectl-set", analysis.Added, Proxy)), []string{Proxy}
		}
		if n%5 == 0 {
			const image = `.spec.template.spec.containers[name="manager"].image`
			edit := Wrote(2, "webdev@example.com/kubectl-edit", analysis.Modified, image)
			edit.Fields[0].Old, edit.Fields[0].New = new("telemetry:1.0"), new("telemetry:hotfix")
			records = append(records, edit, TookBack(3, "kubectl-edit", image))
		}
		if n%10 == 0 {
			records = append(records, With(About(analysis.Paused, 70), func(r *record.Record) {
				r.User, r.Manager, r.Operation = "ops@example.com", "kubectl-label", analysis.Update
			}))
		}
		if n != 3 {
			records = append(records, Scanned(50, "kubectl-set", held...))
		}
		for _, r := range records {
			r.Namespace, r.Name, r.UID = "kyma-system", "telemetry-manager", fmt.Sprint("uid-", n)
			r.Component = fmt.Sprintf("kcp-system/%08x-1111-2222-3333-444444444444-telemetry-%d", n, 1000000000+n)
		}
		for _, r := range append(records, Heartbeat(map[int]int{1: -60}[n]+70, map[int]int{2: 7}[n])) {
			r.Cluster = fmt.Sprint("prod-", n)
			all = append(all, r)
		}
	}
	return all
}

// Hostile is text that would be markup, an escape sequence or a formula if it did not stay text.
const Hostile = "=1+1;@x</td></script><script>document.title='pwned'</script><img src=x onerror=\"document.title='pwned'\">\x1b[2J\u009b\u202e\n- x: y"

// HostileLog has that text in every place that a client or a user controls.
func HostileLog() string {
	var records []*record.Record
	for minute, event := range []analysis.Event{analysis.UnexpectedWrite, analysis.UnexpectedWrite, analysis.UnexpectedWrite, analysis.Paused} {
		r := Wrote(minute, "", analysis.Modified, "."+Hostile)
		r.Event, r.User, r.Manager, r.Name, r.Component, r.Cluster, r.PausedBy, r.Fields[0].New = event, Hostile, Hostile, Hostile, Hostile, Hostile, Hostile, new(Hostile)
		if event == analysis.Paused {
			r.FieldCount, r.Fields = 0, nil
		}
		records = append(records, r)
	}
	return Lines(records...)
}
