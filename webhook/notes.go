package webhook

import (
	"encoding/json"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/cluster/events"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

const (
	// maxWarningBytes is the length that Kubernetes asks warnings to stay within.
	maxWarningBytes   = 120
	maxAnnotatedPaths = 5
)

// notes is what an answer carries besides "allowed", and the Events that follow it.
type notes struct {
	warnings []string
	findings []gist
	events   []events.Event
}

// gist is the short form of a record, for the audit event, which has the user and the object already.
type gist struct {
	Event      analysis.Event   `json:"event"`
	Reason     analysis.Reason  `json:"reason,omitzero"`
	Policy     string           `json:"policy"`
	Manager    string           `json:"manager,omitzero"`
	Overlap    analysis.Overlap `json:"overlap,omitzero"`
	FieldCount int              `json:"fieldCount,omitzero"`
	Fields     []string         `json:"fields,omitzero"`
}

func (n *notes) annotate(r *record.Record) {
	g := gist{
		Event:      r.Event,
		Reason:     r.Reason,
		Policy:     r.Policy,
		Manager:    r.Manager,
		Overlap:    r.Overlap,
		FieldCount: r.FieldCount,
	}
	for _, field := range r.Fields[:min(len(r.Fields), maxAnnotatedPaths)] {
		g.Fields = append(g.Fields, field.Path)
	}
	n.findings = append(n.findings, g)
}

func (n *notes) annotations() map[string]string {
	if len(n.findings) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(n.findings) // Strings and numbers always encode.
	return map[string]string{"findings": string(encoded)}
}

func (n *notes) warn(finding *analysis.Finding) {
	owner := &finding.Policy.Spec.Owner
	subject := "this " + finding.Object.Kind
	verb := " is managed by "
	name := owner.Managers[0]
	if fields := finding.Fields; len(fields) > 0 {
		field := &fields[max(0, slices.IndexFunc(fields, func(f analysis.Field) bool { return f.Overlap == finding.Overlap }))]
		subject = field.Path.String()
		if held := slices.IndexFunc(field.Holders, owner.HasManager); held >= 0 {
			name = field.Holders[held]
		} else {
			verb = " is in an object of "
		}
		if len(fields) > 1 {
			verb = " (+" + strconv.Itoa(len(fields)-1) + ")" + verb
		}
	}
	const prefix = "fieldwatch: "
	suffix := verb + keepEnd(printable.Text(name), 40) + " (" + keepEnd(finding.Policy.Name, 20) + ")"
	n.warnings = append(n.warnings, prefix+keepEnd(printable.Text(subject), maxWarningBytes-len(prefix)-len(suffix))+suffix)
}

// keepEnd shortens text at its start, because a path's last steps say the most.
func keepEnd(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	start := len(text) - limit + len(record.Ellipsis)
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return record.Ellipsis + text[start:]
}
