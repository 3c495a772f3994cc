package doctor

import (
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/printable"
)

// Verdict is the outcome of one check.
type Verdict string

// The verdicts. A warning is about something that may be intended.
const (
	OK      Verdict = "ok"
	Warning Verdict = "warning"
	Fault   Verdict = "fault"
	Unknown Verdict = "unknown"
)

// Check is one line of advice.
type Check struct {
	Verdict Verdict `json:"verdict"`
	Topic   string  `json:"topic"`
	Text    string  `json:"text"`
	Remedy
}

// Remedy is a command to run, or else a change to make where a rendered install comes from.
type Remedy struct {
	Command string `json:"command,omitempty"`
	Change  string `json:"change,omitempty"`
	// Alternative is a command that would do instead.
	Alternative string `json:"alternative,omitempty"`
	// SaveLogs is set if the remedy restarts the pods. It is a command that keeps their logs.
	SaveLogs string `json:"saveLogs,omitempty"`
}

var noRemedy Remedy

func run(command string) Remedy { return Remedy{Command: command} }

// Checks are in the order in which they were made.
type Checks []Check

// Has reports whether any check has the verdict.
func (checks Checks) Has(verdict Verdict) bool {
	return slices.ContainsFunc(checks, func(c Check) bool { return c.Verdict == verdict })
}

// Write prints each check, with its remedy below it.
func (checks Checks) Write(out io.Writer) error {
	page := printable.NewPage(out)
	for _, c := range checks {
		verdict := string(c.Verdict)
		if c.Verdict == Fault {
			verdict = strings.ToUpper(verdict)
		}
		page.Line("%-8s %-13s %s", verdict, c.Topic, c.Text)
		if c.SaveLogs != "" {
			page.Line("%22s The next step restarts the pods, which erases their logs. To keep them, first run: %s", "", c.SaveLogs)
		}
		if c.Command != "" {
			page.Line("%22s Run: %s", "", c.Command)
		}
		if c.Change != "" {
			page.Line("%22s %s", "", c.Change)
		}
		if c.Alternative != "" {
			page.Line("%22s Or, with no restart: %s", "", c.Alternative)
		}
	}
	return page.Flush()
}

// WriteJSON prints one document.
func (checks Checks) WriteJSON(out io.Writer) error {
	encoder := json.NewEncoder(printable.NewWriter(out))
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Schema int    `json:"schema"`
		Checks Checks `json:"checks"`
	}{Schema: 1, Checks: checks})
}
