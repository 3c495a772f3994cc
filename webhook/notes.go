package webhook

import (
	"encoding/json"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/fieldwatch/fieldwatch/internal/audit"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/policies"
)

const (
	// maxWarningBytes is the length that Kubernetes asks warnings to stay within.
	maxWarningBytes   = 120
	maxAnnotatedPaths = 5
)

// notes is what an answer carries besides "allowed".
type notes struct {
	warnings []string
	findings []finding
}

// finding is the gist of a record, for the audit event, which has the user and the object already.
type finding struct {
	Event      audit.Event   `json:"event"`
	Reason     audit.Reason  `json:"reason,omitzero"`
	Policy     string        `json:"policy"`
	Manager    string        `json:"manager,omitzero"`
	Overlap    audit.Overlap `json:"overlap,omitzero"`
	FieldCount int           `json:"fieldCount,omitzero"`
	Fields     []string      `json:"fields,omitzero"`
}

func (n *notes) annotate(record *audit.Record) {
	gist := finding{record.Event, record.Reason, record.Policy, record.Manager, record.Overlap, record.FieldCount, nil}
	for _, field := range record.Fields[:min(len(record.Fields), maxAnnotatedPaths)] {
		gist.Fields = append(gist.Fields, field.Path)
	}
	n.findings = append(n.findings, gist)
}

func (n *notes) annotations() map[string]string {
	if len(n.findings) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(n.findings) // Strings and numbers always encode.
	return map[string]string{"findings": string(encoded)}
}

func (n *notes) warn(record *audit.Record, owner *policies.Owner) {
	if record.Event != audit.UnexpectedWrite {
		return
	}
	subject, verb, name := "this "+record.Kind, " is managed by ", owner.Managers[0]
	if len(record.Fields) > 0 {
		field := record.Fields[max(0, slices.IndexFunc(record.Fields, func(f audit.Field) bool { return f.Overlap == record.Overlap }))]
		subject = field.Path
		if held := slices.IndexFunc(field.Others, owner.HasManager); held >= 0 {
			name = field.Others[held]
		} else {
			verb = " is in an object of "
		}
		if record.FieldCount > 1 {
			verb = " (+" + strconv.Itoa(record.FieldCount-1) + ")" + verb
		}
	}
	const prefix = "fieldwatch: "
	suffix := verb + keepEnd(printable.Text(name), 40) + " (" + keepEnd(record.Policy, 20) + ")"
	n.warnings = append(n.warnings, prefix+keepEnd(printable.Text(subject), maxWarningBytes-len(prefix)-len(suffix))+suffix)
}

// keepEnd shortens text at its start, because a path's last steps say the most.
func keepEnd(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	start := len(text) - limit + len(audit.Ellipsis)
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return audit.Ellipsis + text[start:]
}
