package reason

import (
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/printable"
)

// Sentences has a text for each code, without its full stop. {about} stands for About, and {objects} for Count.
type Sentences map[Code]string

// For words a reason. Its Message follows after a colon.
func (s Sentences) For(why Reason) string {
	if why.IsZero() {
		return ""
	}
	text := strings.NewReplacer("{about}", why.About, "{objects}", printable.Count(why.Count, "object")).Replace(s[why.Code])
	if why.Message != "" {
		return text + ": " + why.Message
	}
	return text + "."
}
