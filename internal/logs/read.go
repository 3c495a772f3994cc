// Package logs finds records in logs, however a log store has wrapped them. A
// record is any JSON object with the keys schema and event, at any depth of the
// input or inside any string in it.
package logs

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/record"
)

// Entry is a record that was found.
type Entry struct {
	*record.Record
	// Manifest is set for what lifecycle-manager's own detector logged. It names no cluster, but each has its own Manifests.
	Manifest string
}

// Read hands each record in a log to found, as soon as it is whole.
func Read(log io.Reader, found func(Entry)) (Skips, error) {
	return Follow(log, found, func(Skips) {})
}

// Follow is Read for a log that may never end. It tells lost of each record that it has to skip, when it meets it.
func Follow(log io.Reader, found func(Entry), lost func(Skips)) (Skips, error) {
	var skips Skips
	text, err := textOf(log)
	if err != nil {
		return skips, err
	}
	s := scanner{source: text, skips: &skips, lost: lost}
	s.found = func(entry Entry) {
		if entry.Time.IsZero() && entry.Manifest == "" {
			skips.count(&skips.Broken)
			return
		}
		found(entry)
	}
	err = s.scan()
	return skips, err
}

// packings have the first bytes of what would otherwise read as a log without records.
var packings = map[string]string{
	"\x1f\x8b": "it is compressed with gzip; give it a name that ends in .gz, or pipe it through gunzip",
	"\x28\xb5": "it is compressed with zstd; unpack it first",
	"\xfd7":    "it is compressed with xz; unpack it first",
	"BZh":      "it is compressed with bzip2; unpack it first",
	"PK\x03":   "it is a zip archive; unpack it first",
}

func textOf(log io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(log, 64<<10)
	start, err := buffered.Peek(3)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	for magic, cause := range packings {
		if bytes.HasPrefix(start, []byte(magic)) {
			return nil, errors.New(cause)
		}
	}
	return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)), nil
}

// decode takes an object that has the keys schema and event. It returns nothing for another program's.
func decode(object []byte, skips *Skips) (entries []Entry, ours bool) {
	r, err := record.Decode(object)
	switch {
	case r.Schema > record.Schema:
		skips.count(&skips.NewerSchema)
	case r.Schema < record.Schema && (err == nil || !hasKnownEvent(object)):
		return nil, false
	case err != nil || !isKnown(r.Event):
		skips.count(&skips.Broken)
	default:
		entries = []Entry{{Record: r}}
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
		record.Inventory, record.ScanSummary, record.Heartbeat:
		return true
	default:
		return false
	}
}

// date gives the entries that have no time that of an object, which is their own or one around them. Shippers move time to a key of their own.
func date(entries []Entry, object []byte) {
	var at time.Time
	for _, entry := range entries {
		if !entry.Time.IsZero() {
			continue
		}
		if at.IsZero() {
			if at = timeOf(object); at.IsZero() {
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
		if at, _ = time.Parse(time.RFC3339, value.Get(key).Str()); !at.IsZero() {
			break
		}
	}
	return at
}
