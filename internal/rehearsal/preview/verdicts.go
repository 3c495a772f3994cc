package preview

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/records/auditlog"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Verdict is what a rehearsal shows for an object.
type Verdict string

// The verdicts.
const (
	// Fails means that the apply meets a conflict, or is refused.
	Fails Verdict = "fails"
	// Destroys means that the run deletes what holds data, or makes it anew.
	Destroys Verdict = "destroys"
	// Undoes means that it changes something that the owner's last manifest does not account for.
	Undoes Verdict = "undoes"
	// Unknown means that it cannot be told.
	Unknown Verdict = "unknown"
	// Leaves means that it keeps others' unexpected changes.
	Leaves Verdict = "leaves"
	// Updates means that it changes only what the new manifest changes.
	Updates Verdict = "updates"
	// Clean means that it changes nothing.
	Clean Verdict = "clean"
)

// Verdicts are in order, the gravest first.
var Verdicts = []Verdict{Fails, Destroys, Undoes, Unknown, Leaves, Updates, Clean}

// Compare puts the graver verdict first.
func (v Verdict) Compare(other Verdict) int {
	return slices.Index(Verdicts, v) - slices.Index(Verdicts, other)
}

func graver(a, b Verdict) Verdict {
	if a.Compare(b) <= 0 {
		return a
	}
	return b
}

// Effect is what the owner's next apply does to a field.
type Effect string

// The effects.
const (
	// Conflicts means that the apply fails on this field, and Blocked that it fails for another reason.
	Conflicts Effect = "conflicts"
	Blocked   Effect = "blocked"
	Resets    Effect = "resets"
	Removes   Effect = "removes"
	Restores  Effect = "restores"
	// Sets is either an update, or a reset or restore. Only the owner's last manifest could tell which.
	Sets         Effect = "sets"
	LeavesField  Effect = "leaves"
	UpdatesField Effect = "updates"
	// UnknownEffect is for the unexpected fields of an object that could not be rehearsed.
	UnknownEffect Effect = "unknown"
)

// EffectBetween names a change of a field that takes away what someone did.
func EffectBetween(before, after []*shape.Node) Effect {
	switch {
	case len(before) == 0:
		return Restores
	case len(after) == 0:
		return Removes
	default:
		return Resets
	}
}

// Verdict is the one that the effect gives an object.
func (e Effect) Verdict() Verdict {
	switch e {
	case Conflicts, Blocked:
		return Fails
	case Resets, Removes, Restores:
		return Undoes
	case LeavesField:
		return Leaves
	case UpdatesField:
		return Updates
	case Sets, UnknownEffect:
	}
	return Unknown
}

// Fate is what a run does to an object as a whole.
type Fate string

// The fates.
const (
	Created  Fate = "created"
	Deleted  Fate = "deleted"
	MadeAnew Fate = "made-anew"
)

// ObjectVerdict is the verdict on one object.
type ObjectVerdict struct {
	Policy     string  `json:"policy"`
	Component  string  `json:"component"`
	Namespace  string  `json:"namespace"`
	Verdict    Verdict `json:"verdict"`
	APIVersion string  `json:"apiVersion"`
	Kind       string  `json:"kind"`
	Name       string  `json:"name"`
	// Accepted is true if the user has consented to all that the verdict rests on.
	Accepted bool `json:"accepted,omitzero"`
	// Hook names the moment at which the owner runs the object as a hook.
	Hook     string `json:"hook,omitzero"`
	Evidence `json:",inline"`
	// Validated is true if the API server has seen the result in a dry run, or if the apply changes nothing.
	Validated bool `json:"validated"`
	// AwaitsEarlier is true if it is not validated because it needs what an earlier step makes.
	AwaitsEarlier bool `json:"awaitsEarlier,omitzero"`
	RestartsPods  bool `json:"restartsPods"`
	// Fate is what happens to the object as a whole. It is empty for one that is applied or left.
	Fate Fate `json:"fate,omitzero"`
	// Findings have the gravest first. Why is the first of their reasons, and Reason that in words.
	Findings Findings      `json:"findings"`
	Why      reason.Reason `json:"-"`
	Reason   string        `json:"reason"`
	Fields   []FieldEffect `json:"fields"`

	// IfForced is what an apply that meets conflicts would take away, if it forced them.
	IfForced []FieldEffect `json:"ifForced,omitempty"`
	// Attempted are the changes of an apply that is refused. The API server does not always say which of them is at fault.
	Attempted []FieldEffect `json:"attempted,omitempty"`
	// LossesIfForced is the data that such an apply would lose.
	LossesIfForced Findings `json:"lossesIfForced,omitempty"`
	// Diff is a unified one, from the live object to the result of the run. It has no heading.
	Diff string `json:"diff,omitzero"`
	// Binding is what follows @ in an --accept that is for this state of the object alone.
	Binding string `json:"binding,omitzero"`
	// KeptBy is the annotation, as KEY=VALUE, with which the owner would leave an object that it deletes.
	KeptBy string `json:"-"`
	// Apply is the step of an object that does not pass at every threshold, so that a remedy can be rehearsed. It is nil for any other.
	Apply *owner.Apply `json:"-"`
	// Of is the object's component, whose namespace need not be the object's.
	Of ComponentName `json:"-"`
	// audited names the object in an audit log.
	audited auditlog.Target
	// isNotPermitted is true if the user may not make the dry run.
	isNotPermitted bool
}

