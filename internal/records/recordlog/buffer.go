package recordlog

import (
	"io"
	"sync"
	"time"
)

const (
	// gatherTime lets a busy server write many lines with one system call.
	// In BenchmarkGathering, a line takes 13 µs with it, and 49 µs without.
	gatherTime    = 2 * time.Millisecond
	maxBatchBytes = 32 << 10
)

// Buffer stands between a program and an output that may be slow or blocked.
// Writing to it never waits: a line that does not fit is dropped.
type Buffer struct {
	out      io.Writer
	capacity int
	gather   time.Duration

	mu      sync.Mutex
	waiting []line
	bytes   int
	// idle is closed when the writing goroutine ends, and nil while there is none.
	idle chan struct{}
	// These add up the lines' weights.
	pending, written, dropped int

	// Only the writing goroutine uses these. torn is true while the output ends in the middle of a line.
	torn    bool
	scratch []byte
}

type line struct {
	text string
	// weight is how many reviews the line stands for.
	weight int
}

// NewBuffer returns a buffer that holds up to capacity bytes.
func NewBuffer(out io.Writer, capacity int) *Buffer {
	return &Buffer{out: out, gather: gatherTime, capacity: capacity}
}

func (b *Buffer) Write(text []byte) (int, error) {
	b.add(line{text: string(text)})
	return len(text), nil
}

func (b *Buffer) add(l line) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.bytes+len(l.text) > b.capacity {
		b.dropped += l.weight
		return
	}
	b.waiting = append(b.waiting, l)
	b.bytes += len(l.text)
	b.pending += l.weight
	if b.idle == nil {
		b.idle = make(chan struct{})
		go b.drain()
	}
}

func (b *Buffer) drain() {
	time.Sleep(b.gather)
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.waiting) > 0 {
		batch := b.nextBatch()
		b.mu.Unlock()
		whole := b.writeLines(batch)
		b.mu.Lock()

		for i, l := range batch {
			b.bytes -= len(l.text)
			b.pending -= l.weight
			if i < whole {
				b.written += l.weight
			} else {
				b.dropped += l.weight
			}
		}
		clear(batch)
	}
	close(b.idle)
	b.idle = nil
}

func (b *Buffer) nextBatch() (batch []line) {
	n, size := 1, len(b.waiting[0].text)
	for ; n < len(b.waiting) && size+len(b.waiting[n].text) <= maxBatchBytes; n++ {
		size += len(b.waiting[n].text)
	}
	batch, b.waiting = b.waiting[:n:n], b.waiting[n:]
	return batch
}

// writeLines returns how many lines were written, but for the last line break at
// most. It first ends a torn line, which would otherwise take the next one with it.
func (b *Buffer) writeLines(batch []line) (whole int) {
	text := b.scratch[:0]
	if b.torn {
		text = append(text, '\n')
	}
	end := len(text)
	for _, l := range batch {
		text = append(text, l.text...)
	}
	n, _ := b.out.Write(text) // The count says all that matters.
	b.scratch = text
	if n > 0 {
		b.torn = text[n-1] != '\n'
	}
	for ; whole < len(batch) && end+len(batch[whole].text)-1 <= n; whole++ {
		end += len(batch[whole].text)
	}
	return whole
}

// Flush waits until all lines are written, or reports false after the timeout.
func (b *Buffer) Flush(timeout time.Duration) bool {
	b.mu.Lock()
	idle := b.idle
	b.mu.Unlock()
	if idle == nil {
		return true
	}
	select {
	case <-idle:
		return true
	case <-time.After(timeout):
		return false
	}
}

func (b *Buffer) counts() (pending, written, dropped int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.pending, b.written, b.dropped
}
