package preview

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// JudgeStep gives the verdict on one object as it is.
func JudgeStep(ctx context.Context, step owner.Step) ObjectVerdict {
	object := newVerdict(step.Ref)
	switch action := step.Action.(type) {
	case *owner.Apply:
		return JudgeApply(ctx, action, action.Live, action.Ownership.Unexpected).ObjectVerdict
	case owner.Delete:
		return judge{action.Unchanged}.deletion(ctx)
	case owner.Keep:
		return judge{action.Unchanged}.keeping()
	case owner.MayDelete:
		return judge{action.Unchanged}.unknown(action.Unchanged.Ownership.Unexpected, reason.Reason{Code: reason.MayPrune})
	case owner.Create:
		judgeCreation(ctx, &object, action)
	case owner.Fail:
		object.Verdict, object.Why, object.Validated = Fails, action.Why, true
	case owner.Unknown:
		object.Verdict, object.Why = Unknown, action.Why
	}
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
	owner.NoRecord:   {Sets, reason.CreatesAbsent},
}

func judgeCreation(ctx context.Context, object *ObjectVerdict, create owner.Create) {
	// Any other refusal may be for want of something that the same run creates first, such as the namespace.
	switch err := create.Server.Create(ctx, create.Manifest); {
	case errors.Is(err, cluster.ErrNotServed):
		object.Verdict, object.Why, object.Validated = Fails, reason.Reason{Code: reason.NotServed, About: object.APIVersion}, true
		if create.History == owner.NoRecord {
			object.Verdict = Unknown
		}
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		object.Verdict, object.Validated = Fails, true
		object.Why = reason.Reason{Code: reason.CreateRefused, Message: apply.Explain(err, create.Manifest)}
	default:
		creation := creations[create.History]
		object.Verdict, object.Why, object.Validated = verdictOf[creation.effect], reason.Reason{Code: creation.code}, err == nil
		object.Fields = []FieldEffect{{Effect: creation.effect}}
	}
}

// deletion names what goes with an object that the next manifests lack.
func (j judge) deletion(ctx context.Context) ObjectVerdict {
	object, edits := j.newVerdict(), j.unexpectedFields(j.Ownership.Unexpected, Removes)
	isEdited := len(edits) > 0
	if !isEdited {
		// A removal leaves no unexpected field.
		drift, err := j.drift(ctx, j.Live)
		if err != nil {
			return j.unknown(nil, reason.Of(err))
		}
		isEdited = !drift.Empty()
	}
	object.Validated = true
	object.Verdict, object.Why, object.Fields = Updates, reason.Reason{Code: reason.Deletes}, []FieldEffect{{Effect: UpdatesField}}
	if isEdited {
		object.Verdict, object.Why = Undoes, reason.Reason{Code: reason.DeletesEdited}
		object.Fields = append([]FieldEffect{{Effect: Removes}}, edits...)
	}
	return object
}

func (j judge) keeping() ObjectVerdict {
	object := j.newVerdict()
	object.Validated, object.Fields = true, j.unexpectedFields(j.Ownership.Unexpected, LeavesField)
	if len(object.Fields) > 0 {
		object.Verdict, object.Why = Leaves, reason.Reason{Code: reason.KeepsDropped}
	}
	return object
}
