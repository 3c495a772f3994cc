package webhook

import (
	"io"
	"time"

	"github.com/go-logr/logr"

	"github.com/fieldwatch/fieldwatch/internal/records/recordlog"
)

// Log is where a Server's records go. It never makes a review wait.
// Its Run method writes the heartbeats, and flushes the records when its context ends.
type Log struct{ *recordlog.Log }

// LogOptions configures a Log. Each may be left out.
type LogOptions struct {
	// Cluster goes into each record's cluster key.
	Cluster string
	// Instance tells this process's heartbeats from those of others. It should differ after a restart.
	Instance string
	// RepeatWindow is how long equal records are folded into one. Zero logs each.
	RepeatWindow time.Duration
	// Diagnostics is told of dropped records, and of users who write under an owner's name.
	Diagnostics logr.Logger
}

// NewLog returns a log that writes one line of JSON for each record.
func NewLog(out io.Writer, options LogOptions) *Log {
	return &Log{Log: recordlog.New(out, recordlog.Options{
		Cluster:      options.Cluster,
		Instance:     options.Instance,
		RepeatWindow: options.RepeatWindow,
		Diagnostics:  options.Diagnostics,
	})}
}
