package record

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fieldwatch/fieldwatch/internal/printable"
)

// Users' names need not be valid UTF-8, and log shippers repeat keys.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Line returns the record as one line of JSON, with its line break.
func (r *Record) Line() string {
	r.Time, r.Since, r.Cluster, r.ClusterID = r.Time.UTC(), r.Since.UTC(), clip(r.Cluster, maxNameBytes), clip(r.ClusterID, maxIDBytes)
	encoded, _ := json.Marshal(r, lenient) // Its texts, numbers and times all encode.
	return printable.Text(string(encoded)) + "\n"
}

// spare has the records that were decoded and not kept. It saves a report a third of its garbage: see history's BenchmarkStore.
var spare = sync.Pool{New: func() any { return &Record{} }}

// Release lets Decode use a record's memory again.
func (r *Record) Release() { spare.Put(r) }

// afterShipping undoes what log pipelines do to a record.
// It takes decoding off the library's fast path, so only the lines that need it get it.
var afterShipping = json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFunc(readWholeFloat),
	json.UnmarshalFunc(readStoresTime),
	json.UnmarshalFromFunc(skipShippersCluster),
))

// readWholeFloat reads 1.0 and 1e+06, as pipelines write numbers that they hold as doubles.
func readWholeFloat(text []byte, number *int) error {
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil || value != math.Trunc(value) || math.Abs(value) > 1<<53 {
		return errors.New("not a whole number")
	}
	*number = int(value)
	return nil
}

// readStoresTime takes a space for the T, and an offset without a colon. A time without any offset is in UTC, as it was written.
func readStoresTime(text []byte, at *time.Time) (err error) {
	spelled := strings.ReplaceAll(strings.Replace(strings.Trim(string(text), `"`), " ", "T", 1), " ", "")
	for _, zone := range []string{"Z07:00", "Z0700", "Z07", "UTC", "Z0700UTC", ""} {
		if *at, err = time.Parse("2006-01-02T15:04:05"+zone, spelled); err == nil {
			return nil
		}
	}
	return errors.New("not a time")
}

// skipShippersCluster passes over an object that a shipper has added under the key cluster.
func skipShippersCluster(decoder *jsontext.Decoder, _ *string) error {
	if decoder.PeekKind() != '{' || decoder.StackPointer() != "/cluster" {
		return errors.ErrUnsupported // The library then reads it as usual.
	}
	return decoder.SkipValue()
}

// Decode reads one record. With an error, the record has the keys that came before the fault.
func Decode(line []byte) (*Record, error) {
	r := spare.Get().(*Record)
	*r = Record{Fields: r.Fields[:0]}
	err := json.Unmarshal(line, r, lenient)
	return r, r.finishDecoding(line, err)
}

// finishDecoding takes the outcome of a first try. It tries again if a shipper may have changed the line,
// and gives the record the keys of its event, even if the line had none of them.
func (r *Record) finishDecoding(line []byte, err error) error {
	if _, hasOtherType := errors.AsType[*json.SemanticError](err); hasOtherType {
		*r = Record{}
		err = json.Unmarshal(line, r, lenient, afterShipping)
	}
	switch {
	case r.Event == Inventory && r.Holdings == nil:
		r.Holdings = &Holdings{}
	case r.Event == ScanSummary && r.ScanTotals == nil:
		r.ScanTotals = &ScanTotals{}
	case r.Event == Heartbeat && r.Totals == nil:
		r.Totals = &Totals{}
	}
	return err
}
