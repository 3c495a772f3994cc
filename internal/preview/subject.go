package preview

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/apply"
	"github.com/fieldwatch/fieldwatch/internal/desired"
	"github.com/fieldwatch/fieldwatch/internal/foreign"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Subject is one object, with all that is known about its owner's next apply.
type Subject struct {
	desired.Key
	APIVersion string
	Of         ComponentName
	// Problem says why nothing can be rehearsed. If it is a Doomed, the apply is known to fail.
	Problem error
	// Evidence has no Live if the object does not exist. Owner and the Stage's Kind are then nil.
	desired.Evidence
	Owner *desired.Owner
	Stage apply.Rehearser
	// HasStatusSubresource is true if status writes leave the object's generation alone.
	HasStatusSubresource bool
	// IsDropped is true if the component's next manifests lack the object.
	IsDropped bool
	// NamespaceIsGuess is true if nothing showed where a manifest without a namespace belongs.
	NamespaceIsGuess bool
	// IsOutside is true for an object of a release in the namespace that was asked for, which is itself not in it.
	IsOutside bool

	// resource is the plural of the kind.
	resource string

	// Reread returns the subject as it is now, or nil if it is no longer one.
	Reread func(context.Context) *Subject
}

// Doomed is a problem that fails the owner's apply too.
type Doomed struct{ error }

// Preview gives the verdict on the object as it is.
func (s *Subject) Preview(ctx context.Context) ObjectVerdict {
	if s.Problem == nil && s.Live != nil && !s.IsDropped {
		return s.Judge(ctx, s.Live, s.Owner.Holds.Unexpected).ObjectVerdict
	}
	object := s.newObject()
	switch _, isDoomed := errors.AsType[Doomed](s.Problem); {
	case isDoomed:
		object.Verdict = Fails
		object.Reason = sentence(s.Problem.Error())
		object.Validated = true
	case s.Problem != nil:
		object.Verdict, object.Reason = Unknown, sentence(s.Problem.Error())
	case s.Live == nil:
		s.judgeCreation(ctx, &object)
	default:
		s.judgeDeletion(ctx, &object)
	}
	return object
}

func (s *Subject) newObject() ObjectVerdict {
	object := ObjectVerdict{
		Policy: s.Of.Policy, Component: s.Of.Component, Of: s.Of,
		APIVersion: s.APIVersion, Kind: s.Kind, Namespace: s.Namespace, Name: s.Name,
		Verdict: Clean, Fields: []FieldEffect{},
	}
	if s.Owner != nil {
		object.Method, object.MethodFrom = s.Owner.Method, s.Owner.MethodFrom
		object.Governor = s.Terms.Name
		object.AssumesDefaults = s.Terms.Unread != ""
		object.Paused = s.IsPaused()
	}
	return object
}

func (s *Subject) judgeCreation(ctx context.Context, object *ObjectVerdict) {
	effect := Sets
	switch {
	case s.NamespaceIsGuess:
		object.Verdict = Unknown
		object.Reason = "Its manifest names no namespace. It is not in " + s.Namespace +
			", but that namespace is only a guess; give -n and --component."
		return
	case s.Release.Has(s.Key):
		effect = Restores
		object.Reason = "It has been deleted, and the owner creates it again."
	case s.Release != nil:
		effect = UpdatesField
		object.Reason = "It is new in the manifest, and the owner creates it."
	default:
		object.Reason = "It does not exist, and the owner creates it. " +
			"Only the owner's last manifest could show whether it is new, or was deleted."
	}
	object.Verdict = verdictOf[effect]
	object.Fields = []FieldEffect{{Effect: effect}}

	manifest := s.Given
	if manifest == nil {
		manifest = s.Release.Manifest(s.Key)
	}
	// Any other refusal may be for want of something that the same upgrade creates first, such as the namespace.
	err := s.Stage.Server.Create(ctx, manifest)
	object.Validated = err == nil || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
	if object.Validated && err != nil {
		object.Verdict, object.Fields = Fails, []FieldEffect{}
		object.Reason = "It does not exist, and the API server refuses to create it: " + apply.Explain(err, manifest)
	}
}

