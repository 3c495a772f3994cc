// Package record is schema 1 of fieldwatch's output: a finding worded, cut to
// size and encoded as one line of JSON, and such a line decoded.
package record

import (
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Schema is the version of the record format. Keys and events may be added within a version.
const Schema = 1

// The events that are not about a write.
const (
	Inventory   analysis.Event = "inventory"
	ScanSummary analysis.Event = "scan-summary"
	Heartbeat   analysis.Event = "heartbeat"
)

// Record is one line of output. Its tags are the only definition of the keys,
// and docs/records.md describes each.
type Record struct {
	Time    time.Time       `json:"time"`
	Level   string          `json:"level"`
	Message string          `json:"msg"`
	Schema  int             `json:"schema"`
	Event   analysis.Event  `json:"event"`
	Reason  analysis.Reason `json:"reason,omitzero"`
	// Alert is absent unless the record is worth one, and so is Severity.
	Alert      analysis.Alert    `json:"alert,omitzero"`
	Severity   analysis.Severity `json:"severity,omitzero"`
	MayBeOwner bool              `json:"mayBeOwner,omitzero"`

	Cluster   string `json:"cluster,omitzero"`
	ClusterID string `json:"clusterID,omitzero"`
	ScanID    string `json:"scanID,omitzero"`

	Policy          string `json:"policy,omitzero"`
	Component       string `json:"component,omitzero"`
	APIVersion      string `json:"apiVersion,omitzero"`
	Kind            string `json:"kind,omitzero"`
	Namespace       string `json:"namespace,omitzero"`
	Name            string `json:"name,omitzero"`
	UID             string `json:"uid,omitzero"`
	ResourceVersion string `json:"resourceVersion,omitzero"`

	OwnerApplied time.Time       `json:"ownerApplied,omitzero"`
	OwnerAbsent  bool            `json:"ownerAbsent,omitzero"`
	OwnerReverts policies.Reach  `json:"ownerReverts,omitzero"`
	OwnerMethod  policies.Method `json:"ownerMethod,omitzero"`
	// LastManifestLost and OwnerFails are about the object as a write leaves it.
	LastManifestLost bool `json:"lastManifestLost,omitzero"`
	OwnerFails       bool `json:"ownerFails,omitzero"`

	Operation analysis.Operation `json:"operation,omitzero"`
	Request
	Manager       string            `json:"manager,omitzero"`
	Overlap       analysis.Overlap  `json:"overlap,omitzero"`
	TrackingReset bool              `json:"trackingReset,omitzero"`
	ResetCause    string            `json:"resetCause,omitzero"`
	MarkerRemoved bool              `json:"markerRemoved,omitzero"`
	PausedBy      string            `json:"pausedBy,omitzero"`
	LiftedBy      analysis.LiftedBy `json:"liftedBy,omitzero"`
	MovedFrom     string            `json:"movedFrom,omitzero"`
	MovedTo       string            `json:"movedTo,omitzero"`
	Count         int               `json:"count,omitzero"`
	Folded
	FieldCount int           `json:"fieldCount,omitzero"`
	Fields     []ListedField `json:"fields,omitempty"`

	// Each of these is set for one event: Inventory, ScanSummary and Heartbeat.
	*Holdings
	*ScanTotals
	*Totals
}

// UnknownCause is the ResetCause when the API server may have reset the tracking by itself.
const UnknownCause = "unknown"

// Request is what a review says about a write, besides its objects.
type Request struct {
	Subresource       string   `json:"subresource,omitzero"`
	PropagationPolicy string   `json:"propagationPolicy,omitzero"`
	RequestUID        string   `json:"requestUID,omitzero"`
	User              string   `json:"user,omitzero"`
	Groups            []string `json:"groups,omitempty"`
}

// MaxListedVersions bounds Folded.ResourceVersions.
const MaxListedVersions = 24

// Folded are the keys of a record that stands for the repeats of an earlier one.
type Folded struct {
	// Since is the time of the first of them.
	Since time.Time `json:"since,omitzero"`
	// Versions is how many distinct versions they started from, and ResourceVersions are the last of those.
	Versions         int      `json:"versions,omitzero"`
	ResourceVersions []string `json:"resourceVersions,omitempty"`
}

// ListedField is one path in a record.
type ListedField struct {
	Path       string           `json:"path"`
	Change     analysis.Change  `json:"change,omitzero"`
	Overlap    analysis.Overlap `json:"overlap,omitzero"`
	Exclusive  bool             `json:"exclusive"`
	Others     []string         `json:"others,omitempty"`
	Whole      string           `json:"whole,omitzero"`
	APIVersion string           `json:"apiVersion,omitzero"`
	Unheld     bool             `json:"unheld,omitzero"`
	Released   bool             `json:"released,omitzero"`
	HeldBy     []string         `json:"heldBy,omitempty"`
	ToOwner    bool             `json:"toOwner,omitzero"`
	Kept       analysis.Kept    `json:"kept,omitzero"`
	Old        *string          `json:"old,omitzero"`
	New        *string          `json:"new,omitzero"`
}

// Holdings are the keys of an inventory.
type Holdings struct {
	Status       analysis.Status `json:"status"`
	OwnerPresent bool            `json:"ownerPresent"`
	Saved        bool            `json:"saved,omitzero"`
	Paused       bool            `json:"paused,omitzero"`
	Managers     []Manager       `json:"managers,omitempty"`
}

// Manager is an unexpected entry of managedFields.
type Manager struct {
	Name         string         `json:"name"`
	Operation    string         `json:"operation"`
	Subresource  string         `json:"subresource,omitzero"`
	Time         time.Time      `json:"time,omitzero"`
	OwnerReverts policies.Reach `json:"ownerReverts,omitzero"`
	FieldCount   int            `json:"fieldCount"`
	Fields       []ListedField  `json:"fields,omitempty"`
	// Attribution is nil unless the scan had an audit log.
	*Attribution
}

// WholeCluster is the scope of a scan that nothing narrowed.
const WholeCluster = "cluster"

// OptedInCluster starts the scope of a scan that only the opt-in selectors narrowed.
const OptedInCluster = WholeCluster + " opted in by "

// ScanTotals are the keys of a scan-summary.
type ScanTotals struct {
	// Scope is equal for two scans that looked at the same objects.
	Scope string `json:"scope,omitzero"`
	// Began is before the first object was read.
	Began time.Time `json:"began,omitzero"`
	// Policies are those that it judged any object by.
	Policies        []string     `json:"policies,omitempty"`
	Objects         int          `json:"objects"`
	Managed         int          `json:"managed"`
	Clean           int          `json:"clean"`
	Unexpected      int          `json:"unexpected"`
	Untracked       int          `json:"untracked"`
	UnreadableCount int          `json:"unreadableCount"`
	Unreadable      []Unreadable `json:"unreadable,omitempty"`
}

// Unreadable is something that a scan could not read.
type Unreadable struct {
	Resource string `json:"resource"`
	Error    string `json:"error"`
}

// Totals are the keys of a heartbeat. They count from the start of the process,
// and a folded record counts once for each review that it stands for.
type Totals struct {
	Instance   string      `json:"instance,omitzero"`
	OwnerUsers []OwnerUser `json:"ownerUsers,omitempty"`
	// PolicyDigest changes with the policy files and the owners' users that the process has taken up.
	PolicyDigest       string `json:"policyDigest,omitzero"`
	PoliciesUnreadable bool   `json:"policiesUnreadable,omitzero"`
	// Probes are those of the Reviews that only tested the way to the webhook.
	Probes  int `json:"probes,omitzero"`
	Reviews int `json:"reviews"`
	Errors  int `json:"errors"`
	Written int `json:"written"`
	Dropped int `json:"dropped"`
}

// MaxOwnerUsers bounds Totals.OwnerUsers.
const MaxOwnerUsers = 32

// OwnerUser is a user that has written under one of an owner's manager names. It is trusted only if the policy names it.
type OwnerUser struct {
	Policy  string `json:"policy"`
	User    string `json:"user"`
	Trusted bool   `json:"trusted"`
}

// ObjectName is how all output names an object: "Deployment kyma-system/api".
func ObjectName(kind, namespace, name string) string {
	if namespace == "" {
		return kind + " " + name
	}
	return kind + " " + namespace + "/" + name
}
