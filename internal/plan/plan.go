// Package plan chooses patches for a person to apply, and proves each by a rehearsal
// of the owner's next apply. Each request that it makes is a read or a dry run.
package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldwatch/fieldwatch/internal/desired"
	"github.com/fieldwatch/fieldwatch/internal/preview"
	"github.com/fieldwatch/fieldwatch/internal/record"
	"github.com/fieldwatch/fieldwatch/internal/scan"
	"github.com/fieldwatch/fieldwatch/internal/shape"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Drift is how a field stands to what the owner wants.
type Drift string

// The drifts. Without the owner's manifest, all but Shared are Unknown.
const (
	Overrides Drift = "overrides"
	Adds      Drift = "adds"
	Shared    Drift = "shared"
	Missing   Drift = "missing"
	Unknown   Drift = "unknown"
)

// Action is what the patch does with a field.
type Action string

// The actions, the gentlest first.
const (
	Leave    Action = "leave"
	HandOver Action = "hand-over"
	Remove   Action = "remove"
	Restore  Action = "restore"
)

// ChangesValue reports whether the action takes effect at once.
func (a Action) ChangesValue() bool {
	return a == Remove || a == Restore
}

// Fate is what a rehearsal did to a field.
type Fate string

// The fates.
const (
	// Conflicts means that the apply fails on this field, and Blocked that it fails for another reason.
	Conflicts Fate = "conflicts"
	Blocked   Fate = "blocked"
	Reset     Fate = "resets"
	Removed   Fate = "removes"
	Restored  Fate = "restores"
	Untouched Fate = "leaves"
	// Unrehearsed is the fate of a field without a manifest.
	Unrehearsed Fate = "unknown"
)

// Plans is the JSON document.
type Plans struct {
	Schema int `json:"schema"`
	// ClusterID is empty if the user may not read it.
	ClusterID string `json:"clusterID,omitzero"`
	// Examined counts the managed objects, also those that need no plan.
	Examined int    `json:"examined"`
	Plans    []Plan `json:"plans"`
	// Gaps say what could not be read, and Notes why little was found.
	Gaps  []string `json:"gaps,omitempty"`
	Notes []string `json:"notes,omitempty"`
	// Scan is the one that found the objects. The notes on it are worded by whoever shows the result.
	Scan *scan.Run `json:"-"`
}

// Faults says what could not be read or planned for. A complete plan has none.
func (p *Plans) Faults() []string {
	faults := slices.Clone(p.Gaps)
	for i := range p.Plans {
		if plan := &p.Plans[i]; plan.Error != "" {
			faults = append(faults, "No plan for "+plan.ObjectName()+": "+plan.Error)
		}
	}
	return faults
}

// Plan is for one object.
type Plan struct {
	APIVersion string          `json:"apiVersion"`
	Kind       string          `json:"kind"`
	Namespace  string          `json:"namespace,omitzero"`
	Name       string          `json:"name"`
	UID        string          `json:"uid,omitzero"`
	Method     policies.Method `json:"method"`
	MethodFrom desired.Source  `json:"methodFrom,omitzero"`
	// Governor is the resource that tells the owner how to apply the object. AssumesDefaults is true if that could not be read.
	Governor        string `json:"governor,omitzero"`
	AssumesDefaults bool   `json:"assumesDefaults,omitzero"`
	// WithoutPatch and AfterPatch are the verdicts on the owner's next apply. Each has a reason if it fails or is unknown.
	WithoutPatch       preview.Verdict `json:"withoutPatch"`
	WithoutPatchReason string          `json:"withoutPatchReason,omitzero"`
	AfterPatch         preview.Verdict `json:"afterPatch"`
	AfterPatchReason   string          `json:"afterPatchReason,omitzero"`
	// RestartsPods is true when the patch, or the owner's next apply, makes a workload replace its pods.
	RestartsPods bool `json:"restartsPods"`
	// RestartsAtPatch and RestartsAtApply say which of the two does.
	RestartsAtPatch bool `json:"restartsAtPatch,omitzero"`
	RestartsAtApply bool `json:"restartsAtApply,omitzero"`
	// MayWedge is true if a field that is handed over can turn immutable before the owner applies.
	MayWedge bool `json:"mayWedge,omitzero"`
	// Paused is true when the owner will not apply until it is resumed.
	Paused bool           `json:"paused,omitzero"`
	Fields []PlannedField `json:"fields"`
	// Patch has passed a dry run, and fails if anything that it relies on has changed.
	Patch shape.Patch `json:"patch,omitempty"`
	// FollowUp hands the values that Patch wrote to the owner.
	// One patch cannot do both: the API server gives a changed value to its writer.
	FollowUp shape.Patch `json:"followUp,omitempty"`
	// Error says why there is no patch.
	Error string `json:"error,omitzero"`

	// PatchEntries and FollowUpEntries are managedFields as each patch expects them. A status write changes their order.
	PatchEntries    []metav1.ManagedFieldsEntry `json:"-"`
	FollowUpEntries []metav1.ManagedFieldsEntry `json:"-"`
	// MayHoldSecret is true if the API server's messages about the object must not be shown.
	MayHoldSecret bool `json:"-"`
}

// ObjectName names the object for people.
func (p *Plan) ObjectName() string {
	return record.ObjectName(p.Kind, p.Namespace, p.Name)
}

// PlannedField is what becomes of one manager's field. Path is empty for the whole object.
type PlannedField struct {
	Path    string `json:"path"`
	Manager string `json:"manager,omitzero"`
	Drift   Drift  `json:"drift"`
	Action  Action `json:"action"`
	// Reason says why a field is left.
	Reason string `json:"reason,omitzero"`
	// Protected is true if the field is left only until --manager names its holder.
	Protected bool `json:"protected,omitzero"`
	// WithoutPatch and AfterPatch are what the owner's next apply does to it.
	WithoutPatch Fate `json:"withoutPatch"`
	AfterPatch   Fate `json:"afterPatch"`
	// NextApply is AfterPatch in words, which the renderer fills in.
	NextApply string `json:"nextApply"`

	// Whole is the outermost map around the field in which only this manager has a part, if there is one.
	Whole string `json:"-"`
}

// NeedsNoPatch is the reason for leaving a field that the owner puts right by itself.
const NeedsNoPatch = "The owner's next apply sees to it."
