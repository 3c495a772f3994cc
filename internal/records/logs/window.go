package logs

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

const readBytes = 8 << 10

// window is the part of a log that is in memory.
type window struct {
	// source is nil when the buffer has all of the input.
	source io.Reader
	err    error
	buffer []byte
	// dropped is how many bytes came before the buffer, and next the index in it of the next one.
	dropped int64
	next    int
}

func (w *window) offset() int64 { return w.dropped + int64(w.next) }

func (w *window) since(start int64) []byte { return w.buffer[start-w.dropped : w.next] }

func (w *window) failure() error {
	if errors.Is(w.err, io.EOF) {
		return nil
	}
	return w.err
}

// readOn adds to the buffer, unless the input has ended, and keeps what lies after keep.
func (w *window) readOn(keep int64) {
	if unneeded := int(keep - w.dropped); unneeded > len(w.buffer)/2 {
		w.buffer = slices.Delete(w.buffer, 0, unneeded)
		w.dropped = keep
		w.next -= unneeded
	}
	for end := len(w.buffer); end == len(w.buffer) && w.source != nil && w.err == nil; {
		var n int
		w.buffer = slices.Grow(w.buffer, readBytes)
		n, w.err = w.source.Read(w.buffer[end:cap(w.buffer)])
		w.buffer = w.buffer[:end+n]
	}
}

// peekLine returns the line from the byte that was just read, or nil if its end is not near. It may drop all before that byte.
func (w *window) peekLine() []byte {
	rest := w.buffer[w.next-1:]
	// What ends like an object may be one, which must not wait for more input.
	if len(rest) < readBytes && bytes.IndexByte(rest, '\n') < 0 && !bytes.HasSuffix(rest, []byte("}")) {
		w.readOn(w.offset() - 1)
		rest = w.buffer[w.next-1:]
	}
	end := bytes.IndexByte(rest[:min(len(rest), 2*readBytes)], '\n')
	switch {
	case end >= 0:
		return rest[:end]
	case w.source == nil:
		return rest
	default:
		return nil
	}
}
