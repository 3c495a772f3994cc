package testcluster

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// Records decodes the complete lines of a log, less its heartbeats. A line that is not a record is an error.
func Records(log string) ([]record.Record, error) {
	var records []record.Record
	for line := range strings.Lines(log[:strings.LastIndex(log, "\n")+1]) {
		var rec record.Record
		if err := json.Unmarshal([]byte(line), &rec, json.RejectUnknownMembers(true)); err != nil {
			return nil, fmt.Errorf("%w in %s", err, line)
		}
		if rec.Event != record.Heartbeat {
			records = append(records, rec)
		}
	}
	return records, nil
}

// RecordsCounted returns how many records the server has made so far. It counts
// one before it answers the review, and writes it a moment later.
func (s *Server) RecordsCounted() (int, error) {
	page, err := s.Get("/metrics")
	total := 0.0
	for line := range strings.Lines(page) {
		if series, value, _ := strings.Cut(line, "} "); strings.HasPrefix(series, "fieldwatch_records_total{") && err == nil {
			var count float64
			count, err = strconv.ParseFloat(strings.TrimSpace(value), 64)
			total += count
		}
	}
	return int(total), err
}
