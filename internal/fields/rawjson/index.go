// Package rawjson walks JSON in place. One pass notes where each map and list
// ends, so that a walk can step over any of them, or compare two, without
// reading them again. Rescanning at every level, as decoders and path
// libraries do, was more than half the cost of a review.
package rawjson

import (
	"errors"
	"strings"
)

// These limits bound the index's memory. The API server itself stops at a depth of 10,000.
const (
	maxDepth      = 10_100
	maxContainers = 1 << 20
)

var (
	errUnbalanced = errors.New("the JSON is cut off, or its brackets do not match")
	errTooComplex = errors.New("the JSON is more than 10,100 levels deep, or has more than a million maps and lists")
)

// span is a map or a list.
type span struct {
	// bytes is its length, and inside how many maps and lists it contains.
	bytes, inside int32
}

var structural = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true}

// Index checks that text's strings and brackets are whole, and leaves the rest of its grammar unchecked.
func Index(text string) (Value, error) {
	text = strings.TrimSpace(text)
	spans := make([]span, 0, min(len(text)/24+1, 4096))
	open := make([]int32, 0, 32)
	var sibling Value // the map or list that has just closed
	for i := 0; i < len(text); i++ {
		c := text[i]
		if !structural[c] {
			continue
		}
		switch c {
		case '"':
			i = closingQuote(text, i)
			if i == len(text) {
				return Value{}, errUnbalanced
			}
		case '{', '[':
			if len(open) == maxDepth || len(spans) == maxContainers {
				return Value{}, errTooComplex
			}
			if sibling.repeatsIn(text[i:]) && len(spans)+len(sibling.spans) <= maxContainers {
				spans, i = append(spans, sibling.spans...), i+len(sibling.Text)-1
				continue
			}
			sibling = Value{}
			open = append(open, int32(len(spans)))
			spans = append(spans, span{bytes: int32(i)}) // Until it closes, bytes is its start.
		default:
			if len(open) == 0 {
				return Value{}, errUnbalanced
			}
			n := open[len(open)-1]
			start := spans[n].bytes
			if text[start]+2 != c { // In ASCII, each closing bracket comes two after its opening one.
				return Value{}, errUnbalanced
			}
			spans[n] = span{bytes: int32(i) + 1 - start, inside: int32(len(spans)) - n - 1}
			open = open[:len(open)-1]
			sibling = Value{Text: text[start : i+1], spans: spans[n:]}
		}
	}
	if len(open) > 0 {
		return Value{}, errUnbalanced
	}
	return Value{Text: text, spans: spans}, nil
}

// repeatsIn spares the second reading when a review's oldObject equals its object, as
// in the owner's routine re-apply. BenchmarkReview/reapply takes 21 µs with it, and 28 µs without.
func (v Value) repeatsIn(text string) bool {
	const worthComparing = 256
	return len(v.Text) >= worthComparing && strings.HasPrefix(text, v.Text)
}

// closingQuote returns where the string that opens at i ends, or len(text).
func closingQuote(text string, i int) int {
	for i++; i < len(text); i++ {
		switch text[i] {
		case '"':
			return i
		case '\\':
			i++
		}
	}
	return len(text)
}
