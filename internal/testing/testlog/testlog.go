// Package testlog makes records by hand, for tests and measurements that need more of them than a field manager could make.
package testlog

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// Start is the time of minute 0.
var Start = time.Date(2026, 3, 1, 8, 0, 0, 0, time.UTC)

// Proxy is the path that most clusters of a Fleet have in common.
const Proxy = `.spec.template.spec.containers[name="manager"].env[name="HTTP_PROXY"]`

// About returns a record on one Deployment, whose version follows the minute.
func About(event analysis.Event, minute int) *record.Record {
	return &record.Record{
		Time:            Start.Add(time.Duration(minute) * time.Minute),
		Schema:          record.Schema,
		Event:           event,
		Cluster:         "prod",
		Policy:          "kyma",
		Component:       "kcp/api",
		APIVersion:      "apps/v1",
		Kind:            "Deployment",
		Namespace:       "ns",
		Name:            "api",
		UID:             "uid",
		ResourceVersion: strconv.Itoa(100 + minute),
		Request:         record.Request{RequestUID: fmt.Sprint(event, "-", minute)},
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
	r.Operation = analysis.Update
	r.Overlap = field.Overlap
	r.Count = 1
	r.FieldCount = 1
	r.Fields = []record.ListedField{field}
	return r
}

// TookBack is the owner's reclaim.
func TookBack(minute int, from, path string) *record.Record {
	r := Wrote(minute, "klm/lifecycle-manager", analysis.Modified, path)
	r.Event = analysis.Reclaimed
	r.Overlap = ""
	r.Fields[0].Overlap = ""
	r.Fields[0].Others = []string{from}
	return r
}

// Scanned lists one manager's paths.
func Scanned(minute int, manager string, paths ...string) *record.Record {
	r := About(record.Inventory, minute)
	r.Request = record.Request{}
	r.ScanID = strconv.Itoa(minute)
	r.Holdings = &record.Holdings{Status: analysis.Clean, OwnerPresent: true}
	entry := record.Manager{Name: manager, Operation: "Update", FieldCount: len(paths)}
	for _, path := range paths {
		entry.Fields = append(entry.Fields, record.ListedField{Path: path, Overlap: analysis.NoOverlap, Exclusive: true})
		r.Status = analysis.Unexpected
		r.FieldCount = len(paths)
		r.Managers = []record.Manager{entry}
	}
	return r
}

// Heartbeat is one of the cluster prod.
func Heartbeat(minute, dropped int) *record.Record {
	r := record.OfHeartbeat(record.Totals{Instance: "a", Reviews: 1000, Dropped: dropped})
	r.Time = Start.Add(time.Duration(minute) * time.Minute)
	r.Cluster = "prod"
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
			records = append(records, Wrote(1, "dev@example.com/kubectl-set", analysis.Added, Proxy))
			held = []string{Proxy}
		}
		if n%5 == 0 {
			const image = `.spec.template.spec.containers[name="manager"].image`
			edit := Wrote(2, "webdev@example.com/kubectl-edit", analysis.Modified, image)
			edit.Fields[0].Old = new("telemetry:1.0")
			edit.Fields[0].New = new("telemetry:hotfix")
			records = append(records, edit, TookBack(3, "kubectl-edit", image))
		}
		if n%10 == 0 {
			records = append(records, With(About(analysis.Paused, 70), func(r *record.Record) {
				r.User = "ops@example.com"
				r.Manager = "kubectl-label"
				r.Operation = analysis.Update
			}))
		}
		if n != 3 {
			records = append(records, Scanned(50, "kubectl-set", held...))
		}
		for _, r := range records {
			r.Namespace = "kyma-system"
			r.Name = "telemetry-manager"
			r.UID = fmt.Sprint("uid-", n)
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
const Hostile = "=1+1;@x</td></script><script>document.title='pwned'</script>" +
	"<img src=x onerror=\"document.title='pwned'\">\x1b[2J\u009b\u202e\n- x: y"

// HostileLog has that text in every place that a client or a user controls.
func HostileLog() string {
	var records []*record.Record
	for minute, event := range []analysis.Event{
		analysis.UnexpectedWrite,
		analysis.UnexpectedWrite,
		analysis.UnexpectedWrite,
		analysis.Paused,
	} {
		r := Wrote(minute, "", analysis.Modified, "."+Hostile)
		r.Event = event
		r.User = Hostile
		r.Manager = Hostile
		r.Name = Hostile
		r.Component = Hostile
		r.Cluster = Hostile
		r.PausedBy = Hostile
		r.Fields[0].New = new(Hostile)
		if event == analysis.Paused {
			r.FieldCount, r.Fields = 0, nil
		}
		records = append(records, r)
	}
	return Lines(records...)
}
