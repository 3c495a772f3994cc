package recordlog

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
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
	o.lines = slices.AppendSeq(o.lines, strings.Lines(string(line)))
	return len(line), nil
}

func (o *output) records(t *testing.T, event analysis.Event) []record.Record {
	awaitWrites()
	o.mu.Lock()
	defer o.mu.Unlock()
	var records []record.Record
	for _, line := range o.lines {
		r, err := record.Decode([]byte(line))
		require.NoError(t, err)
		if r.Event == event {
			records = append(records, *r)
		}
	}
	return records
}

func awaitWrites() {
	time.Sleep(gatherTime)
	synctest.Wait()
}

func runLog(out *output, window time.Duration) (log *Log, stop func()) {
	diagnostics := funcr.New(func(_, line string) { out.diagnostics = append(out.diagnostics, line) }, funcr.Options{})
	log = New(out, Options{Cluster: "prod", RepeatWindow: window, Diagnostics: diagnostics})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { log.Run(ctx) })
	awaitWrites()
	return log, func() { cancel(); running.Wait() }
}

func finding(name string, attempt int) *record.Record {
	id := strconv.Itoa(attempt)
	return &record.Record{
		Event:           analysis.UnexpectedWrite,
		Name:            name,
		Request:         record.Request{RequestUID: id},
		ResourceVersion: id,
		Count:           1,
		Fields:          []record.ListedField{{Path: ".a"}},
	}
}

func counts(records []record.Record) (counts []int) {
	for _, r := range records {
		counts = append(counts, r.Count)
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
		assert.Equal(t, []int{1, 1}, counts(out.records(t, analysis.UnexpectedWrite)), "the first of each at once")

		time.Sleep(time.Minute)
		records := out.records(t, analysis.UnexpectedWrite)
		require.Equal(t, []int{1, 1, 3}, counts(records))
		want := finding("a", 3)
		want.Count, want.Cluster, want.Time = 3, "prod", records[0].Time.Add(3*time.Second)
		want.Folded = record.Folded{Since: records[0].Time.Add(time.Second), Versions: 3, ResourceVersions: []string{"1", "2", "3"}}
		assert.Equal(t, *want, records[2], "the folded record is the last repeat")

		log.Add(finding("a", 4))
		log.Add(finding("a", 5))
		stop()
		assert.Equal(t, []int{1, 1, 3, 1, 1}, counts(out.records(t, analysis.UnexpectedWrite)), "a new window, flushed at the end")
	})
}

func TestAFoldedRecordCountsDistinctVersions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &output{}
		log, stop := runLog(out, time.Minute)
		for attempt := range 301 {
			log.Add(finding("a", (attempt+5)/6))
		}
		stop()
		folded := out.records(t, analysis.UnexpectedWrite)[1]
		assert.Equal(t, []int{300, 50, record.MaxListedVersions}, []int{folded.Count, folded.Versions, len(folded.ResourceVersions)})
		assert.Contains(t, folded.ResourceVersions, "50")
	})
}

func TestAFloodOfDistinctRecordsIsLoggedUnfolded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, stop := runLog(&output{}, time.Minute)
		const distinct = 3000
		for i := range 2 * distinct {
			log.Add(finding(strings.Repeat("x", 1000)+strconv.Itoa(i/2), i))
			awaitWrites()
		}
		assert.LessOrEqual(t, log.folder.bytes, maxFoldBytes)
		assert.Less(t, len(log.folder.open), distinct)
		stop()
		assert.Equal(t, record.Totals{Written: 2 * distinct}, log.Totals())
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

		heartbeats := out.records(t, record.Heartbeat)
		last := heartbeats[len(heartbeats)-1]
		assert.Positive(t, last.Dropped)
		assert.Len(t, out.records(t, analysis.UnexpectedWrite), last.Written)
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
		heartbeats := out.records(t, record.Heartbeat)
		require.Len(t, heartbeats, 2)
		assert.Equal(t, &record.Totals{Reviews: 2, Written: 1}, heartbeats[1].Totals)
	})
}

// shortOutput takes only so many bytes of each write, in turn.
type shortOutput struct {
	text   strings.Builder
	limits []int
}

func (o *shortOutput) Write(text []byte) (int, error) {
	limit := min(o.limits[0], len(text))
	o.limits = o.limits[1:]
	o.text.Write(text[:limit])
	if limit < len(text) {
		return limit, errors.New("no space left on device")
	}
	return limit, nil
}

func TestAShortWriteCostsOnlyItsOwnLine(t *testing.T) {
	out := &shortOutput{limits: []int{len("one\ntw"), 0, 99, len("five"), 99}}
	buffer := NewBuffer(out, 100)
	for _, batch := range []string{"one\ntwo\n", "three\n", "four\n", "five\n", "six\n"} {
		synctest.Test(t, func(t *testing.T) {
			for text := range strings.Lines(batch) {
				buffer.add(line{text, 1})
			}
			require.True(t, buffer.Flush(time.Minute))
		})
	}
	assert.Equal(t, "one\ntw\nfour\nfive\nsix\n", out.text.String())
	_, written, dropped := buffer.counts()
	assert.Equal(t, []int{4, 2}, []int{written, dropped})
}
