package logs

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Format describes the JSON objects that are wanted from a log. They are found at any depth of the input, and inside any string in it.
type Format[T any] struct {
	// Signatures recognise an object: it has all the strings of one of them among its own keys and values.
	// An object that is cut off after a signature's first string counts as damaged.
	Signatures [][]string
	// Decode takes an object with the signature of that index. isWanted is false if it is another program's after all.
	Decode func(signature int, object []byte, skips *Skips) (found []T, isWanted bool)
	// DecodeLine is a shortcut for the rest of a line that may be just one object. It fails on all else, which is then walked.
	DecodeLine func(line []byte) (found T, ok bool)
	// Complete, if set, is shown each object around what was found, from the inside out.
	Complete func(found []T, object []byte)
}

// Find hands each wanted object to found as soon as it is whole, and tells lost of each that it has to skip.
func (f *Format[T]) Find(log io.Reader, skips *Skips, found func(T), lost func(Skips)) error {
	text, err := textOf(log)
	if err != nil {
		return err
	}
	s := scanner[T]{format: f, signatures: compile(f.Signatures), window: window{source: text}, skips: skips, found: found, lost: lost}
	return s.scan()
}

// signatures has a bit for each of a format's strings.
type signatures struct {
	// quoted has each string as it stands in JSON, at the index of its bit.
	quoted []string
	// whole has the bits of each signature, and started the first bit of all.
	whole   []marks
	started marks
	// telltales are how the signatures' first strings stand inside another string.
	telltales [][]byte
}

type marks uint16

func compile(lists [][]string) *signatures {
	s := &signatures{}
	for _, list := range lists {
		var whole marks
		s.started |= 1 << len(s.quoted)
		s.telltales = append(s.telltales, []byte(list[0]+`\`))
		for _, text := range list {
			whole |= 1 << len(s.quoted)
			s.quoted = append(s.quoted, `"`+text+`"`)
		}
		s.whole = append(s.whole, whole)
	}
	return s
}

func (s *signatures) markOf(text []byte) marks {
	for bit, quoted := range s.quoted {
		if string(text) == quoted {
			return 1 << bit
		}
	}
	return 0
}

// match returns the index of the first signature that is complete, or -1.
func (s *signatures) match(seen marks) int {
	return slices.IndexFunc(s.whole, func(whole marks) bool { return seen&whole == whole })
}

func (s *signatures) mayBeInside(text []byte) bool {
	return bytes.IndexByte(text, '\\') >= 0 &&
		slices.ContainsFunc(s.telltales, func(telltale []byte) bool { return bytes.Contains(text, telltale) })
}

// packings have the first bytes of what would otherwise read as a log without records.
var packings = map[string]string{
	"\x1f\x8b": "it is compressed with gzip; give it a name that ends in .gz, or pipe it through gunzip",
	"\x28\xb5": "it is compressed with zstd; unpack it first",
	"\xfd7":    "it is compressed with xz; unpack it first",
	"BZh":      "it is compressed with bzip2; unpack it first",
	"PK\x03":   "it is a zip archive; unpack it first",
}

func textOf(log io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(log, 64<<10)
	start, err := buffered.Peek(3)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	for magic, cause := range packings {
		if bytes.HasPrefix(start, []byte(magic)) {
			return nil, errors.New(cause)
		}
	}
	return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)), nil
}
