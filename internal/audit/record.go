// Package audit turns a write or an object, and a policy, into records, and
// writes them as lines of JSON.
package audit

import (
	"time"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Schema is the version of the record format. Keys may be added within a version.
const Schema = 1

// Event is the type of a record.
type Event string

// The events.
const (
	UnexpectedWrite Event = "unexpected-write"
	Contested       Event = "contested"
	Reclaimed       Event = "reclaimed"
	Paused          Event = "paused"
	Resumed         Event = "resumed"
	Inventory       Event = "inventory"
	ScanSummary     Event = "scan-summary"
	Heartbeat       Event = "heartbeat"
)

// Reason is why a write was unexpected.
type Reason string

// The reasons, in the order in which they are tried.
const (
	WrongUser       Reason = "wrong-user"
	FieldNotAllowed Reason = "field-not-allowed"
	UnknownUser     Reason = "unknown-user"
	UnknownManager  Reason = "unknown-manager"
)

// Overlap is the owner's part in a field.
type Overlap string

// The overlaps, gravest first.
const (
	Taken          Overlap = "taken"
	Shared         Overlap = "shared"
	UnknownOverlap Overlap = "unknown"
	NoOverlap      Overlap = "none"
)

// Overlaps lists the overlaps, gravest first.
var Overlaps = []Overlap{Taken, Shared, UnknownOverlap, NoOverlap}

// Graver returns the graver of two overlaps. Either may be empty.
func Graver(a, b Overlap) Overlap {
	for _, overlap := range Overlaps {
		if a == overlap || b == overlap {
			return overlap
		}
	}
	return ""
}

// Lifter is how the manager that lifted a pause relates to the one that set it.
type Lifter string

// The lifters.
const (
	SameManager   Lifter = "same-manager"
	OtherManager  Lifter = "other-manager"
	UnknownLifter Lifter = "unknown"
)

// Status is a scan's verdict on an object.
type Status string

// The verdicts.
const (
	Clean      Status = "clean"
	Unexpected Status = "unexpected"
	Untracked  Status = "untracked"
)

// The operations of a write.
const (
	Create = "CREATE"
	Update = "UPDATE"
	Delete = "DELETE"
)

// Record is one line of output. docs/records.md describes each key.
type Record struct {
	Time    time.Time `json:"time"`
	Level   string    `json:"level"`
	Message string    `json:"msg"`
	Schema  int       `json:"schema"`
	Event   Event     `json:"event"`
	Reason  Reason    `json:"reason,omitzero"`
	Cluster string    `json:"cluster,omitzero"`
	Policy  string    `json:"policy,omitzero"`

	Component       string `json:"component,omitzero"`
	APIVersion      string `json:"apiVersion,omitzero"`
	Kind            string `json:"kind,omitzero"`
	Namespace       string `json:"namespace,omitzero"`
	Name            string `json:"name,omitzero"`
	UID             string `json:"uid,omitzero"`
	ResourceVersion string `json:"resourceVersion,omitzero"`

	Operation         string   `json:"operation,omitzero"`
	Subresource       string   `json:"subresource,omitzero"`
	PropagationPolicy string   `json:"propagationPolicy,omitzero"`
	RequestUID        string   `json:"requestUID,omitzero"`
	User              string   `json:"user,omitzero"`
	Groups            []string `json:"groups,omitzero"`
	Manager           string   `json:"manager,omitzero"`
	Overlap           Overlap  `json:"overlap,omitzero"`
	TrackingReset     bool     `json:"trackingReset,omitzero"`
	MarkerRemoved     bool     `json:"markerRemoved,omitzero"`
	PausedBy          string   `json:"pausedBy,omitzero"`
	LiftedBy          Lifter   `json:"liftedBy,omitzero"`
	Count             int      `json:"count,omitzero"`
	FieldCount        int      `json:"fieldCount,omitzero"`
	Fields            []Field  `json:"fields,omitzero"`

	ScanID       string    `json:"scanID,omitzero"`
	Status       Status    `json:"status,omitzero"`
	OwnerPresent bool      `json:"ownerPresent,omitzero"`
	Paused       bool      `json:"paused,omitzero"`
	Managers     []Manager `json:"managers,omitzero"`

	ScanTotals
	Totals
}

// Field is one path in a record.
type Field struct {
	Path      string               `json:"path"`
	Change    ownership.ChangeKind `json:"change,omitzero"`
	Overlap   Overlap              `json:"overlap,omitzero"`
	Exclusive bool                 `json:"exclusive"`
	Others    []string             `json:"others,omitempty"`
	Old       *string              `json:"old,omitzero"`
	New       *string              `json:"new,omitzero"`
}

// Manager is an unexpected entry of managedFields.
type Manager struct {
	Name        string  `json:"name"`
	Operation   string  `json:"operation"`
	Subresource string  `json:"subresource,omitzero"`
	Time        string  `json:"time,omitzero"`
	FieldCount  int     `json:"fieldCount"`
	Fields      []Field `json:"fields,omitempty"`
}

// WholeCluster is the scope of a scan that nothing narrowed.
const WholeCluster = "cluster"

// ScanTotals are the keys of a scan-summary.
type ScanTotals struct {
	// Scope is equal for two scans that looked at the same objects.
	Scope string `json:"scope,omitzero"`
	// Policies are those that it judged any object by.
	Policies        []string     `json:"policies,omitzero"`
	Objects         int          `json:"objects,omitzero"`
	Managed         int          `json:"managed,omitzero"`
	Clean           int          `json:"clean,omitzero"`
	Unexpected      int          `json:"unexpected,omitzero"`
	Untracked       int          `json:"untracked,omitzero"`
	UnreadableCount int          `json:"unreadableCount,omitzero"`
	Unreadable      []Unreadable `json:"unreadable,omitzero"`
}

// Unreadable is something that a scan could not read.
type Unreadable struct {
	Resource string `json:"resource"`
	Error    string `json:"error"`
}

// Totals are the keys of a heartbeat. They count from the start of the process,
// and a folded record counts once for each review that it stands for.
type Totals struct {
	Instance string `json:"instance,omitzero"`
	Reviews  int    `json:"reviews,omitzero"`
	Errors   int    `json:"errors,omitzero"`
	Written  int    `json:"written,omitzero"`
	Dropped  int    `json:"dropped,omitzero"`
}

// The levels of a record.
const (
	levelInfo = "INFO"
	levelWarn = "WARN"
)

func recordAbout(policy *policies.FieldPolicy, object *ownership.Object, event Event) Record {
	return Record{
		Level:           levelInfo,
		Schema:          Schema,
		Event:           event,
		Policy:          policy.Name,
		Component:       policy.Spec.ComponentOf(object),
		APIVersion:      object.APIVersion,
		Kind:            object.Kind,
		Namespace:       object.Namespace,
		Name:            object.Name,
		UID:             object.UID,
		ResourceVersion: object.ResourceVersion,
	}
}

// ObjectName is how all output names an object: "Deployment kyma-system/api".
func ObjectName(kind, namespace, name string) string {
	if namespace == "" {
		return kind + " " + name
	}
	return kind + " " + namespace + "/" + name
}
