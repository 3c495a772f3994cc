// Package probe is the exchange by which doctor, or the webhook itself, learns that the API server reaches the webhook:
// a dry run under a reserved manager name, which the webhook answers with a warning.
package probe

import (
	"strings"
	"time"
)

// Manager marks a dry run as a probe.
const Manager = "fieldwatch-doctor"

const prefix = "fieldwatch: reached, with a certificate that is valid until "

// Answer is the webhook's warning.
func Answer(certificateExpiry time.Time) string {
	return prefix + certificateExpiry.UTC().Format(time.RFC3339)
}

// ParseAnswer reports false for any other warning.
func ParseAnswer(warning string) (certificateExpiry time.Time, ok bool) {
	text, ok := strings.CutPrefix(warning, prefix)
	expiry, err := time.Parse(time.RFC3339, text)
	return expiry, ok && err == nil
}

// Listener is a client's handler for warnings, and keeps the webhook's answer.
type Listener struct {
	Reached bool
	Expiry  time.Time
}

// HandleWarningHeader passes over any other warning.
func (l *Listener) HandleWarningHeader(_ int, _, warning string) {
	if expiry, ok := ParseAnswer(warning); ok {
		l.Reached = true
		l.Expiry = expiry
	}
}
