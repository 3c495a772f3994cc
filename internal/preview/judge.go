package preview

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/apply"
	"github.com/fieldwatch/fieldwatch/internal/foreign"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/shape"
)

// Judgement is a verdict, and the rehearsal that it was read off.
type Judgement struct {
	ObjectVerdict
	// Rehearsal is nil if there was none.
	Rehearsal *apply.Rehearsal
}

const lostLastManifest = "It has lost the annotation with the owner's last manifest, " +
	"so the next apply removes no field that the manifest has dropped."

// Judge rehearses the apply on the live object, or on a patched copy in which these unexpected holds are left.
// Either way, a change counts against those who hold the field in the live object.
func (s *Subject) Judge(ctx context.Context, start *unstructured.Unstructured, unexpected []foreign.Hold) Judgement {
	j := Judgement{ObjectVerdict: s.newObject()}
	switch {
	case s.IsLeftAlone():
		j.Rehearsal = &apply.Rehearsal{Outcome: apply.Outcome{Object: start}}
	case s.Owner.Doubt != "":
		return s.unknown(unexpected, s.Owner.Doubt)
	case s.Owner.Next == nil && s.hasLostLastManifest():
		return s.unknown(unexpected, lostLastManifest+" Give the owner's manifest with --desired.")
	case s.Owner.Next == nil:
		return s.unknown(unexpected, "No manifest was found for it. Give the owner's with --desired.")
	default:
		var err error
		j.Rehearsal, err = s.Stage.Rehearse(ctx, start, s.Owner.Intent)
		if err != nil {
			return s.unknown(unexpected, sentence(s.Describe(err)))
		}
	}
	j.Validated = j.Rehearsal.Unvalidated == nil
	switch {
	case s.Owner.Unevaluated != "" && (j.Rehearsal.Fails() || len(s.withoutBookkeeping(j.Rehearsal.Changes)) > 0):
		return s.unknown(unexpected, s.Owner.Unevaluated)
	case len(j.Rehearsal.Conflicts) > 0:
		s.judgeConflicts(&j, start)
	case j.Rehearsal.Refusal != nil:
		j.Verdict = Fails
		j.Fields = s.unexpectedFields(unexpected, LeavesField)
		j.Reason = "The apply is refused: " + s.Explain(j.Rehearsal.Refusal)
		if s.Terms.Recreates {
			j.Verdict = Unknown
			j.Fields = s.unexpectedFields(unexpected, UnknownEffect)
			j.Reason = "The owner may delete the object and create it anew, because its update is refused: " +
				s.Explain(j.Rehearsal.Refusal)
		}
	default:
		if err := s.judgeChanges(ctx, &j, start, unexpected); err != nil {
			return s.unknown(unexpected, sentence(s.Describe(err)))
		}
	}
	slices.SortStableFunc(j.Fields, func(a, b FieldEffect) int {
		return cmp.Or(verdictOf[a.Effect].Compare(verdictOf[b.Effect]), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Manager, b.Manager))
	})
	return j
}

func (s *Subject) unknown(unexpected []foreign.Hold, reason string) Judgement {
	object := s.newObject()
	object.Verdict = Unknown
	object.Reason = reason
	object.Fields = s.unexpectedFields(unexpected, UnknownEffect)
	return Judgement{ObjectVerdict: object}
}

func (s *Subject) judgeConflicts(j *Judgement, start *unstructured.Unstructured) {
	before := s.Stage.Open(start.Object)
	after := s.Stage.Sent(j.Rehearsal.Object)
	for _, conflict := range j.Rehearsal.Conflicts {
		field := newField(conflict.At, s.Owner.Holds.Ledger.Find(conflict.Entry), Conflicts)
		field.Manager = conflict.Entry.Manager
		field.setValues(before.At(conflict.At), after.At(conflict.At))
		j.Fields = append(j.Fields, field)
	}
	j.Verdict = Fails
	j.Reason = "The apply would change fields that others hold, and does not force."
	switch {
	case j.Rehearsal.Refusal != nil:
		j.Reason += " With force it is refused: " + s.Explain(j.Rehearsal.Refusal)
	case s.Owner.MayForce:
		j.Verdict = Unknown
		j.Reason = "The apply fails on these conflicts, unless the owner forces them. --method, or owner.applies in the policy, settles it."
	}
}

func (s *Subject) judgeChanges(ctx context.Context, j *Judgement, start *unstructured.Unstructured, unexpected []foreign.Hold) error {
	changed, err := s.Effects(ctx, start, j.Rehearsal.Changes)
	if err != nil {
		return err
	}
	paths := shape.Paths(j.Rehearsal.Changes)
	untouched := slices.DeleteFunc(slices.Clone(unexpected), func(hold foreign.Hold) bool { return ownership.Overlaps(paths, hold.At) })
	j.Fields = append(s.unexpectedFields(s.notOwnersValues(untouched), LeavesField), changed...)
	for _, field := range j.Fields {
		j.Verdict = graver(j.Verdict, verdictOf[field.Effect])
	}
	j.RestartsPods = apply.RestartsPods(j.Rehearsal.Object, j.Rehearsal.Changes)
	if j.Verdict == Unknown {
		j.Reason = "The apply works. Only the owner's last manifest could show whether what it sets is new, " +
			"or puts back what someone changed, removed or moved."
	} else if s.hasLostLastManifest() {
		j.Verdict, j.Reason = graver(j.Verdict, Leaves), lostLastManifest
	}
	return nil
}

// notOwnersValues leaves out the fields that have the very value that the owner sends.
func (s *Subject) notOwnersValues(holds []foreign.Hold) []foreign.Hold {
	if s.Owner.Next == nil {
		return holds
	}
	live, sent := s.Stage.Open(s.Live.Object), s.Stage.Sent(s.Owner.Next)
	return slices.DeleteFunc(holds, func(hold foreign.Hold) bool { return shape.Equal(live.At(hold.At), sent.At(hold.At)) })
}
