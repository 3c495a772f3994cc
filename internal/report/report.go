// Package report sums up logged records: who touches what, and what would
// follow from reverting it.
package report

import (
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Report is the result. docs/report.md describes its JSON.
type Report struct {
	Schema    int        `json:"schema"`
	Input     Input      `json:"input"`
	Outlooks  []Share    `json:"outlooks"`
	Writers   []Writer   `json:"writers"`
	Findings  []Finding  `json:"findings"`
	Pauses    []Pause    `json:"pauses"`
	Paused    []Object   `json:"paused"`
	Proposals []Proposal `json:"proposals"`
	Timeline  Timeline   `json:"timeline"`
}

// Input says what was read, and where it has gaps.
type Input struct {
	Records int       `json:"records"`
	First   time.Time `json:"first,omitzero"`
	Last    time.Time `json:"last,omitzero"`
	// LatestScan is the time of the newest inventory.
	LatestScan time.Time `json:"latestScan,omitzero"`

	// Skipped is all the lines that were not used. The next three are among them.
	Skipped     int `json:"skipped"`
	Broken      int `json:"broken"`
	TooLong     int `json:"tooLong"`
	NewerSchema int `json:"newerSchema"`

	// Dropped and Unjudged come from the webhook's heartbeats.
	Dropped  int `json:"dropped"`
	Unjudged int `json:"unjudged"`
	// UnlistedFields were cut from records at their size limit.
	UnlistedFields  int `json:"unlistedFields"`
	IncompleteScans int `json:"incompleteScans"`
}

// Share is how many findings have an outlook.
type Share struct {
	Outlook  Outlook `json:"outlook"`
	Findings int     `json:"findings"`
}

// Span is how often something happened, and between which times.
type Span struct {
	Count int       `json:"count"`
	First time.Time `json:"first,omitzero"`
	Last  time.Time `json:"last,omitzero"`
}

// Who is a manager name and a user. Either may be "unknown".
type Who struct {
	Manager string `json:"manager"`
	User    string `json:"user"`
}

// Writer is all the findings of one manager and user. Its Count is of reviews.
type Writer struct {
	Who
	Span
	Components []string `json:"components"`
	Kinds      []string `json:"kinds"`
	Findings   int      `json:"findings"`
}

// Object names a managed object. Its Kind is Kind.group.
type Object struct {
	Cluster   string `json:"cluster,omitzero"`
	Policy    string `json:"policy"`
	Component string `json:"component,omitzero"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitzero"`
	Name      string `json:"name"`
}

// Finding is what one writer did to one field, or to a whole object.
type Finding struct {
	Object
	// Path is empty for the whole object.
	Path string `json:"path,omitzero"`
	Who
	Change Change `json:"change"`
	// Allowed marks an allowed writer's take of the owner's field.
	Allowed           bool             `json:"allowed,omitzero"`
	Reason            analysis.Reason  `json:"reason,omitzero"`
	Overlap           analysis.Overlap `json:"overlap,omitzero"`
	PropagationPolicy string           `json:"propagationPolicy,omitzero"`
	Span
	// Surviving is true when the latest scan shows that the writer's manager holds the field.
	Surviving bool     `json:"surviving"`
	Outlook   Outlook  `json:"outlook"`
	Evidence  []string `json:"evidence"`
}

// Change is a record's change of a field, or one of the following.
type Change string

const (
	// held is a field for which no write was logged.
	held      Change = "held"
	created   Change = "created"
	deleted   Change = "deleted"
	replaced  Change = "forced-replacement"
	reset     Change = "tracking-reset"
	untracked Change = "untracked"
	removed   Change = "removed"
	claimed   Change = "claimed"
)

// Pause is one writer's pausing or resuming of an object.
type Pause struct {
	Object
	Event analysis.Event `json:"event"`
	Who
	PausedBy string `json:"pausedBy,omitzero"`
	Span
}

// Proposal is the rules that would quiet a policy's recurring writers.
type Proposal struct {
	Policy string          `json:"policy"`
	Rules  []policies.Rule `json:"rules"`
	Notes  []string        `json:"notes"`
	// YAML is the whole FieldPolicy, with the rules at the end of its allow list.
	YAML string `json:"yaml,omitzero"`
}

const unknownName = "unknown"

// Label is the object's name in text.
func (o Object) Label() string {
	return record.ObjectName(o.Kind, o.Namespace, o.Name)
}

func (w Who) String() string {
	return w.User + " (" + w.Manager + ")"
}
