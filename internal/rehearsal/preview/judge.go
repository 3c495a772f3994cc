package preview

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/records/auditlog"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// Judgement is a verdict, and the rehearsal that it was read off.
type Judgement struct {
	ObjectVerdict
	// Rehearsal is nil if there was none.
	Rehearsal *apply.Rehearsal
}

// judge reads verdicts off the rehearsals of one apply.
type judge struct{ *owner.Apply }

// JudgeApply rehearses an apply on the live object, or on a patched copy in which these unexpected holds are left.
// Either way, a change counts against those who hold the field in the live object.
func JudgeApply(ctx context.Context, applied *owner.Apply, start *unstructured.Unstructured, unexpected []habits.Hold) Judgement {
	j := judge{applied}
	rehearsal, err := j.rehearse(ctx, start)
	var object ObjectVerdict
	if err == nil {
		object, err = j.verdictOn(ctx, rehearsal, start, unexpected)
	}
	if err != nil {
		return Judgement{ObjectVerdict: j.unknown(unexpected, reason.Of(err))}
	}
	slices.SortStableFunc(object.Fields, func(a, b FieldEffect) int {
		return cmp.Or(verdictOf[a.Effect].Compare(verdictOf[b.Effect]), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Manager, b.Manager))
	})
	return Judgement{ObjectVerdict: object, Rehearsal: rehearsal}
}

func (j judge) rehearse(ctx context.Context, start *unstructured.Unstructured) (*apply.Rehearsal, error) {
	switch {
	case j.IsLeftAlone():
		return &apply.Rehearsal{Outcome: apply.Outcome{Object: start}}, nil
	case !j.Doubt.IsZero():
		return nil, j.Doubt
	case j.Next == nil && j.HasLostLastManifest():
		return nil, reason.Reason{Code: reason.NoManifestLeft}
	case j.Next == nil:
		return nil, reason.Reason{Code: reason.NoManifest}
	}
	rehearsal, err := j.Rehearser.Rehearse(ctx, start, j.Intent)
	if err != nil {
		return nil, err
	}
	hasEffect := rehearsal.Fails() || len(j.withoutBookkeeping(rehearsal.Changes)) > 0
	if hasEffect && !j.Unevaluated.IsZero() {
		return nil, j.Unevaluated
	}
	return rehearsal, nil
}

func (j judge) verdictOn(
	ctx context.Context, rehearsal *apply.Rehearsal, start *unstructured.Unstructured, unexpected []habits.Hold,
) (object ObjectVerdict, err error) {
	object = j.newVerdict()
	object.setValidated(rehearsal.Unvalidated)
	unexpected, object.Adopted = j.notOwnersValues(unexpected)
	switch {
	case len(rehearsal.Conflicts) > 0:
		j.judgeConflicts(&object, rehearsal, start)
		object.IfForced = j.lossesByForce(ctx, rehearsal, start)
	case rehearsal.Refusal == nil:
		err = j.judgeChanges(ctx, &object, rehearsal, start, unexpected)
	case apply.LostVersion(rehearsal.Refusal) != "":
		object.Verdict, object.Why = Fails, reason.Reason{Code: reason.LostVersion, About: apply.LostVersion(rehearsal.Refusal)}
	case j.Recreates && apply.IsInvalid(rehearsal.Refusal):
		object = j.remaking(ctx, j.Explain(rehearsal.Refusal))
	default:
		object.Verdict, object.Fields = Fails, j.unexpectedFields(unexpected, LeavesField)
		object.Why = reason.Reason{Code: reason.Refused, Message: j.Explain(rehearsal.Refusal)}
	}
	return object, err
}

func (j judge) newVerdict() ObjectVerdict {
	object := newVerdict(j.Ref)
	object.Evidence = EvidenceOf(j.Apply)
	object.HasLastManifest, object.IsRunByPeople = j.Previous != nil, j.Ownership.Spec.Owner.RunByPeople
	object.IsUntracked = !j.Ownership.Object.Tracked()
	object.audited = auditlog.TargetOf(j.Ownership.Object, j.Rehearser.Resource)
	return object
}

