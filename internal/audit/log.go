package audit

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
)

const (
	bufferBytes       = 8 << 20
	heartbeatInterval = 5 * time.Minute
	dropCheckInterval = 10 * time.Second
	flushTimeout      = 5 * time.Second
)

var errDropped = errors.New("stdout is blocked, closed or too slow")

// LogOptions configures a Log.
type LogOptions struct {
	Cluster string
	// Instance tells this process's heartbeats from those of others.
	Instance string
	// RepeatWindow is how long equal records are folded. Zero logs each one.
	RepeatWindow time.Duration
	Diagnostics  logr.Logger
}

// Log writes the webhook's records, and never makes its caller wait.
type Log struct {
	options         LogOptions
	buffer          *Buffer
	folder          folder
	reviews, errors atomic.Int64
}

// NewLog returns a log that writes to out.
func NewLog(out io.Writer, options LogOptions) *Log {
	log := &Log{options: options, buffer: NewBuffer(out, bufferBytes)}
	log.folder = folder{window: options.RepeatWindow, emit: log.write, open: map[string]*repeats{}}
	return log
}

// Add logs a record now, or later as part of a folded one.
func (l *Log) Add(record Record) {
	record.Time = time.Now()
	if !l.folder.absorb(&record) {
		l.write(&record)
	}
}

func (l *Log) write(record *Record) {
	record.Cluster = l.options.Cluster
	l.buffer.add(line{record.Line(), record.Count})
}

// CountReview adds one to the reviews of the next heartbeat.
func (l *Log) CountReview() { l.reviews.Add(1) }

// CountError adds one to the errors of the next heartbeat.
func (l *Log) CountError() { l.errors.Add(1) }

// Totals returns the counts since the start.
func (l *Log) Totals() Totals {
	_, written, dropped := l.buffer.counts()
	return Totals{Instance: l.options.Instance, Reviews: int(l.reviews.Load()), Errors: int(l.errors.Load()), Written: written, Dropped: dropped}
}

// Run writes heartbeats and reports drops until ctx ends. Then it flushes what
// is folded or buffered, so end ctx only after the last Add.
func (l *Log) Run(ctx context.Context) {
	heartbeats, dropChecks := time.Tick(heartbeatInterval), time.Tick(dropCheckInterval)
	reported := 0
	l.heartbeat()
	for {
		select {
		case <-heartbeats:
			l.heartbeat()
		case <-dropChecks:
			if dropped := l.Totals().Dropped; dropped > reported {
				l.options.Diagnostics.Error(errDropped, "Dropped records", "dropped", dropped)
				reported = dropped
			}
		case <-ctx.Done():
			l.flush()
			return
		}
	}
}

func (l *Log) heartbeat() {
	record := Record{Time: time.Now(), Level: levelInfo, Schema: Schema, Event: Heartbeat, Totals: l.Totals()}
	record.finish()
	l.write(&record)
}

// flush ends with a heartbeat, so that the log itself has the final counts.
func (l *Log) flush() {
	l.folder.flush()
	if l.buffer.Flush(flushTimeout) {
		l.heartbeat()
		l.buffer.Flush(time.Second)
	}
	if pending, _, dropped := l.buffer.counts(); pending+dropped > 0 {
		l.options.Diagnostics.Error(errDropped, "Dropped records", "dropped", pending+dropped)
	}
}
