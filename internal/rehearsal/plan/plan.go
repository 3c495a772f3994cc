// Package plan chooses patches for a person to apply, and proves each by a rehearsal
// of the owner's next apply. Each request that it makes is a read or a dry run.
package plan

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/cluster/scan"
	"github.com/fieldwatch/fieldwatch/internal/fields/freetext"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/edit"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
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

const schemaVersion = 1

// Plans is the JSON document.
type Plans struct {
	Schema int `json:"schema"`
	// ClusterID is empty if the user may not read it.
	ClusterID string `json:"clusterID,omitzero"`
	// Examined counts the managed objects, also those that need no plan.
	Examined int    `json:"examined"`
	Plans    []Plan `json:"plans"`
	// Gaps say what could not be read.
	Gaps []string `json:"gaps,omitempty"`
	// Notes are worded by whoever shows the result, from Remarks and from the Scan that found the objects.
	Notes   []string        `json:"notes,omitempty"`
	Remarks []reason.Reason `json:"-"`
	Scan    *scan.Result    `json:"-"`
}

// WithPatches returns the plans that have something to do.
func (p *Plans) WithPatches() (plans []*Plan) {
	for i := range p.Plans {
		if len(p.Plans[i].Patch) > 0 {
			plans = append(plans, &p.Plans[i])
		}
	}
	return plans
}

// IsComplete reports whether all could be read and planned for.
func (p *Plans) IsComplete() bool {
	return len(p.Gaps) == 0 && !slices.ContainsFunc(p.Plans, func(plan Plan) bool { return !plan.Fault.IsZero() })
}

// LacksManifest reports whether an edited object was planned for without the owner's values.
func (p *Plans) LacksManifest() bool {
	return slices.ContainsFunc(p.Plans, func(plan Plan) bool { return plan.lacksManifest })
}

// Plan is for one object.
type Plan struct {
	APIVersion       string `json:"apiVersion"`
	Kind             string `json:"kind"`
	Namespace        string `json:"namespace,omitzero"`
	Name             string `json:"name"`
	UID              string `json:"uid,omitzero"`
	preview.Evidence `json:",inline"`
	// WithoutPatch and AfterPatch are the verdicts on the owner's next apply. Each has its reason, as data and in words.
	WithoutPatch       preview.Verdict `json:"withoutPatch"`
	WithoutPatchWhy    reason.Reason   `json:"-"`
	WithoutPatchReason string          `json:"withoutPatchReason,omitzero"`
	AfterPatch         preview.Verdict `json:"afterPatch"`
	AfterPatchWhy      reason.Reason   `json:"-"`
	AfterPatchReason   string          `json:"afterPatchReason,omitzero"`
	// RestartsPods is true when the patch, or the owner's next apply, makes a workload replace its pods.
	RestartsPods bool `json:"restartsPods"`
	// RestartsAtPatch and RestartsAtApply say which of the two does.
	RestartsAtPatch bool `json:"restartsAtPatch,omitzero"`
	RestartsAtApply bool `json:"restartsAtApply,omitzero"`
	// MayWedge is true if a field that is handed over can turn immutable before the owner applies.
	MayWedge bool           `json:"mayWedge,omitzero"`
	Fields   []PlannedField `json:"fields"`
	// Patch has passed a dry run, and fails if anything that it relies on has changed.
	Patch shape.Patch `json:"patch,omitempty"`
	// FollowUp hands the values that Patch wrote to the owner.
	// One patch cannot do both: the API server gives a changed value to its writer.
	FollowUp shape.Patch `json:"followUp,omitempty"`
	// Edit is what the two patches do, in the form that a revert goes by. It does not depend on the rest of the object.
	Edit *edit.Edit `json:"edit,omitempty"`
	// Basis is the owner's record as it was. Once that has changed, the owner may want other values.
	Basis owner.Basis `json:"basis,omitzero"`
	// LossesWhy says what data the revert loses, and Losses is that in words. There is then a patch only if the user has accepted it.
	LossesWhy []reason.Reason `json:"-"`
	Losses    []string        `json:"losses,omitempty"`
	// IsUnfinished is true if the plan leaves undone what the arguments ask for by name.
	IsUnfinished bool `json:"unfinished,omitzero"`
	// Fault says why there is no plan, and Error is that in words.
	Fault reason.Reason `json:"-"`
	Error string        `json:"error,omitzero"`

	// named has the paths of --keep and --only that named a field.
	named         []string
	lacksManifest bool
}

