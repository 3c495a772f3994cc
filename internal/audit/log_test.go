package audit

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// output is a stdout that can be blocked or broken.
type output struct {
	gate   chan struct{}
	broken bool

	mu          sync.Mutex
	lines       []string
	diagnostics []string
}

func (o *output) Write(line []byte) (int, error) {
	if o.gate != nil {
		<-o.gate
	}
	if o.broken {
		return 0, errors.New("broken pipe")
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lines = append(o.lines, string(line))
	return len(line), nil
}

func (o *output) records(t *testing.T, event Event) []Record {
	synctest.Wait()
	o.mu.Lock()
	defer o.mu.Unlock()
	var records []Record
	for _, line := range o.lines {
		var record Record
		require.NoError(t, json.Unmarshal([]byte(line), &record))
		if record.Event == event {
			records = append(records, record)
		}
	}
	return records
}

func runLog(out *output, window time.Duration) (log *Log, stop func()) {
	diagnostics := funcr.New(func(_, line string) { out.diagnostics = append(out.diagnostics, line) }, funcr.Options{})
	log = NewLog(out, LogOptions{Cluster: "prod", RepeatWindow: window, Diagnostics: diagnostics})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { log.Run(ctx) })
	synctest.Wait()
	return log, func() { cancel(); running.Wait() }
}

func finding(name string, attempt int) Record {
	id := strconv.Itoa(attempt)
	return Record{Event: UnexpectedWrite, Name: name, RequestUID: id, ResourceVersion: id, Count: 1, Fields: []Field{{Path: ".a"}}}
}

func counts(records []Record) (counts []int) {
	for _, record := range records {
		counts = append(counts, record.Count)
	}
	return counts
}

func TestRepeatsAreFolded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &output{}
		log, stop := runLog(out, time.Minute)
		for attempt := range 4 {
			log.Add(finding("a", attempt))
			time.Sleep(time.Second)
		}
		log.Add(finding("b", 0))
		assert.Equal(t, []int{1, 1}, counts(out.records(t, UnexpectedWrite)), "the first of each at once")

		time.Sleep(time.Minute)
		records := out.records(t, UnexpectedWrite)
		require.Equal(t, []int{1, 1, 3}, counts(records))
		want := finding("a", 3)
		want.Count, want.Cluster, want.Level, want.Time = 3, "prod", levelInfo, records[0].Time.Add(3*time.Second)
		assert.Equal(t, want, records[2], "the folded record is the last repeat")

		log.Add(finding("a", 4))
		log.Add(finding("a", 5))
		stop()
		assert.Equal(t, []int{1, 1, 3, 1, 1}, counts(out.records(t, UnexpectedWrite)), "a new window, flushed at the end")
	})
}

func TestAFloodOfDistinctRecordsIsLoggedUnfolded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, stop := runLog(&output{}, time.Minute)
		const distinct = 3000
		for i := range 2 * distinct {
			log.Add(finding(strings.Repeat("x", 1000)+strconv.Itoa(i/2), i))
			synctest.Wait()
		}
		assert.LessOrEqual(t, log.folder.bytes, maxFoldBytes)
		assert.Less(t, len(log.folder.open), distinct)
		stop()
		assert.Equal(t, Totals{Written: 2 * distinct}, log.Totals())
	})
}

func TestABlockedOutputDropsAndCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &output{gate: make(chan struct{})}
		log, stop := runLog(out, 0)
		const total = 1000
		for i := range total { // If Add waited, the bubble would report a deadlock.
			log.Add(finding(strings.Repeat("x", 10_000), i))
		}
		time.Sleep(dropCheckInterval)
		close(out.gate)
		stop()

		heartbeats := out.records(t, Heartbeat)
		last := heartbeats[len(heartbeats)-1]
		assert.Positive(t, last.Dropped)
		assert.Len(t, out.records(t, UnexpectedWrite), last.Written)
		assert.Equal(t, total, last.Written+last.Dropped)
		assert.Contains(t, out.diagnostics[0], `"dropped"=`+strconv.Itoa(last.Dropped))
	})
}

func TestShutdownReportsWhatItCannotWrite(t *testing.T) {
	for name, blocked := range map[string]bool{"blocked": true, "closed": false} {
		synctest.Test(t, func(t *testing.T) {
			out := &output{broken: true}
			if blocked {
				out.gate = make(chan struct{})
				defer close(out.gate)
			}
			log, stop := runLog(out, time.Minute)
			for attempt := range 3 {
				log.Add(finding("a", attempt))
			}
			stop()
			require.Len(t, out.diagnostics, 1, name)
			assert.Contains(t, out.diagnostics[0], `"dropped"=3`, name)
		})
	}
}

func TestHeartbeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &output{}
		log, stop := runLog(out, 0)
		defer stop()
		assert.Contains(t, out.lines[0], `"reviews":0,"errors":0,"written":0,"dropped":0}`)
		log.CountReview()
		log.CountReview()
		log.Add(finding("a", 0))
		time.Sleep(heartbeatInterval)
		heartbeats := out.records(t, Heartbeat)
		require.Len(t, heartbeats, 2)
		assert.Equal(t, Totals{Reviews: 2, Written: 1}, heartbeats[1].Totals)
	})
}