func (j judge) unknown(unexpected []habits.Hold, why reason.Reason) ObjectVerdict {
	object := j.newVerdict()
	object.Verdict, object.Why, object.Fields = Unknown, why, j.unexpectedFields(unexpected, UnknownEffect)
	return object
}

func (j judge) judgeConflicts(object *ObjectVerdict, rehearsal *apply.Rehearsal, start *unstructured.Unstructured) {
	before, after := j.Rehearser.Open(start.Object), j.Rehearser.Sent(rehearsal.Object)
	for _, conflict := range rehearsal.Conflicts {
		field := j.newField(conflict.At, j.Ownership.Ledger.Find(conflict.Entry), Conflicts)
		field.Manager = conflict.Entry.Manager
		field.setValues(before.At(conflict.At), after.At(conflict.At))
		object.Fields = append(object.Fields, field)
	}
	switch {
	case rehearsal.Refusal != nil:
		object.Verdict, object.Why = Fails, reason.Reason{Code: reason.ConflictsAndRefused, Message: j.Explain(rehearsal.Refusal)}
	case j.MayForce:
		object.Verdict, object.Why = Unknown, reason.Reason{Code: reason.MayForce}
	default:
		object.Verdict, object.Why = Fails, reason.Reason{Code: reason.Conflicts}
	}
}

// lossesByForce is empty if they cannot be told.
func (j judge) lossesByForce(ctx context.Context, rehearsal *apply.Rehearsal, start *unstructured.Unstructured) []FieldEffect {
	if rehearsal.Refusal != nil {
		return nil
	}
	fields, _ := Effects(ctx, j.Apply, start, rehearsal.Changes) // The verdict stands without them.
	return slices.DeleteFunc(fields, func(field FieldEffect) bool { return field.Effect == UpdatesField })
}

func (j judge) judgeChanges(
	ctx context.Context, object *ObjectVerdict, rehearsal *apply.Rehearsal, start *unstructured.Unstructured, unexpected []habits.Hold,
) error {
	changed, err := Effects(ctx, j.Apply, start, rehearsal.Changes)
	if err != nil {
		return err
	}
	paths := shape.Paths(rehearsal.Changes)
	untouched := slices.DeleteFunc(slices.Clone(unexpected), func(hold habits.Hold) bool { return ownership.Overlaps(paths, hold.At) })
	undelivered := j.undelivered(start, rehearsal.Object)
	object.Fields = slices.Concat(j.unexpectedFields(untouched, LeavesField), undelivered, changed)
	for _, field := range object.Fields {
		object.Verdict = graver(object.Verdict, verdictOf[field.Effect])
	}
	object.RestartsPods = apply.RestartsPods(rehearsal.Object, rehearsal.Changes)
	switch {
	case slices.ContainsFunc(changed, func(field FieldEffect) bool { return field.Effect == UnknownEffect }):
		object.Why = reason.Reason{Code: reason.MayNotCorrect}
	case object.Verdict == Unknown:
		object.Why = reason.Reason{Code: reason.MayBeNew}
	case j.Live.GetDeletionTimestamp() != nil:
		object.Verdict, object.Why = graver(object.Verdict, Leaves), reason.Reason{Code: reason.IsBeingDeleted}
	case j.HasLostLastManifest():
		object.Verdict, object.Why = graver(object.Verdict, Leaves), reason.Reason{Code: reason.LostLastManifest}
	case len(undelivered) > 0:
		object.Why = reason.Reason{Code: reason.DropDoesNotArrive}
	}
	object.takeLoss(lossByUpdate(ctx, j.Rehearser.Server.Cluster, start, rehearsal.Object))
	object.takeLoss(j.lossThroughOwner(ctx, rehearsal.Object))
	return nil
}

// notOwnersValues sets apart the paths of the fields that have the very value that the owner sends.
func (j judge) notOwnersValues(holds []habits.Hold) (others []habits.Hold, adopted []string) {
	if j.Next == nil {
		return holds, nil
	}
	live, sent := j.Rehearser.Open(j.Live.Object), j.Rehearser.Sent(j.Next)
	for _, hold := range holds {
		if shape.Equal(live.At(hold.At), sent.At(hold.At)) {
			adopted = append(adopted, ownership.PathOf(hold.At).String())
		} else {
			others = append(others, hold)
		}
	}
	return others, adopted
}