func newPlan(ref owner.Ref) Plan {
	return Plan{
		APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name,
		WithoutPatch: preview.Unknown, AfterPatch: preview.Unknown, Fields: []PlannedField{},
	}
}

// setVerdicts gives the plan the verdicts of one without a patch.
func (p *Plan) setVerdicts(object preview.ObjectVerdict) {
	p.WithoutPatch, p.WithoutPatchWhy = object.Verdict, object.Why
	p.AfterPatch, p.AfterPatchWhy = object.Verdict, object.Why
}

// failed keeps what is known of the owner's next apply, and drops the rest.
func (p *Plan) failed(fault reason.Reason) Plan {
	failed := newPlan(owner.Ref{Key: p.Key(), APIVersion: p.APIVersion})
	failed.UID, failed.Evidence, failed.Fault = p.UID, p.Evidence, fault
	failed.named, failed.lacksManifest = p.named, p.lacksManifest
	failed.LossesWhy = p.LossesWhy
	failed.setVerdicts(preview.ObjectVerdict{Verdict: p.WithoutPatch, Why: p.WithoutPatchWhy})
	return failed
}

// withhold takes the free text of a step out of the messages, the paths and the values.
func (p *Plan) withhold(step owner.Step) {
	p.Fault, p.WithoutPatchWhy, p.AfterPatchWhy = step.Scrubbed(p.Fault), step.Scrubbed(p.WithoutPatchWhy), step.Scrubbed(p.AfterPatchWhy)
	scrubbed := map[reason.Reason]reason.Reason{}
	for i, field := range p.Fields {
		if _, isKnown := scrubbed[field.Why]; !isKnown {
			scrubbed[field.Why] = step.Scrubbed(field.Why)
		}
		p.Fields[i].Why = scrubbed[field.Why]
		p.Fields[i].Path = freetext.TopOf(step.GroupKind).PathBelow(field.at)
		p.Fields[i].WithholdFreeText()
	}
}

// Key names the object.
func (p *Plan) Key() cluster.Key {
	return cluster.Key{GroupKind: schema.FromAPIVersionAndKind(p.APIVersion, p.Kind).GroupKind(), Namespace: p.Namespace, Name: p.Name}
}

// PlannedField is what becomes of one manager's field. Path is empty for the whole object.
type PlannedField struct {
	Path    string `json:"path"`
	Manager string `json:"manager,omitzero"`
	Drift   Drift  `json:"drift"`
	Action  Action `json:"action"`
	// Why says why a field is left, and Reason is that in words.
	Why    reason.Reason `json:"-"`
	Reason string        `json:"reason,omitzero"`
	// Protected is true if the field is left only until --manager names its holder.
	Protected bool `json:"protected,omitzero"`
	// LeftAsAddition is true if it is left only until --additions is given.
	LeftAsAddition bool `json:"leftAsAddition,omitzero"`
	// Values are those before and after the revert, of a field that the patch changes or hands over.
	preview.Values `json:",inline"`
	// WithoutPatch and AfterPatch are what the owner's next apply does to it.
	WithoutPatch preview.Effect `json:"withoutPatch"`
	AfterPatch   preview.Effect `json:"afterPatch"`
	// NextApply is AfterPatch in words, which the renderer fills in.
	NextApply string `json:"nextApply"`

	// Whole is the outermost map around the field in which only this manager has a part, if there is one.
	Whole string `json:"-"`

	at fieldpath.Path
	// isAskedFor is true if --only or --manager names it.
	isAskedFor bool
}

// isUnfinished reports whether the plan leaves undone what was asked for by name.
func (p *Plan) isUnfinished(isObjectNamed bool) bool {
	isUndone := func(f PlannedField) bool {
		isAsWished := slices.Contains([]reason.Code{reason.NeedsNoPatch, reason.KeptByFlag, reason.NotNamedByFlag}, f.Why.Code)
		isOwnersField := (f.Drift == Overrides || f.Drift == Missing) && f.Why.Code != reason.Allowed
		isWanted := f.isAskedFor || (isObjectNamed && isOwnersField) || f.Why.Code == reason.RevisionsDiffer
		return f.Action == Leave && f.Drift != Shared && !isAsWished && isWanted
	}
	return slices.ContainsFunc(p.Fields, isUndone) || (isObjectNamed && p.AfterPatch == preview.Fails)
}