// setValidated takes the reason why a dry run could not be made, or nil.
func (o *ObjectVerdict) setValidated(unvalidated error) {
	o.Validated = unvalidated == nil
	o.AwaitsEarlier = errors.Is(unvalidated, apply.ErrAwaitsEarlier)
	o.isNotPermitted = errors.Is(unvalidated, apply.ErrNotPermitted)
}

// Key names the object.
func (o *ObjectVerdict) Key() cluster.Key {
	return cluster.Key{GroupKind: schema.FromAPIVersionAndKind(o.APIVersion, o.Kind).GroupKind(), Namespace: o.Namespace, Name: o.Name}
}

// Evidence is what each statement about an owner's next apply rests on.
type Evidence struct {
	Method     policies.Method `json:"method"`
	MethodFrom owner.Source    `json:"methodFrom,omitzero"`
	// Governor is the resource that tells the owner how to apply the object. AssumesDefaults is true if that could not be read.
	Governor        string `json:"governor,omitzero"`
	AssumesDefaults bool   `json:"assumesDefaults,omitzero"`
	// Run and StartedBy are set for an owner with several sorts of run: which one is meant, and the command that starts it.
	Run       string `json:"run,omitzero"`
	StartedBy string `json:"startedBy,omitzero"`
	// Paused is true if the owner does not apply by itself until it is resumed. The statements are about the apply that follows.
	Paused bool `json:"paused,omitzero"`
}

// EvidenceOf returns that of an apply.
func EvidenceOf(applied *owner.Apply) Evidence {
	return Evidence{
		Method:          applied.Method,
		MethodFrom:      applied.MethodFrom,
		Governor:        applied.Governor.Name,
		AssumesDefaults: applied.Governor.IsAssumed(),
		Run:             applied.Governor.Run,
		StartedBy:       applied.Governor.Start,
		Paused:          applied.IsPaused(),
	}
}

// FieldEffect is what the apply does to one field. Path is empty for the whole object.
type FieldEffect struct {
	Path string `json:"path"`
	// Manager is empty if nobody holds the field.
	Manager string `json:"manager"`
	Effect  Effect `json:"effect"`
	Values  `json:",inline"`
	// Reordered is true if the values are the names of a list's items, whose order changes.
	Reordered bool `json:"reordered,omitzero"`

	// Accepted is true if --accept names the field, or if it was handed over.
	Accepted bool `json:"accepted,omitzero"`
	// Rewritten is true if the manager is a program that writes the field again after any revert.
	Rewritten bool `json:"rewritten,omitzero"`
	// Attribution has the users of the manager's entry. It is nil without an audit log, and for the owner's own entry.
	*record.Attribution

	At     fieldpath.Path         `json:"-"`
	Holder *ownership.LedgerEntry `json:"-"`
	// IsHandedOver is true if the owner alone holds a value that it did not send, as it does after a revert.
	IsHandedOver bool `json:"-"`
	// Binding is that of a finding about the field.
	Binding string `json:"-"`
	// isForeign is true if the Holder is not the owner's own entry.
	isForeign bool
	// cause is set where the effect alone would mislead.
	cause reason.Code
}
