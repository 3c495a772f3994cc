package record

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
)

// Ellipsis ends a text that was cut.
const Ellipsis = "…"

// IsCut reports whether a text of a record lost its end.
func IsCut(text string) bool {
	return strings.HasSuffix(text, Ellipsis)
}

// PathText returns a path as records have it. It joins no more of a long path than is kept.
func PathText(path analysis.Path) string {
	var buffer [256]byte
	text := buffer[:0]
	for _, step := range path {
		text = append(text, step[:min(len(step), maxPathBytes+utf8.UTFMax-len(text))]...)
	}
	return clip(string(text), maxPathBytes)
}

// valueText returns a string as it is, any other value as JSON, and nil for an absent one.
func valueText(value string) *string {
	if value == "" {
		return nil
	}
	if value[0] == '"' {
		value = rawjson.Value{Text: value}.Str()
	}
	return &value
}

func clip(text string, limit int) string {
	if len(text) <= limit && writtenSize(text) <= limit {
		return text
	}
	size := len(Ellipsis)
	for i, r := range text {
		size += runeSize(r)
		if size > limit {
			return text[:i] + Ellipsis
		}
	}
	return text
}

func writtenSize(text string) int {
	size := 0
	for _, r := range text {
		size += runeSize(r)
	}
	return size
}

// runeSize is the most that a character takes in a record.
func runeSize(r rune) int {
	switch {
	case r == '"' || r == '\\':
		return 2
	case r >= ' ' && r <= '~' && r != '<' && r != '>' && r != '&':
		return 1
	case r > '~' && r != utf8.RuneError && unicode.IsPrint(r):
		return utf8.RuneLen(r)
	case r > 0xffff:
		return len(`\ud83d\ude00`)
	default:
		return len(`\u001b`)
	}
}

// freeKeyMaps have keys with dots in them.
var freeKeyMaps = []string{".labels", ".annotations", ".data", ".binaryData", ".matchLabels", ".nodeSelector", ".limits", ".requests"}

// Steps splits a record's path again. It is a guess where a custom kind has a map whose keys have dots.
func Steps(path string) (steps []string) {
	start := 0
	quoted := false
	inItem := false
	for i := 0; i < len(path); i++ {
		switch c := path[i]; {
		case quoted && c == '\\':
			i++
		case inItem && c == '"':
			quoted = !quoted
		case inItem:
			inItem = quoted || c != ']'
		case (c == '.' || c == '[') && i > 0:
			steps = append(steps, path[start:i])
			start = i
			inItem = c == '['
			if c == '.' && slices.Contains(freeKeyMaps, steps[len(steps)-1]) {
				i = len(path)
			}
		}
	}
	return append(steps, path[start:])
}
