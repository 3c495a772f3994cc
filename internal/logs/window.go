package logs

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

const readBytes = 8 << 10

// scanner walks a log through a window that keeps the open objects, as long as they could be records.
type scanner struct {
	// source is nil when the buffer has all of the input.
	source io.Reader
	err    error
	buffer []byte
	// dropped is how many bytes came before the buffer, and next the index in it of the next one.
	dropped int64
	next    int

	open                                  []object
	atLineStart, lineHasText, lineCounted bool
	lineHasObject, everCounted            bool
	// quoting is how many strings the input lies in.
	quoting int

	skips *Skips
	found func(Entry)
	// lost is nil inside a string. told is what it has been told so far.
	lost func(Skips)
	told Skips
}

func (s *scanner) offset() int64 { return s.dropped + int64(s.next) }

func (s *scanner) since(start int64) []byte { return s.buffer[start-s.dropped : s.next] }

func (s *scanner) failure() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

func (s *scanner) more() bool {
	return s.next < len(s.buffer) || s.fill(s.offset())
}

// fill reads on, and keeps what lies after keep.
func (s *scanner) fill(keep int64) bool {
	for i := range s.open {
		if o := &s.open[i]; o.start >= 0 && s.offset()-o.start > maxObjectBytes {
			for _, entry := range o.inside {
				s.found(entry)
			}
			o.start, o.inside = -1, nil
		} else if o.start >= 0 {
			keep = min(keep, o.start)
			break
		}
	}
	s.readOn(keep)
	return s.next < len(s.buffer)
}

// readOn adds to the buffer, unless the input has ended, and keeps what lies after keep.
func (s *scanner) readOn(keep int64) {
	if unneeded := int(keep - s.dropped); unneeded > len(s.buffer)/2 {
		s.buffer, s.dropped, s.next = slices.Delete(s.buffer, 0, unneeded), keep, s.next-unneeded
	}
	for end := len(s.buffer); end == len(s.buffer) && s.source != nil && s.err == nil; {
		var n int
		s.buffer = slices.Grow(s.buffer, readBytes)
		n, s.err = s.source.Read(s.buffer[end:cap(s.buffer)])
		s.buffer = s.buffer[:end+n]
	}
}

// peekLine returns the line from the byte that was just read, or nil if its end is not near. No object may be open.
func (s *scanner) peekLine() []byte {
	rest := s.buffer[s.next-1:]
	// What ends like a record may be one, which must not wait for more input.
	if len(rest) < readBytes && bytes.IndexByte(rest, '\n') < 0 && !bytes.HasSuffix(rest, []byte("}")) {
		s.readOn(s.offset() - 1)
		rest = s.buffer[s.next-1:]
	}
	end := bytes.IndexByte(rest[:min(len(rest), 2*readBytes)], '\n')
	if end < 0 {
		return nil
	}
	return rest[:end]
}

// restOfString reads past a string whose opening quote has been read, and
// returns it with its quotes, or nil if it is too long. A line break cuts it off.
func (s *scanner) restOfString() (text []byte, whole bool) {
	start, escaped := s.offset()-1, false
	for {
		tooLong := s.offset()-start > maxObjectBytes
		keep := start
		if tooLong {
			keep = s.offset()
		}
		if s.next == len(s.buffer) && !s.fill(keep) {
			return nil, false
		}
		rest, n := s.buffer[s.next:], 0
		for n < len(rest) && !escaped && !endsRun[rest[n]] {
			n++
		}
		if s.next += n; n == len(rest) {
			continue
		}
		if rest[n] == '\n' {
			return nil, false
		}
		s.next++
		switch {
		case rest[n] != '"' || escaped:
			escaped = !escaped
		case tooLong:
			return nil, true
		default:
			return s.since(start), true
		}
	}
}

var endsRun = [256]bool{'"': true, '\\': true, '\n': true}
