package audit

import (
	"io"
	"sync"
	"time"
)

// Buffer stands between a program and an output that may be slow or blocked.
// Writing to it never waits: a line that does not fit is dropped.
type Buffer struct {
	out      io.Writer
	capacity int

	mu      sync.Mutex
	waiting []line
	bytes   int
	// idle is closed when the writing goroutine ends, and nil while there is none.
	idle chan struct{}
	// These add up the lines' weights.
	pending, written, dropped int
}

type line struct {
	text string
	// weight is how many reviews the line stands for.
	weight int
}

// NewBuffer returns a buffer that holds up to capacity bytes.
func NewBuffer(out io.Writer, capacity int) *Buffer {
	return &Buffer{out: out, capacity: capacity}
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

// drain writes one line a call, so that the counts are exact when the output fails.
func (b *Buffer) drain() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.waiting) > 0 {
		next := b.waiting[0]
		b.waiting[0], b.waiting = line{}, b.waiting[1:]

		b.mu.Unlock()
		_, err := io.WriteString(b.out, next.text)
		b.mu.Lock()

		b.bytes -= len(next.text)
		b.pending -= next.weight
		if err != nil {
			b.dropped += next.weight
		} else {
			b.written += next.weight
		}
	}
	close(b.idle)
	b.idle = nil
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
