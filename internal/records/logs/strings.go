package logs

import "github.com/fieldwatch/fieldwatch/internal/fields/rawjson"

// maxQuoting is how many times over an object may have been put into a string.
const maxQuoting = 4

func (s *scanner[T]) readString() {
	s.lineHasText = true
	text, whole := s.restOfString()
	switch {
	case !whole:
		s.abandon()
	case text == nil:
		s.skip(&s.skips.TooLong)
	case s.signatures.mayBeInside(text):
		s.scanInside(text)
	case len(s.open) > 0:
		// It need not tell keys from values: decoding decides.
		s.open[len(s.open)-1].seen |= s.signatures.markOf(text)
	}
}

func (s *scanner[T]) scanInside(text []byte) {
	if s.quoting == maxQuoting {
		return
	}
	var found []T
	inner := scanner[T]{
		window:     window{buffer: []byte(rawjson.Value{Text: string(text)}.Str())},
		format:     s.format,
		signatures: s.signatures,
		quoting:    s.quoting + 1,
		skips:      s.skips,
		found:      func(one T) { found = append(found, one) },
	}
	_ = inner.scan() // It has no source that could fail.
	s.lineCounted = s.lineCounted || inner.everCounted
	s.passUp(found)
}

// restOfString reads past a string whose opening quote has been read, and
// returns it with its quotes, or nil if it is too long. A line break cuts it off.
func (s *scanner[T]) restOfString() (text []byte, whole bool) {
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
		s.next += n
		if n == len(rest) {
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
