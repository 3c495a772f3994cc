package preview

import (
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// JudgeStep gives the verdict on one object as it is.
func JudgeStep(ctx context.Context, step owner.Step) Judgement {
	judgement := Judgement{ObjectVerdict: newVerdict(step.Ref)}
	switch action := step.Action.(type) {
	case *owner.Apply:
		judgement = JudgeApply(ctx, action, action.Live, action.Ownership.Unexpected)
	case owner.Create:
		judgement = judgeCreation(ctx, step.Ref, action)
	case owner.Delete:
		judgement.ObjectVerdict = judge{action.Unchanged}.deletion(ctx, action.IfRefused)
		judgement.KeptBy = action.KeptBy
	case owner.Remake:
		judgement.ObjectVerdict = judge{action.Unchanged}.remaking(ctx, "")
	case owner.Keep:
		judgement.ObjectVerdict = judge{action.Unchanged}.keeping()
	case owner.MayDelete:
		judgement.ObjectVerdict = judge{action.Unchanged}.possibleDeletion(ctx)
	case owner.Fail:
		judgement.setValidated(nil)
		judgement.add(found(Fails, action.Why))
	case owner.Unknown:
		judgement.add(found(Unknown, action.Why))
	}
	judgement.Hook = step.Hook
	return judgement
}

func newVerdict(ref owner.Ref) ObjectVerdict {
	return ObjectVerdict{
		APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name,
		Verdict: Clean, Findings: Findings{}, Fields: []FieldEffect{},
	}
}

var creations = map[owner.History]struct {
	effect Effect
	code   reason.Code
}{
	owner.SentBefore: {Restores, reason.CreatesAgain},
	owner.NeverSent:  {UpdatesField, reason.CreatesNew},
	owner.Expired:    {UpdatesField, reason.CreatesExpired},
	owner.AsTold:     {UpdatesField, reason.CreatesAsTold},
	owner.NoRecord:   {Sets, reason.CreatesAbsent},
}

func judgeCreation(ctx context.Context, ref owner.Ref, create owner.Create) Judgement {
	try := create.Server.Create
	if create.Replaces != nil {
		try = create.Server.CreateAnew
	}
	object := newVerdict(ref)
	result, err := try(ctx, create.Intent)
	if failure := checkCreation(create, err); len(failure) > 0 {
		object.Validated = failure.Verdict() == Fails
		object.add(failure)
		return Judgement{ObjectVerdict: object}
	}
	creation := creations[create.History]
	if create.Replaces != nil {
		creation.code = reason.Recreates
	}
	object.setValidated(err)
	object.Fate = Created
	object.Fields = []FieldEffect{{Effect: creation.effect}}
	object.add(found(creation.effect.Verdict(), reason.Reason{Code: creation.code}))
	if create.Replaces != nil {
		object.Fate = MadeAnew
		if edits := handEditsIn(create.Replaces); len(edits) > 0 {
			object.Fields = edits
			object.add(found(Undoes, reason.Reason{Code: reason.RecreatesEdited}))
		}
		object.add(lossWith(ctx, create.Server.Cluster, create.Replaces))
	}
	return Judgement{ObjectVerdict: object, creation: result}
}

// checkCreation takes the answer to its dry run.
func checkCreation(create owner.Create, answer error) Findings {
	notServed := reason.Reason{Code: reason.NotServed, About: create.Server.APIVersion}
	switch {
	case answer == nil, apply.IsUnvalidated(answer):
		return nil
	case errors.Is(answer, cluster.ErrNotServed) && create.History == owner.NoRecord:
		return found(Unknown, notServed)
	case errors.Is(answer, cluster.ErrNotServed):
		return found(Fails, notServed)
	case apply.IsRefusal(answer):
		return found(Fails, reason.Reason{Code: reason.CreateRefused, Message: apply.Explain(answer, create.Next)})
	default:
		return found(Unknown, apply.FailureOf(answer, create.Next))
	}
}

// handEditsIn is for an object that no policy manages, such as a hook, and in which only kubectl's entries are surely edits.
func handEditsIn(deleted *unstructured.Unstructured) (edits []FieldEffect) {
	for _, entry := range deleted.GetManagedFields() {
		if strings.HasPrefix(entry.Manager, "kubectl") && entry.Subresource != "status" {
			edits = append(edits, FieldEffect{Effect: Removes, Manager: entry.Manager})
		}
	}
	return edits
}

var refusedDeletions = map[reason.Code]Verdict{
	reason.DeleteRefused: Fails, reason.DeleteSkipped: Leaves, reason.DeleteMayBeSkipped: Unknown,
}

// deletion names what goes with an object that the next manifests lack.
func (j judge) deletion(ctx context.Context, ifRefused reason.Code) ObjectVerdict {
	err := j.Rehearser.Server.Delete(ctx)
	if apply.IsRefusal(err) {
		return j.refused(refusedDeletions[ifRefused], reason.Reason{Code: ifRefused, Message: j.Explain(err)})
	}
	if apierrors.IsNotFound(err) {
		err = nil
	}
	return j.withAllGone(ctx, Deleted, err, reason.Reason{Code: reason.Deletes}, reason.Reason{Code: reason.DeletesEdited})
}

// possibleDeletion passes an object that may as well go as stay.
func (j judge) possibleDeletion(ctx context.Context) ObjectVerdict {
	why := reason.Reason{Code: reason.MayPrune}
	ifDeleted := j.withAllGone(ctx, Deleted, nil, why, why)
	if ifDeleted.Verdict == Updates {
		return ifDeleted
	}
	object := j.unknown(j.Ownership.Unexpected, why)
	for _, loss := range ifDeleted.Findings {
		if loss.Code != reason.MayPrune {
			object.add(found(Unknown, loss.Why))
		}
	}
	return object
}

// remaking is the verdict on an object that the owner deletes and creates, because its update is refused, or because it is told to.
func (j judge) remaking(ctx context.Context, refusal string) ObjectVerdict {
	_, err := j.Rehearser.Server.CreateAnew(ctx, j.Intent)
	if apply.IsRefusal(err) {
		return j.refused(Fails, reason.Reason{Code: reason.Refused, Message: j.Explain(err)})
	}
	ifUntouched := reason.Reason{Code: reason.Recreates, Message: refusal}
	ifEdited := reason.Reason{Code: reason.RecreatesEdited, Message: refusal}
	return j.withAllGone(ctx, MadeAnew, err, ifUntouched, ifEdited)
}

func (j judge) refused(verdict Verdict, why reason.Reason) ObjectVerdict {
	object := j.newVerdict()
	object.setValidated(nil)
	object.add(found(verdict, why))
	return object
}

// withAllGone is the verdict on an object that is deleted, for good or to be made anew. The answer to its dry run is no refusal.
func (j judge) withAllGone(ctx context.Context, fate Fate, answer error, ifUntouched, ifEdited reason.Reason) ObjectVerdict {
	object := j.newVerdict()
	object.Fate = fate
	object.setValidated(answer)
	if answer != nil && !apply.IsUnvalidated(answer) {
		object.add(found(Unknown, apply.FailureOf(answer, j.Live, j.Next)))
	}
	edits := j.unexpectedFields(slices.DeleteFunc(slices.Clone(j.Ownership.Unexpected), habits.Hold.IsProgramsFinalizer), Removes)
	isEdited, err := len(edits) > 0, error(nil)
	if !isEdited && j.Previous != nil {
		isEdited, err = j.hasLostField(ctx)
	}
	switch {
	case err != nil:
		object.add(found(Unknown, reason.Of(err)))
	case isEdited:
		object.Fields = append([]FieldEffect{{Effect: Removes}}, edits...)
		object.add(found(Undoes, ifEdited))
	default:
		object.Fields = []FieldEffect{{Effect: UpdatesField}}
		object.add(found(Updates, ifUntouched))
	}
	object.add(lossWith(ctx, j.Rehearser.Server.Cluster, j.Live), j.lossThroughOwner(ctx, nil))
	return object
}

// hasLostField finds the one edit that leaves no holder behind.
func (j judge) hasLostField(ctx context.Context) (bool, error) {
	unchanged := *j.Apply
	unchanged.Next = j.Previous
	rehearsal, err := j.Rehearser.Rehearse(ctx, j.Live, unchanged.Forced())
	if err != nil {
		return false, err
	}
	effects, err := Effects(ctx, &unchanged, j.Live, rehearsal.Changes)
	return slices.ContainsFunc(effects, func(field FieldEffect) bool { return field.Effect == Restores }), err
}

func (j judge) keeping() ObjectVerdict {
	object := j.newVerdict()
	object.setValidated(nil)
	object.Fields = j.unexpectedFields(j.Ownership.Unexpected, LeavesField)
	for i := range object.Fields {
		object.Fields[i].cause = reason.KeepsDropped
	}
	object.add(findingsOn(object.Fields))
	return object
}
