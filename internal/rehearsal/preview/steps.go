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
func JudgeStep(ctx context.Context, step owner.Step) ObjectVerdict {
	object := newVerdict(step.Ref)
	switch action := step.Action.(type) {
	case *owner.Apply:
		object = JudgeApply(ctx, action, action.Live, action.Ownership.Unexpected).ObjectVerdict
	case owner.Delete:
		object = judge{action.Unchanged}.deletion(ctx, action.IfRefused)
	case owner.Remake:
		object = judge{action.Unchanged}.remaking(ctx, "")
	case owner.Keep:
		object = judge{action.Unchanged}.keeping()
	case owner.MayDelete:
		object = judge{action.Unchanged}.unknown(action.Unchanged.Ownership.Unexpected, reason.Reason{Code: reason.MayPrune})
	case owner.Create:
		judgeCreation(ctx, &object, action)
	case owner.Fail:
		object.Verdict, object.Why, object.Validated = Fails, action.Why, true
	case owner.Unknown:
		object.Verdict, object.Why = Unknown, action.Why
	}
	object.Hook = step.Hook
	return object
}

func newVerdict(ref owner.Ref) ObjectVerdict {
	return ObjectVerdict{
		APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name,
		Verdict: Clean, Fields: []FieldEffect{},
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

func judgeCreation(ctx context.Context, object *ObjectVerdict, create owner.Create) {
	try := create.Server.Create
	if create.Replaces != nil {
		try = create.Server.CreateAnew
	}
	switch err := try(ctx, create.Intent); {
	case errors.Is(err, cluster.ErrNotServed):
		object.Verdict, object.Why, object.Validated = Fails, reason.Reason{Code: reason.NotServed, About: object.APIVersion}, true
		if create.History == owner.NoRecord {
			object.Verdict = Unknown
		}
	case apply.IsRefusal(err):
		object.Verdict, object.Validated = Fails, true
		object.Why = reason.Reason{Code: reason.CreateRefused, Message: apply.Explain(err, create.Next)}
	case err != nil && !apply.IsUnvalidated(err):
		object.Verdict, object.Why = Unknown, apply.FailureOf(err, create.Next)
	default:
		creation := creations[create.History]
		object.Verdict, object.Why, object.Fate = verdictOf[creation.effect], reason.Reason{Code: creation.code}, Created
		object.Fields = []FieldEffect{{Effect: creation.effect}}
		object.setValidated(err)
		if create.Replaces != nil {
			object.Fate = MadeAnew
			object.takeHandEdits(create.Replaces)
			object.takeLoss(lossWith(ctx, create.Server.Cluster, create.Replaces))
		}
	}
}

// takeHandEdits is for an object that no policy manages, such as a hook, and in which only kubectl's entries are surely edits.
func (o *ObjectVerdict) takeHandEdits(deleted *unstructured.Unstructured) {
	for _, entry := range deleted.GetManagedFields() {
		if strings.HasPrefix(entry.Manager, "kubectl") && entry.Subresource != "status" {
			o.Verdict, o.Why.Code, o.Fields = Undoes, reason.RecreatesEdited, []FieldEffect{{Effect: Removes, Manager: entry.Manager}}
		}
	}
}

var refusedDeletions = map[reason.Code]Verdict{
	reason.DeleteRefused: Fails, reason.DeleteSkipped: Leaves, reason.DeleteMayBeSkipped: Unknown,
}

// deletion names what goes with an object that the next manifests lack.
func (j judge) deletion(ctx context.Context, ifRefused reason.Code) ObjectVerdict {
	object := j.newVerdict()
	switch err := j.Rehearser.Server.Delete(ctx); {
	case apply.IsRefusal(err):
		object.Verdict, object.Validated = refusedDeletions[ifRefused], true
		object.Why = reason.Reason{Code: ifRefused, Message: j.Explain(err)}
		return object
	case err == nil, apply.IsUnvalidated(err):
		object.setValidated(err)
	case !apierrors.IsNotFound(err):
		return j.unknown(nil, apply.FailureOf(err, j.Live))
	}
	object.Fate = Deleted
	return j.withAllGone(ctx, object, reason.Deletes, reason.DeletesEdited)
}

// withAllGone completes the verdict on an object that is deleted, for good or to be made anew.
func (j judge) withAllGone(ctx context.Context, object ObjectVerdict, ifUntouched, ifEdited reason.Code) ObjectVerdict {
	edits := j.unexpectedFields(slices.DeleteFunc(slices.Clone(j.Ownership.Unexpected), habits.Hold.IsProgramsFinalizer), Removes)
	isEdited, err := len(edits) > 0, error(nil)
	if !isEdited && j.Previous != nil {
		isEdited, err = j.hasLostField(ctx)
	}
	object.Verdict, object.Why.Code, object.Fields = Updates, ifUntouched, []FieldEffect{{Effect: UpdatesField}}
	switch {
	case err != nil:
		object.Verdict, object.Why, object.Fields = Unknown, reason.Of(err), []FieldEffect{}
	case isEdited:
		object.Verdict, object.Why.Code = Undoes, ifEdited
		object.Fields = append([]FieldEffect{{Effect: Removes}}, edits...)
	}
	object.takeLoss(lossWith(ctx, j.Rehearser.Server.Cluster, j.Live))
	object.takeLoss(j.lossThroughOwner(ctx, nil))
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

// remaking is the verdict on an object that the owner deletes and creates, because its update is refused, or because it is told to.
func (j judge) remaking(ctx context.Context, why string) ObjectVerdict {
	object := j.newVerdict()
	switch err := j.Rehearser.Server.CreateAnew(ctx, j.Intent); {
	case apply.IsRefusal(err):
		object.Verdict, object.Why, object.Validated = Fails, reason.Reason{Code: reason.Refused, Message: j.Explain(err)}, true
		return object
	case err == nil, apply.IsUnvalidated(err):
		object.setValidated(err)
	default:
		return j.unknown(j.Ownership.Unexpected, apply.FailureOf(err, j.Live, j.Next))
	}
	object.Fate, object.Why.Message = MadeAnew, why
	return j.withAllGone(ctx, object, reason.Recreates, reason.RecreatesEdited)
}

func (j judge) keeping() ObjectVerdict {
	object := j.newVerdict()
	object.Validated, object.Fields = true, j.unexpectedFields(j.Ownership.Unexpected, LeavesField)
	if len(object.Fields) > 0 {
		object.Verdict, object.Why = Leaves, reason.Reason{Code: reason.KeepsDropped}
	}
	return object
}
