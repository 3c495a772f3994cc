// Package recordlog writes the webhook's records: it folds repeats, buffers for a
// slow reader, and adds heartbeats.
package recordlog

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"github.com/fieldwatch/fieldwatch/internal/records/ownerusers"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

const (
	bufferBytes       = 8 << 20
	heartbeatInterval = 5 * time.Minute
	dropCheckInterval = 10 * time.Second
	flushTimeout      = 5 * time.Second
)

var errDropped = errors.New("stdout is blocked, closed or too slow")

// Options configures a Log.
type Options struct {
	Cluster string
	// ClusterID, if set, returns the cluster's ID, or "" while that is not known.
	ClusterID func() string
	// Instance tells this process's heartbeats from those of others.
	Instance string
	// RepeatWindow is how long equal records are folded. Zero logs each one.
	RepeatWindow time.Duration
	// PoliciesError, if set, says why the policies cannot be read now.
	PoliciesError func() error
	// PolicyDigest, if set, stands for the policy files that are in force now.
	PolicyDigest func() string
	Diagnostics  logr.Logger
}

// Log writes the webhook's records, and never makes its caller wait.
type Log struct {
	options                 Options
	buffer                  *Buffer
	folder                  *Folder
	reviews, probes, errors atomic.Int64
	ownerUsers              *ownerusers.Set
	isOwnerUser             atomic.Pointer[func(policy, user string) bool]
}

// New returns a log that writes to out.
func New(out io.Writer, options Options) *Log {
	log := &Log{options: options, buffer: NewBuffer(out, bufferBytes), ownerUsers: ownerusers.NewSet()}
	log.folder = NewFolder(options.RepeatWindow, log.write)
	return log
}

// Add logs a record now, or later as part of a folded one.
func (l *Log) Add(r *record.Record) {
	r.Time = time.Now()
	if !l.folder.Absorb(r) {
		l.write(r)
	}
}

func (l *Log) write(r *record.Record) {
	r.Cluster = l.options.Cluster
	if l.options.ClusterID != nil {
		r.ClusterID = l.options.ClusterID()
	}
	l.buffer.add(line{text: r.Line(), weight: r.Count})
}

// CountReview adds one to the reviews of the next heartbeat.
func (l *Log) CountReview() { l.reviews.Add(1) }

// CountProbe notes that one of those reviews only tested the way here.
func (l *Log) CountProbe() { l.probes.Add(1) }

// CountError adds one to the errors of the next heartbeat.
func (l *Log) CountError() { l.errors.Add(1) }

// Totals returns the counts since the start.
func (l *Log) Totals() record.Totals {
	_, written, dropped := l.buffer.counts()
	return record.Totals{
		Instance:           l.options.Instance,
		PoliciesUnreadable: l.options.PoliciesError != nil && l.options.PoliciesError() != nil,
		OwnerUsers:         l.listOwnerUsers(),
		Probes:             int(l.probes.Load()),
		Reviews:            int(l.reviews.Load()),
		Errors:             int(l.errors.Load()),
		Written:            written,
		Dropped:            dropped,
	}
}

// Run writes heartbeats and reports drops until ctx ends. Then it flushes what
// is folded or buffered, so end ctx only after the last Add.
func (l *Log) Run(ctx context.Context) {
	heartbeats := time.Tick(heartbeatInterval)
	dropChecks := time.Tick(dropCheckInterval)
	reported := 0
	l.Heartbeat()
	for {
		select {
		case <-heartbeats:
			l.Heartbeat()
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

// Heartbeat logs the totals now.
func (l *Log) Heartbeat() {
	totals := l.Totals()
	if l.options.PolicyDigest != nil {
		totals.PolicyDigest = l.options.PolicyDigest()
	}
	r := record.OfHeartbeat(totals)
	r.Time = time.Now()
	l.write(r)
}

// flush ends with a heartbeat, so that the log itself has the final counts.
func (l *Log) flush() {
	l.folder.Flush()
	if l.buffer.Flush(flushTimeout) {
		l.Heartbeat()
		l.buffer.Flush(time.Second)
	}
	if pending, _, dropped := l.buffer.counts(); pending+dropped > 0 {
		l.options.Diagnostics.Error(errDropped, "Dropped records", "dropped", pending+dropped)
	}
}
