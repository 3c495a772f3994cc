package policies

import (
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/pattern"
)

// findMarker returns the key in values that a "key" or "key=value" marker matches.
func findMarker(marker string, values map[string]string) (key string, found bool) {
	keyPattern, valuePattern, valued := strings.Cut(marker, "=")
	if !strings.Contains(keyPattern, "*") {
		value, found := values[keyPattern]
		return keyPattern, found && (!valued || pattern.Matches(valuePattern, value))
	}
	for candidate, value := range values {
		if pattern.Matches(keyPattern, candidate) && (!valued || pattern.Matches(valuePattern, value)) && (!found || candidate < key) {
			key, found = candidate, true
		}
	}
	return key, found
}
