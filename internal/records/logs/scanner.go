package logs

import (
	"slices"
	"strings"
)

const (
	// maxObjectBytes is far above a record's 16 kB, for the lines of lifecycle-manager's detector and for audit events with bodies.
	maxObjectBytes = 4 << 20
	maxDepth       = 1000
)

// scanner walks a log through a window that keeps the open objects, as long as they could be wanted.
type scanner[T any] struct {
	window
	format     *Format[T]
	signatures *signatures

	open                                  []object[T]
	atLineStart, lineHasText, lineCounted bool
	lineHasObject, everCounted            bool
	// quoting is how many strings the input lies in.
	quoting int

	skips *Skips
	found func(T)
	// lost is nil inside a string. told is what it has been told so far.
	lost func(Skips)
	told Skips
}

// object is a JSON object that has begun and not yet ended.
type object[T any] struct {
	// start is an offset in the input, or -1 once the object is too large to be wanted.
	start int64
	seen  marks
	// inside is what was found in it so far. That counts only if the object turns
	// out not to be wanted itself, so that a user's text in a record cannot forge one.
	inside []T
}

// scan follows only braces and strings, so it needs no grammar for what lies between objects, and holds little of a large value.
func (s *scanner[T]) scan() error {
	for s.next < len(s.buffer) || s.fill(s.offset()) {
		c := s.buffer[s.next]
		// JSON that goes on in the next line is indented there. Anything else follows a line that was cut off.
		if s.atLineStart && len(s.open) > 0 && !strings.ContainsRune(" \t\r\n\"}],", rune(c)) {
			s.abandon()
			s.endLine()
		}
		s.next++
		s.atLineStart = c == '\n'
		switch c {
		case '{':
			if !s.takeRestOfLine() {
				s.begin()
			}
		case '}':
			s.end()
		case '"':
			s.readString()
		case '\n':
			s.endLine()
		case ' ', '\t', '\r', '[', ']', ',':
		default:
			s.lineHasText = true
		}
	}
	s.abandon()
	s.endLine()
	return s.failure()
}

// fill reads on, and keeps what lies after keep. It lets go of the objects that have grown too large.
func (s *scanner[T]) fill(keep int64) bool {
	for i := range s.open {
		o := &s.open[i]
		if o.start >= 0 && s.offset()-o.start <= maxObjectBytes {
			keep = min(keep, o.start)
			break
		}
		s.emit(o.inside, s.open[:i+1])
		o.start = -1
		o.inside = nil
	}
	s.readOn(keep)
	return s.next < len(s.buffer)
}

func (s *scanner[T]) takeRestOfLine() bool {
	if len(s.open) > 0 || s.lineHasObject {
		return false
	}
	line := s.peekLine()
	found, ok := s.format.DecodeLine(line)
	if ok {
		s.next += len(line) - 1
		s.lineCounted = true
		s.found(found)
	}
	return ok
}

func (s *scanner[T]) begin() {
	if len(s.open) == maxDepth {
		s.abandon()
	}
	s.open = append(s.open, object[T]{start: s.offset() - 1})
	s.lineHasText = true
	s.lineHasObject = true
}

func (s *scanner[T]) end() {
	if len(s.open) == 0 {
		return
	}
	ended := s.open[len(s.open)-1]
	s.open = s.open[:len(s.open)-1]
	signature := s.signatures.match(ended.seen)
	if ended.start < 0 {
		if signature >= 0 {
			s.skip(&s.skips.TooLong)
		}
		return
	}
	text, found := s.since(ended.start), ended.inside
	if signature >= 0 {
		if own, isWanted := s.format.Decode(signature, text, s.skips); isWanted {
			found = own
			s.lineCounted = true
		}
	}
	if s.format.Complete != nil {
		s.format.Complete(found, text)
	}
	s.passUp(found)
}

func (s *scanner[T]) passUp(found []T) {
	if len(s.open) > 0 && s.open[len(s.open)-1].start >= 0 {
		parent := &s.open[len(s.open)-1]
		parent.inside = append(parent.inside, found...)
		return
	}
	s.emit(found, s.open)
}

// emit drops what lies inside a wanted object, even one that is too large to read.
func (s *scanner[T]) emit(found []T, around []object[T]) {
	if len(found) == 0 || slices.ContainsFunc(around, func(o object[T]) bool { return s.signatures.match(o.seen) >= 0 }) {
		return
	}
	for _, one := range found {
		s.found(one)
	}
}

// abandon gives up the open objects.
func (s *scanner[T]) abandon() {
	open := s.open
	s.open = s.open[:0]
	for _, cut := range open {
		if cut.seen&s.signatures.started != 0 {
			s.skip(&s.skips.Broken)
			return
		}
		s.passUp(cut.inside)
	}
}

func (s *scanner[T]) skip(cause *int) {
	s.skips.count(cause)
	s.lineCounted = true
}

// endLine counts a line, or a value of several lines, in which nothing was found.
func (s *scanner[T]) endLine() {
	if len(s.open) > 0 {
		return
	}
	if s.lineHasText && !s.lineCounted && s.quoting == 0 {
		s.skips.Skipped++
	}
	s.everCounted = s.everCounted || s.lineCounted
	s.lineHasText = false
	s.lineHasObject = false
	s.lineCounted = false
	s.tellOfLosses()
}

func (s *scanner[T]) tellOfLosses() {
	all := s.skips.Lost()
	if s.lost == nil || all == s.told {
		return
	}
	news := Skips{
		Broken:      all.Broken - s.told.Broken,
		TooLong:     all.TooLong - s.told.TooLong,
		NewerSchema: all.NewerSchema - s.told.NewerSchema,
	}
	s.told = all
	s.lost(news.Lost())
}
