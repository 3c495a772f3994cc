// Package report sums up histories and their outlooks: who touches what, in how many clusters, and what follows.
package report

import (
	"cmp"
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/logs"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Report is the result. docs/report.md describes its JSON.
type Report struct {
	Schema int   `json:"schema"`
	Input  Input `json:"input"`
	// Open is how many findings call for a decision.
	Open int `json:"open"`
	// Filtered is true when filters may have hidden findings.
	Filtered bool `json:"filtered,omitzero"`
	// Filters are those filters, as flags.
	Filters    []string         `json:"filters,omitempty"`
	Rejudged   *Rejudged        `json:"rejudged,omitzero"`
	Outlooks   []Share          `json:"outlooks"`
	Groups     []Group          `json:"groups"`
	Clusters   []Cluster        `json:"clusters"`
	Owners     []Owner          `json:"owners"`
	OwnerUsers []OwnerUser      `json:"ownerUsers"`
	Writers    []Writer         `json:"writers"`
	Findings   []*ListedFinding `json:"findings"`
	Pauses     []Pause          `json:"pauses"`
	Paused     []PausedObject   `json:"paused"`
	OptOuts    []OptOut         `json:"optOuts"`
	Proposals  []Proposal       `json:"proposals"`
	Timeline   Timeline         `json:"timeline"`
}

// Input says what was read, and where it has gaps.
type Input struct {
	Records int       `json:"records"`
	First   time.Time `json:"first,omitzero"`
	Last    time.Time `json:"last,omitzero"`
	// LatestScan is the time of the newest inventory.
	LatestScan time.Time `json:"latestScan,omitzero"`
	Activity

	logs.Skips
	// EmptySources are those in which no record was found.
	EmptySources []string `json:"emptySources,omitempty"`
	// UnreadSources could not be read to their end. Each comes with the cause.
	UnreadSources []string `json:"unreadSources,omitempty"`
	// Notes say what else limits the records.
	Notes []string `json:"notes,omitempty"`

	// Dropped and Unjudged come from the webhook's heartbeats.
	Dropped  int `json:"dropped"`
	Unjudged int `json:"unjudged"`
	// UnlistedFields were cut from records at their size limit.
	UnlistedFields  int `json:"unlistedFields"`
	IncompleteScans int `json:"incompleteScans"`
}

func inputOf(read logs.Result) Input {
	return Input{Skips: read.Skips, EmptySources: read.Empty, UnreadSources: read.Unread, Notes: read.Notes}
}

// Share is how many findings have an outlook.
type Share struct {
	Outlook  outlook.Outlook `json:"outlook"`
	Findings int             `json:"findings"`
	Advice   string          `json:"advice,omitzero"`
}

// Span is how often something was written, and between which times. Reviews also counts retries and refused attempts.
type Span struct {
	Count   int       `json:"count"`
	Reviews int       `json:"reviews"`
	First   time.Time `json:"first,omitzero"`
	Last    time.Time `json:"last,omitzero"`
}

// Writer is all the findings of one manager and user.
type Writer struct {
	outlook.Who
	Span
	Components []string `json:"components"`
	Kinds      []string `json:"kinds"`
	Findings   int      `json:"findings"`
}

// ObjectRef names a managed object. Its Kind is Kind.group.
type ObjectRef struct {
	Cluster   string `json:"cluster,omitzero"`
	ClusterID string `json:"clusterID,omitzero"`
	Policy    string `json:"policy"`
	Component string `json:"component,omitzero"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitzero"`
	Name      string `json:"name"`

	// cluster is its place among the report's clusters.
	cluster int
	source  *history.Cluster
}

// ListedFinding is what one writer did to one field, or to a whole object.
type ListedFinding struct {
	*ObjectRef
	// Path is empty for the whole object. With Fields, it is a map that came or went with that many fields.
	Path   string `json:"path,omitzero"`
	Fields int    `json:"fields,omitzero"`
	outlook.Who
	Change            analysis.Change  `json:"change"`
	Reason            analysis.Reason  `json:"reason,omitzero"`
	Overlap           analysis.Overlap `json:"overlap,omitzero"`
	PropagationPolicy string           `json:"propagationPolicy,omitzero"`
	Old               *string          `json:"old,omitzero"`
	New               *string          `json:"new,omitzero"`
	Span
	// Allowed marks an allowed writer's take of the owner's field.
	Allowed bool `json:"allowed,omitzero"`
	// Surviving is true when the latest scan shows that the writer's manager holds the field.
	Surviving    bool `json:"surviving"`
	RestartsPods bool `json:"restartsPods"`
	// Quieted is true when the policy that is rejudged by would allow it.
	Quieted bool `json:"quieted,omitzero"`
	// Attribution is what an audit log showed a scan of the manager's users. UsersFrom says so.
	*record.Attribution
	UsersFrom string `json:"usersFrom,omitzero"`
	// noManager and noUser tell a name that is not known from one that is "unknown".
	noManager, noUser bool
	Outlook           outlook.Outlook `json:"outlook"`
	Evidence          []string        `json:"evidence"`
}

// Rejudged says how many findings other policies would quiet.
type Rejudged struct {
	Policies []string `json:"policies"`
	Quieted  int      `json:"quieted"`
}

// Owner describes the owner under a policy that is known.
type Owner struct {
	Policy      string `json:"policy"`
	Description string `json:"description"`
}

// PausedObject is an object that is still paused. By is unknown when only a scan shows that.
type PausedObject struct {
	*ObjectRef
	outlook.Who
	Since time.Time `json:"since,omitzero"`
}

// Pause is one writer's pausing or resuming of an object.
type Pause struct {
	*ObjectRef
	Event analysis.Event `json:"event"`
	outlook.Who
	PausedBy string `json:"pausedBy,omitzero"`
	Span
}

// Proposal is the rules that would quiet a policy's recurring writers.
type Proposal struct {
	Policy string          `json:"policy"`
	Rules  []policies.Rule `json:"rules"`
	Notes  []string        `json:"notes"`
	// YAML is a whole FieldPolicy that has the rules.
	YAML string `json:"yaml,omitzero"`
	// Spec is that policy's spec.
	Spec *policies.FieldPolicySpec `json:"-"`
}

// Label is the object's name in text.
func (o *ObjectRef) Label() string {
	return record.ObjectName(o.Kind, o.Namespace, o.Name)
}

// ClusterLabel is the cluster's name, or else its ID, or else empty.
func (o *ObjectRef) ClusterLabel() string {
	return cmp.Or(o.Cluster, o.ClusterID)
}

// ClusterChoice is the name by which a filter picks the object's cluster, even an unnamed one.
func (o *ObjectRef) ClusterChoice() string {
	return labelOf(o.source)
}

// ClusterNumber tells apart two clusters of one name.
func (o *ObjectRef) ClusterNumber() int {
	return o.cluster
}
