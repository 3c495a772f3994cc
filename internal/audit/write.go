package audit

import (
	"cmp"
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Write is one admission request. It is for one goroutine at a time.
type Write struct {
	RequestUID        string
	Operation         string
	Subresource       string
	PropagationPolicy string
	User              string
	Groups            []string
	// Manager is the request's fieldManager, if it gave one.
	Manager string
	// Before is nil for a create, and After for a delete.
	Before, After *ownership.Object
	// Scale is set for the scale subresource. Before and After are then the parent.
	Scale *ownership.Scale

	// analysed is shared by all the policies that judge the write.
	analysed *ownership.Effect
}

func (w *Write) effect() (*ownership.Effect, error) {
	if w.analysed != nil {
		return w.analysed, nil
	}
	var effect ownership.Effect
	var err error
	switch {
	case w.Scale != nil:
		effect = w.Scale.Effect(w.Before, w.Manager)
	case w.After != nil:
		effect, err = ownership.Analyze(ownership.Write{Before: w.Before, After: w.After, Manager: w.Manager, Subresource: w.Subresource})
	}
	if err != nil {
		return nil, err
	}
	w.analysed = &effect
	return w.analysed, nil
}

// Judge returns the records that a write gives under a policy: at most one on
// its fields, and one more if it pauses or resumes the object. An error means
// that the write could not be judged.
func Judge(w *Write, policy *policies.FieldPolicy) ([]Record, error) {
	spec := &policy.Spec
	if !spec.Manages(w.Before) && !spec.Manages(w.After) {
		return nil, nil
	}
	j := judgement{Write: w, policy: policy, writer: policies.Writer{Manager: w.Manager, User: w.User, Groups: w.Groups}}
	if !j.togglesPause() && j.isRoutine() {
		return nil, nil
	}
	var err error
	if j.Effect, err = w.effect(); err != nil {
		return nil, err
	}
	j.writer.Manager = j.Effect.Manager

	var records []Record
	for _, judge := range []func() (Record, bool){j.onFields, j.onPause} {
		if record, found := judge(); found {
			record.finish()
			records = append(records, record)
		}
	}
	return records, nil
}

// judgement is one write under one policy.
type judgement struct {
	*Write
	Effect *ownership.Effect
	policy *policies.FieldPolicy
	writer policies.Writer
}

func (j *judgement) object() *ownership.Object {
	return cmp.Or(j.After, j.Before)
}

func (j *judgement) isOwners(manager string) bool {
	return j.policy.Spec.Owner.HasManager(manager)
}

// isForeign reports whether a manager is neither the owner's nor the writer's own.
func (j *judgement) isForeign(manager string) bool {
	return manager != j.writer.Manager && !j.isOwners(manager)
}

// isRoutine recognises most traffic without opening a field set: the owner
// taking nothing from others, or an allowed writer nothing from the owner.
func (j *judgement) isRoutine() bool {
	victims := j.isForeign
	if !j.policy.Spec.Owner.Is(j.writer) {
		if !j.permit().Everything {
			return false
		}
		victims = j.isOwners
	}
	return j.Operation != Update || j.Scale == nil && ownership.Undisturbed(j.Before, j.After, victims)
}

func (j *judgement) permit() policies.Permit {
	return j.policy.Spec.PermitFor(j.writer, j.object().GroupKind())
}

func (j *judgement) onFields() (Record, bool) {
	if j.policy.Spec.Owner.Is(j.writer) {
		return j.reclaimed()
	}
	permit := j.permit()
	if record, found := j.unexpected(permit); found {
		return record, true
	}
	return j.contested()
}

func (j *judgement) reclaimed() (Record, bool) {
	record := j.record(Reclaimed)
	record.Fields = j.fields(func(change *ownership.Change) bool {
		return change.Kind != ownership.Claimed && slices.ContainsFunc(change.HeldBefore, j.isForeign)
	})
	for i := range record.Fields {
		record.Fields[i].Overlap = "" // It measures others against the owner.
	}
	return record, len(record.Fields) > 0
}

func (j *judgement) unexpected(permit policies.Permit) (Record, bool) {
	if permit.Everything {
		return Record{}, false
	}
	record := j.record(UnexpectedWrite)
	record.Level, record.Reason = levelWarn, j.reason(permit)
	record.Fields = j.fields(func(change *ownership.Change) bool { return !permit.Covers(change.Path) })
	j.assess(&record)
	return record, j.Operation != Update || len(record.Fields) > 0 || record.TrackingReset
}

func (j *judgement) contested() (Record, bool) {
	record := j.record(Contested)
	record.Fields = j.fields(func(change *ownership.Change) bool { return j.overlap(change) == Taken })
	j.assess(&record)
	return record, len(record.Fields) > 0 || record.TrackingReset && record.Overlap == Taken
}

func (j *judgement) reason(permit policies.Permit) Reason {
	switch {
	case permit.BorrowedName:
		return WrongUser
	case permit.Partial():
		return FieldNotAllowed
	case j.writer.Manager == "":
		return UnknownUser
	default:
		return UnknownManager
	}
}

func (j *judgement) record(event Event) Record {
	record := recordAbout(j.policy, j.object(), event)
	if j.Before != nil {
		// The write may have changed the very marker that names the component.
		record.Component = cmp.Or(j.policy.Spec.ComponentOf(j.Before), record.Component)
	}
	record.Operation = j.Operation
	record.Subresource = j.Subresource
	record.PropagationPolicy = j.PropagationPolicy
	record.RequestUID = j.RequestUID
	record.User = j.User
	record.Groups = j.Groups
	record.Manager = j.writer.Manager
	record.Count = 1
	return record
}
