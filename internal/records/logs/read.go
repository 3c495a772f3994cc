// Package logs finds records in logs, however a log store has wrapped them. A
// record is any JSON object with the keys schema and event, at any depth of the
// input or inside any string in it.
package logs

import (
	"bytes"
	"io"
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// FoundRecord is a record that was found.
type FoundRecord struct {
	*record.Record
	// Manifest is set for what lifecycle-manager's own detector logged. It names no cluster, but each has its own Manifests.
	Manifest string
}

// Read hands each record in a log to found, as soon as it is whole.
func Read(log io.Reader, found func(FoundRecord)) (Skips, error) {
	return Follow(log, found, func(Skips) {})
}

// Follow is Read for a log that may never end. It tells lost of each record that it has to skip, when it meets it.
func Follow(log io.Reader, found func(FoundRecord), lost func(Skips)) (Skips, error) {
	var skips Skips
	dated := func(entry FoundRecord) {
		if entry.Time.IsZero() && entry.Manifest == "" {
			skips.CountBroken()
			return
		}
		found(entry)
	}
	err := recordFormat().Find(log, &skips, dated, lost)
	return skips, err
}

// The signatures of the format.
const (
	recordSignature = iota
	detectorSignature
)

// recordFormat returns the format for one log.
func recordFormat() *Format[FoundRecord] {
	var reader record.Reader
	return &Format[FoundRecord]{
		Signatures: [][]string{recordSignature: {"schema", "event"}, detectorSignature: {detectorMessage}},
		Decode:     decodeEither,
		DecodeLine: func(line []byte) (FoundRecord, bool) { return decodeLine(&reader, line) },
		Complete:   date,
	}
}

// decodeLine takes a record that is as serve wrote it, without walking it first. See history's BenchmarkStore.
func decodeLine(reader *record.Reader, line []byte) (FoundRecord, bool) {
	if !bytes.HasPrefix(line, []byte(`{"time":`)) {
		return FoundRecord{}, false
	}
	r, err := reader.Read(line)
	return FoundRecord{Record: r}, err == nil && r.Schema == record.Schema && isKnown(r.Event) && !r.Time.IsZero()
}

func decodeEither(signature int, object []byte, skips *Skips) ([]FoundRecord, bool) {
	if signature == recordSignature {
		return decode(object, skips)
	}
	entries, err := decodeDetector(object)
	if err != nil {
		skips.CountBroken()
	}
	return entries, true
}

// decode takes an object that has the keys schema and event. It returns nothing for another program's.
func decode(object []byte, skips *Skips) (entries []FoundRecord, ours bool) {
	r, err := record.Decode(object)
	switch {
	case r.Schema > record.Schema:
		skips.count(&skips.NewerSchema)
	case r.Schema < record.Schema && (err == nil || !hasKnownEvent(object)):
		return nil, false
	case err != nil || !isKnown(r.Event):
		skips.CountBroken()
	default:
		entries = []FoundRecord{{Record: r}}
	}
	return entries, true
}

// hasKnownEvent recognises a record whose decoding failed before its schema.
func hasKnownEvent(object []byte) bool {
	value, _ := rawjson.Index(string(object)) // Broken JSON has no event.
	return isKnown(analysis.Event(value.Get("event").Str()))
}

func isKnown(event analysis.Event) bool {
	switch event {
	case analysis.UnexpectedWrite, analysis.Contested, analysis.Reclaimed, analysis.TrackingLost, analysis.Paused, analysis.Resumed,
		analysis.OptedOut, record.Inventory, record.ScanSummary, record.Heartbeat:
		return true
	default:
		return false
	}
}

// date fills in missing times from a JSON object, which is the record itself or a wrapper around it.
// Shippers move the time to a key of their own.
func date(entries []FoundRecord, object []byte) {
	var at time.Time
	for _, entry := range entries {
		if !entry.Time.IsZero() {
			continue
		}
		if at.IsZero() {
			at = timeOf(object)
			if at.IsZero() {
				return
			}
		}
		entry.Time = at
	}
}

func timeOf(object []byte) (at time.Time) {
	if !bytes.Contains(object, []byte("time")) {
		return at
	}
	value, _ := rawjson.Index(string(object)) // Broken JSON has no time.
	for _, key := range []string{"@timestamp", "timestamp", "time"} {
		at, _ = time.Parse(time.RFC3339, value.Get(key).Str())
		if !at.IsZero() {
			break
		}
	}
	return at
}