// judgeDeletion names what goes with an object that the next manifests lack.
func (s *Subject) judgeDeletion(ctx context.Context, object *ObjectVerdict) {
	object.Validated = true
	edits := s.unexpectedFields(s.Owner.Holds.Unexpected, Removes)
	switch {
	case !s.Release.Has(s.Key):
		object.Verdict = Unknown
		object.Fields = s.unexpectedFields(s.Owner.Holds.Unexpected, UnknownEffect)
		object.Reason = "It is not among the manifests. If the owner prunes it, others' changes go with it."
	case s.Live.GetAnnotations()["helm.sh/resource-policy"] == "keep":
		object.Verdict = Clean
		object.Fields = s.unexpectedFields(s.Owner.Holds.Unexpected, LeavesField)
		if len(object.Fields) > 0 {
			object.Verdict = Leaves
			object.Reason = "The new manifest drops it, but its resource policy keeps it."
		}
	case len(edits) > 0 || s.hasDrifted(ctx):
		object.Verdict = Undoes
		object.Fields = append([]FieldEffect{{Effect: Removes}}, edits...)
		object.Reason = "The new manifest drops it, so the owner deletes it, and others' changes with it."
	default:
		object.Verdict = Updates
		object.Fields = []FieldEffect{{Effect: UpdatesField}}
		object.Reason = "The new manifest drops it, so the owner deletes it."
	}
}

// hasDrifted finds the edits that leave no unexpected field, such as a removal.
func (s *Subject) hasDrifted(ctx context.Context) bool {
	drift, err := s.drift(ctx, s.Live)
	return err == nil && !drift.Empty()
}

// unexpectedFields leaves out those to which the owner gives the same value.
func (s *Subject) unexpectedFields(holds []foreign.Hold, effect Effect) []FieldEffect {
	fields, live := []FieldEffect{}, s.Stage.Open(s.Live.Object)
	for _, hold := range holds {
		if s.Owner.Holds.SharedWithOwner(hold) {
			continue
		}
		field := newField(hold.At, hold.Entry, effect)
		if effect == LeavesField {
			field.setValues(live.At(hold.At), live.At(hold.At))
		} else {
			field.setValues(live.At(hold.At), nil)
		}
		fields = append(fields, field)
	}
	return fields
}

// Explain words an error about the object, and withholds what may be secret.
func (s *Subject) Explain(err error) string {
	objects := []*unstructured.Unstructured{s.Live, s.Given}
	if s.Owner != nil {
		objects = append(objects, s.Owner.Next, s.Owner.Last)
	}
	return apply.Explain(err, objects...)
}

// Describe is Explain for an error of fieldwatch's own, which quotes no value unless it is that of a dry run.
func (s *Subject) Describe(err error) string {
	if failed, ok := errors.AsType[apply.DryRunError](err); ok {
		return failed.Context + ": " + s.Explain(failed.Cause)
	}
	return err.Error()
}

// IsLeftAlone reports whether the owner never applies the object.
func (s *Subject) IsLeftAlone() bool {
	return s.Owner.Method == policies.NoMethod
}

// IsPaused reports whether the owner does not apply the object by itself until someone resumes it.
func (s *Subject) IsPaused() bool {
	signs := s.Owner.Holds.Spec.PauseSigns(s.Owner.Holds.Object)
	return s.Terms.IsPaused || slices.ContainsFunc(signs, func(sign policies.PauseSign) bool { return sign.StopsApplies })
}

// hasLostLastManifest is true for an object from which a client-side owner's next apply prunes nothing.
func (s *Subject) hasLostLastManifest() bool {
	isLost, _ := s.Owner.Holds.Spec.Owner.HasLostLastManifest(s.Owner.Holds.Object)
	return isLost && s.Owner.Method == policies.ThreeWay
}
