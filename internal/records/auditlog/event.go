// Package auditlog finds the users behind the entries of managedFields in exported audit logs.
// It reads only an event's metadata, and keeps nothing of a request's or a response's body.
package auditlog

import (
	"bytes"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/records/logs"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// event is one audit event. Its texts are slices of the whole event, so clone any that is kept.
type event struct {
	// received and completed are when the request began and ended, in UTC.
	received, completed time.Time
	// write is nil unless the request was a write that succeeded, and no dry run.
	write *write
}

// write is a request that was stored, or that changed nothing. An audit log does not tell those two apart.
type write struct {
	actor                                         record.Actor
	group, resource, subresource, namespace, name string
	// uid is that of the object, for the few requests that name it.
	uid       string
	isCreate  bool
	isDelete  bool
	operation operation
	manager   string
	// lacksURI is true where the log does not have the request's fieldManager. The manager is then only the client's default.
	lacksURI bool
}

// operation is what is known of the kind of entry that a write makes.
type operation int

const (
	applyOrUpdate operation = iota
	apply
	update
)

var format = logs.Format[event]{
	Signatures: [][]string{{"auditID"}, {"requestURI"}, {"AuditId"}, {"RequestUri"}, {"protoPayload"}},
	Decode:     decode,
	DecodeLine: decodeLine,
}

var lineStart = []byte(`{"kind":"Event",`)

// decodeLine takes a line as the API server writes it. BenchmarkRead shows the gain of this shortcut, and of the next.
func decodeLine(line []byte) (event, bool) {
	if !bytes.HasPrefix(line, lineStart) {
		return event{}, false
	}
	if found, isRead := decodeRead(line); isRead {
		return found, true
	}
	object, err := rawjson.Index(string(line))
	if err != nil || !object.IsOneMap() {
		return event{}, false
	}
	keys := keysOf(object)
	return keys.event()
}

// decodeRead takes only the time from a read that is logged without bodies, as most events are.
func decodeRead(line []byte) (event, bool) {
	head, rest, _ := bytes.Cut(line, []byte(`verb":"`))
	verb, rest, _ := bytes.Cut(rest, []byte(`"`))
	isRead := string(verb) == "get" || string(verb) == "list" || string(verb) == "watch"
	isPlain := bytes.Contains(head, []byte(`level":"Metadata"`)) && bytes.IndexByte(head[1:], '{') < 0
	hasSecondEvent := bytes.Contains(rest, []byte(`ID":"`))
	if !isRead || !isPlain || hasSecondEvent {
		return event{}, false
	}
	_, rest, _ = bytes.Cut(rest, []byte(`Timestamp":"`))
	text, _, _ := bytes.Cut(rest, []byte(`"`))
	var at time.Time
	err := at.UnmarshalText(text)
	at = at.UTC()
	return event{received: at, completed: at}, err == nil
}

func decode(_ int, text []byte, skips *logs.Skips) ([]event, bool) {
	object, err := rawjson.Index(string(text))
	if err != nil {
		skips.CountBroken()
		return nil, true
	}
	var found event
	var isWhole bool
	switch keys := keysOf(object); {
	case !keys.verb.Absent() || !keys.stage.Absent():
		found, isWhole = keys.event()
	case isGKEs(object):
		found, isWhole = gkeEvent(object)
	default:
		// Another Google service's entry has a body too, in which nothing counts.
		return nil, object.Get("protoPayload").IsMap()
	}
	if !isWhole {
		skips.CountBroken()
		return nil, true
	}
	return []event{found}, true
}

// timeLayouts are the API server's, and those in which log stores export a time. Each has a zone.
var timeLayouts = []string{time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05Z0700"}

// timeOf returns the zero time for anything else.
func timeOf(value rawjson.Value) time.Time {
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, value.Str()); err == nil {
			return at.UTC()
		}
	}
	return time.Time{}
}

func isWriteVerb(verb string) bool {
	return verb == "create" || verb == "update" || verb == "patch" || verb == "delete" || verb == "deletecollection"
}
