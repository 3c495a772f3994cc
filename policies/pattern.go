package policies

import (
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
)

// matches reports whether text equals pattern, in which * stands for any text.
func matches(pattern, text string) bool {
	prefix, pattern, wild := strings.Cut(pattern, "*")
	if !wild {
		return prefix == text
	}
	text, found := strings.CutPrefix(text, prefix)
	for found {
		var part string
		if part, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(text, part)
		}
		_, text, found = strings.Cut(text, part)
	}
	return false
}

// matchesAny is false for an empty text: an unknown name matches nothing, not even *.
func matchesAny(patterns []string, text string) bool {
	return text != "" && slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, text) })
}

// admits is matchesAny for a key that may be left out.
func admits(patterns []string, texts ...string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(texts, func(text string) bool { return matchesAny(patterns, text) })
}

// coversPath reports whether a pattern names the path or one of its parents.
// It compares whole steps, so .labels.app does not cover the label app.example.com/x.
func coversPath(patterns []string, path ownership.Path) bool {
	whole, end := path.String(), 0
	for _, step := range path {
		end += len(step)
		if matchesAny(patterns, whole[:end]) {
			return true
		}
	}
	return false
}

// findMarker returns the key in values that a "key" or "key=value" marker matches.
func findMarker(marker string, values map[string]string) (key string, found bool) {
	keyPattern, valuePattern, valued := strings.Cut(marker, "=")
	if !strings.Contains(keyPattern, "*") {
		value, found := values[keyPattern]
		return keyPattern, found && (!valued || matches(valuePattern, value))
	}
	for candidate, value := range values {
		if matches(keyPattern, candidate) && (!valued || matches(valuePattern, value)) && (!found || candidate < key) {
			key, found = candidate, true
		}
	}
	return key, found
}
