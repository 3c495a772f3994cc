package audit

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
)

// copiesOfManifests mark text that may repeat a whole object, a Secret too.
var copiesOfManifests = []string{"last-applied", "kapp.k14s.io/original", `"kind":"Secret"`}

// mayShowValues also looks inside the values, because a list item or an atomic
// value can contain annotations of its own.
func mayShowValues(object *ownership.Object, change *ownership.Change) bool {
	for _, text := range []string{change.Path.String(), change.Old, change.New} {
		for _, mark := range copiesOfManifests {
			if strings.Contains(text, mark) {
				return false
			}
		}
	}
	return !object.IsSecret()
}

// shown returns a string as it is, any other value as JSON, and nil for an absent one.
func shown(value string) *string {
	if value == "" {
		return nil
	}
	if value[0] == '"' {
		value = gjson.Parse(value).Str
	}
	return new(clip(value, maxValueBytes))
}
