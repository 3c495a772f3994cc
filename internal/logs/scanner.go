package logs

import (
	"bytes"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/record"
)

const (
	// maxObjectBytes is far above a record's 16 kB, for the lines of lifecycle-manager's detector.
	maxObjectBytes = 4 << 20
	maxDepth       = 1000
	// maxQuoting is how many times over a record may have been put into a string.
	maxQuoting = 4
)

// object is a JSON object that has begun and not yet ended.
type object struct {
	// start is an offset in the input, or -1 once the object is too large to be a record.
	start                           int64
	hasSchema, hasEvent, isDetector bool
	// inside are the records found in it so far. They count only if it turns
	// out to be none itself, so that a user's text in a record cannot forge one.
	inside []Entry
}

// scan follows only braces and strings, so it needs no grammar for what lies between records, and holds little of a large value.
func (s *scanner) scan() error {
	for s.more() {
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

// takeRestOfLine decodes a record that is as serve wrote it, without walking it first. See history's BenchmarkStore.
func (s *scanner) takeRestOfLine() bool {
	if len(s.open) > 0 || s.lineHasObject {
		return false
	}
	line := s.peekLine()
	if !bytes.HasPrefix(line, []byte(`{"time":`)) {
		return false
	}
	r, err := record.Decode(line)
	if err != nil || r.Schema != record.Schema || !isKnown(r.Event) || r.Time.IsZero() {
		return false
	}
	s.next += len(line) - 1
	s.lineCounted = true
	s.found(Entry{Record: r})
	return true
}

func (s *scanner) begin() {
	if len(s.open) == maxDepth {
		s.abandon()
	}
	s.open = append(s.open, object{start: s.offset() - 1})
	s.lineHasText, s.lineHasObject = true, true
}

func (s *scanner) end() {
	if len(s.open) == 0 {
		return
	}
	ended := s.open[len(s.open)-1]
	s.open = s.open[:len(s.open)-1]
	isRecord := ended.hasSchema && ended.hasEvent
	if ended.start < 0 {
		if isRecord || ended.isDetector {
			s.skip(&s.skips.TooLong)
		}
		return
	}
	text, entries := s.since(ended.start), ended.inside
	if isRecord {
		if own, ours := decode(text, s.skips); ours {
			entries, s.lineCounted = own, true
		}
	} else if ended.isDetector {
		var err error
		if entries, err = decodeDetector(text); err != nil {
			s.skip(&s.skips.Broken)
		}
		s.lineCounted = true
	}
	date(entries, text)
	s.passUp(entries)
}

func (s *scanner) passUp(entries []Entry) {
	if len(s.open) > 0 && s.open[len(s.open)-1].start >= 0 {
		parent := &s.open[len(s.open)-1]
		parent.inside = append(parent.inside, entries...)
		return
	}
	for _, entry := range entries {
		s.found(entry)
	}
}

// abandon gives up the open objects.
func (s *scanner) abandon() {
	open := s.open
	s.open = s.open[:0]
	for _, cut := range open {
		if cut.hasSchema {
			s.skip(&s.skips.Broken)
			return
		}
		s.passUp(cut.inside)
	}
}

func (s *scanner) skip(cause *int) {
	s.skips.count(cause)
	s.lineCounted = true
}

// endLine counts a line, or a value of several lines, in which nothing was found.
func (s *scanner) endLine() {
	if len(s.open) > 0 {
		return
	}
	if s.lineHasText && !s.lineCounted && s.quoting == 0 {
		s.skips.Skipped++
	}
	s.everCounted = s.everCounted || s.lineCounted
	s.lineHasText, s.lineHasObject, s.lineCounted = false, false, false
	s.tellOfLosses()
}

func (s *scanner) tellOfLosses() {
	all := s.skips.Lost()
	if s.lost == nil || all == s.told {
		return
	}
	news := Skips{Broken: all.Broken - s.told.Broken, TooLong: all.TooLong - s.told.TooLong, NewerSchema: all.NewerSchema - s.told.NewerSchema}
	s.told = all
	s.lost(news.Lost())
}

func (s *scanner) readString() {
	s.lineHasText = true
	text, whole := s.restOfString()
	switch {
	case !whole:
		s.abandon()
	case text == nil:
		s.skip(&s.skips.TooLong)
	case bytes.Contains(text, []byte(`schema\`)) || bytes.Contains(text, []byte(`base64gzip\`)):
		s.scanInside(text)
	case len(s.open) > 0:
		s.open[len(s.open)-1].note(text)
	}
}

// note need not tell keys from values: decoding decides.
func (o *object) note(text []byte) {
	switch string(text) {
	case `"schema"`:
		o.hasSchema = true
	case `"event"`:
		o.hasEvent = true
	case detectorMessage:
		o.isDetector = true
	}
}

func (s *scanner) scanInside(text []byte) {
	if s.quoting == maxQuoting {
		return
	}
	var entries []Entry
	inner := scanner{
		buffer: []byte(rawjson.Value{Text: string(text)}.Str()), skips: s.skips, quoting: s.quoting + 1,
		found: func(entry Entry) { entries = append(entries, entry) },
	}
	_ = inner.scan() // It has no source that could fail.
	s.lineCounted = s.lineCounted || inner.everCounted
	s.passUp(entries)
}
