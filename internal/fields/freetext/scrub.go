package freetext

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Withheld stands in a message for a text that was taken out.
const Withheld = "(withheld)"

// Texts are those that a message may quote.
type Texts struct {
	Free []string
	// Public are shown anyway, as names and labels are, and so stay even if they are free text too.
	Public []string
}

// Of returns the texts of some objects, each of which may be nil.
func Of(objects ...*unstructured.Unstructured) (texts Texts) {
	for _, object := range objects {
		if object != nil {
			Top(object.Object).walk(object.Object, texts.add)
		}
	}
	return texts
}

// AddAll takes each text in a decoded document for free text.
func (t *Texts) AddAll(document any) {
	Place{keys: topKeys[:1]}.walk(document, t.add)
}

func (t *Texts) add(text string, isFree bool) {
	if isFree {
		t.Free = append(t.Free, text)
	} else {
		t.Public = append(t.Public, text)
	}
}

// minUnquoted keeps a value such as "1" or "on" from being taken out of every sentence.
const minUnquoted = 4

var (
	// separators stand around a credential in a longer text, as in --password=… or user:…@host.
	separators = regexp.MustCompile("[\\s=:@,;&?*!\"'`]+")
	// plainWord is what a message is more likely to have of its own than to quote from the middle of a text.
	plainWord = regexp.MustCompile(`^(?:[A-Z]?[a-z]{1,14}\W?|.{1,5})$`)
)

// Scrub takes the free texts out of a message: each whole, each of its lines, and each part that is no plain word.
func (t Texts) Scrub(message string) string {
	isHidden, tried := make([]bool, len(message)), sets.New(t.Public...).Insert("")
	hide := func(text string) {
		if !tried.Has(text) {
			tried.Insert(text)
			for _, spelling := range spellings(text) {
				mark(isHidden, message, spelling)
			}
		}
	}
	for _, text := range t.Free {
		hide(text)
		for line := range strings.Lines(text) {
			hide(strings.TrimSpace(line))
		}
		for _, part := range separators.Split(text, -1) {
			if !plainWord.MatchString(part) {
				hide(part)
			}
		}
		// What follows a key is its value, however plain.
		for _, found := range assigned.FindAllStringSubmatch(text, -1) {
			hide(found[1])
		}
	}
	isPublic := make([]bool, len(message))
	for text := range sets.New(t.Public...).Delete("") {
		mark(isPublic, message, text)
	}
	return without(message, isHidden, isPublic)
}

// without replaces each hidden stretch, unless it is a part of a name or the like.
func without(message string, isHidden, isPublic []bool) string {
	var scrubbed strings.Builder
	for start, end := 0, 0; start < len(message); start = end {
		for end < len(message) && isHidden[end] == isHidden[start] {
			end++
		}
		if isHidden[start] && slices.Contains(isPublic[start:end], false) {
			scrubbed.WriteString(Withheld)
		} else {
			scrubbed.WriteString(message[start:end])
		}
	}
	return scrubbed.String()
}

var assigned = regexp.MustCompile(`(?i)(?:pass|pwd|token|secret|key|bearer)\w*["']?[ =:]+["']?([^\s"',;&]+)`)

// spellings are a text as it is, and as Go and JSON quote it.
func spellings(text string) []string {
	inJSON, _ := json.Marshal(text) // Every text has a spelling.
	inGo := strconv.Quote(text)
	return slices.Compact([]string{text, inGo[1 : len(inGo)-1], string(inJSON[1 : len(inJSON)-1])})
}

// mark notes each place where a text stands as a word of its own.
func mark(isHidden []bool, message, text string) {
	for end := 0; ; {
		i := strings.Index(message[end:], text)
		if i < 0 {
			return
		}
		start := end + i
		end = start + len(text)
		before, after := message[max(start-1, 0):start], message[end:min(end+1, len(message))]
		isQuoted := strings.ContainsAny(before, `"'`) && strings.ContainsAny(after, `"'\`)
		isWord := !strings.ContainsFunc(before+after, unicode.IsLetter) || !plainWord.MatchString(text)
		if isQuoted || (len(text) >= minUnquoted && isWord) {
			copy(isHidden[start:], slices.Repeat([]bool{true}, len(text)))
		}
	}
}
