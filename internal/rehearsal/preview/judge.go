package preview

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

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
	creation  apply.Creation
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
		return cmp.Or(a.Effect.Verdict().Compare(b.Effect.Verdict()), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Manager, b.Manager))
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
	unexpected = j.notOwnersValues(unexpected)
	switch {
	case len(rehearsal.Conflicts) > 0:
		object.Fields = j.conflictingFields(rehearsal, start)
		object.IfForced = j.lossesByForce(ctx, rehearsal, start)
		object.add(j.checkConflicts(rehearsal))
	case rehearsal.Refusal == nil:
		object.Fields, err = j.fieldsAfter(ctx, rehearsal, start, unexpected)
		object.RestartsPods = apply.RestartsPods(rehearsal.Object, rehearsal.Changes)
		object.add(
			j.checkLiveState(),
			j.checkMasks(),
			found(Updates, j.TakenFrom),
			findingsOn(object.Fields),
			LossByUpdate(ctx, j.Rehearser.Server.Cluster, start, rehearsal.Object),
			j.lossThroughOwner(ctx, rehearsal.Object),
		)
	case apply.LostVersion(rehearsal.Refusal) != "":
		object.add(found(Fails, reason.Reason{Code: reason.LostVersion, About: apply.LostVersion(rehearsal.Refusal)}))
	case j.IsRefusedForLastApplied(rehearsal.Refusal):
		object.add(found(Fails, reason.Reason{Code: reason.LastAppliedHasVersion, About: j.LastManifestIn}))
	case j.Recreates && apply.IsInvalid(rehearsal.Refusal):
		object = j.remaking(ctx, j.Explain(rehearsal.Refusal))
	default:
		object.Fields = j.unexpectedFields(unexpected, LeavesField)
		object.Attempted = j.attempted(rehearsal)
		object.add(found(Fails, reason.Reason{Code: reason.Refused, Message: j.Explain(rehearsal.Refusal)}))
	}
	return object, err
}

func (j judge) newVerdict() ObjectVerdict {
	object := newVerdict(j.Ref)
	object.Evidence = EvidenceOf(j.Apply)
	object.audited = auditlog.TargetOf(j.Ownership.Object, j.Rehearser.Resource)
	return object
}

func (j judge) unknown(unexpected []habits.Hold, why reason.Reason) ObjectVerdict {
	object := j.newVerdict()
	object.Fields = j.unexpectedFields(unexpected, UnknownEffect)
	object.add(found(Unknown, why))
	return object
}

func (j judge) conflictingFields(rehearsal *apply.Rehearsal, start *unstructured.Unstructured) (fields []FieldEffect) {
	before, after := j.Rehearser.Open(start.Object), j.Rehearser.Sent(rehearsal.Object)
	for _, conflict := range rehearsal.Conflicts {
		field := j.newField(conflict.At, j.Ownership.Ledger.Find(conflict.Entry), Conflicts)
		field.Manager = conflict.Entry.Manager
		field.Values = ValuesOf(before.At(conflict.At), after.At(conflict.At))
		fields = append(fields, field)
	}
	return fields
}

func (j judge) checkConflicts(rehearsal *apply.Rehearsal) (findings Findings) {
	verdict, why := Fails, reason.Reason{Code: reason.Conflicts}
	switch {
	case rehearsal.Refusal != nil:
		why = reason.Reason{Code: reason.ConflictsAndRefused, Message: j.Explain(rehearsal.Refusal)}
	case j.MayForce:
		verdict, why = Unknown, reason.Reason{Code: reason.MayForce}
	}
	for _, conflict := range rehearsal.Conflicts {
		findings = append(findings, foundAt(ownership.PathOf(conflict.At), verdict, why))
	}
	return findings
}

// checkLiveState finds what is wrong with the object, and what no apply puts right.
func (j judge) checkLiveState() (findings Findings) {
	if j.Live.GetDeletionTimestamp() != nil {
		findings = found(Leaves, reason.Reason{Code: reason.IsBeingDeleted})
	}
	if j.HasLostLastManifest() {
		findings = append(findings, found(Leaves, reason.Reason{Code: reason.LostLastManifest})...)
	}
	return findings
}

// checkMasks finds the keys of a Secret that may change though no comparison shows it. One that is missing is a change like any other.
func (j judge) checkMasks() (findings Findings) {
	live := j.Rehearser.Open(j.Live.Object)
	j.Masked.Iterate(func(at fieldpath.Path) {
		holders := j.Ownership.Ledger.Holders(at)
		// An apply of stringData resets a key, and leaves its editor as a holder.
		mayHaveEdited := func(entry *ownership.LedgerEntry) bool {
			return !j.Ownership.IsOwners(entry) && !j.hasOwnerAppliedSince(entry, holders)
		}
		switch path := ownership.PathOf(at); {
		case j.IsLeftAlone(), !live.Has(at):
		case slices.ContainsFunc(holders, mayHaveEdited):
			findings = append(findings, foundAt(path, Unknown, reason.Reason{Code: reason.MaskedAndChanged, About: *at[1].FieldName}))
		default:
			findings = append(findings, foundAt(path, Updates, reason.Reason{Code: reason.MayChange}))
		}
	})
	return findings
}

func (j judge) attempted(rehearsal *apply.Rehearsal) (fields []FieldEffect) {
	for _, change := range j.withoutBookkeeping(rehearsal.Changes) {
		fields = append(fields, j.fieldOf(change, Blocked))
	}
	return fields
}

// lossesByForce is empty if they cannot be told.
func (j judge) lossesByForce(ctx context.Context, rehearsal *apply.Rehearsal, start *unstructured.Unstructured) []FieldEffect {
	if rehearsal.Refusal != nil {
		return nil
	}
	fields, _ := Effects(ctx, j.Apply, start, rehearsal.Changes) // The verdict stands without them.
	return slices.DeleteFunc(fields, func(field FieldEffect) bool { return field.Effect == UpdatesField })
}

// fieldsAfter returns those that an apply changes, and those of others' that it leaves.
func (j judge) fieldsAfter(
	ctx context.Context, rehearsal *apply.Rehearsal, start *unstructured.Unstructured, unexpected []habits.Hold,
) ([]FieldEffect, error) {
	changed, err := Effects(ctx, j.Apply, start, rehearsal.Changes)
	paths := shape.Paths(rehearsal.Changes)
	untouched := slices.DeleteFunc(slices.Clone(unexpected), func(hold habits.Hold) bool { return ownership.Overlaps(paths, hold.At) })
	left := append(j.unexpectedFields(untouched, LeavesField), j.droppedInVain(start, rehearsal.Object)...)
	return append(left, changed...), err
}

// notOwnersValues leaves out the fields that have the very value that the owner sends.
func (j judge) notOwnersValues(holds []habits.Hold) []habits.Hold {
	if j.Next == nil {
		return holds
	}
	live, sent := j.Rehearser.Open(j.Live.Object), j.Rehearser.Sent(j.Next)
	return slices.DeleteFunc(slices.Clone(holds), func(hold habits.Hold) bool { return shape.Equal(live.At(hold.At), sent.At(hold.At)) })
}
