package edit

import (
	"cmp"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
)

// Progress is how far an edit has come in an object.
type Progress struct {
	// HasBegun is true if the object has the edit's values already.
	HasBegun bool
	// Next is the write that is due, or nil if the edit is complete. It holds only for the object as it was given.
	// An edit of values takes two, because the API server gives a changed value to its writer.
	Next shape.Patch
}

// state is an object at the fields that an edit touches.
type state struct {
	*Edit
	object  *unstructured.Unstructured
	content *shape.Node
	// written are the values that the edit must write, and optional those that it writes along with them.
	written, optional   *fieldpath.Set
	live, before, after holders
}

// In returns a reason.Reason as the error if the object is neither as the edit expects it, nor as the edit leaves it.
func (e *Edit) In(kind *apply.Kind, object *unstructured.Unstructured) (Progress, error) {
	if object.GetUID() != e.UID {
		return Progress{}, reason.Reason{Code: reason.Replaced}
	}
	kind = kind.ForStored()
	s, err := e.stateOf(kind, object)
	if err != nil {
		return Progress{}, err
	}
	before := s.before
	if e.isUndo {
		before = before.each(func(one holder) *fieldpath.Set {
			return one.fields.Intersection(s.live.fieldsOf(one.ManagedFieldsEntry))
		})
	}
	notAsBefore := s.firstDifference(func(value Value) string { return value.Was }, before)
	notAsAfter := s.firstDifference(func(value Value) string { return value.Is }, s.after)
	switch {
	case notAsAfter == nil:
		return Progress{HasBegun: true, Next: s.write(nil)}, nil
	case notAsBefore != nil:
		return Progress{}, reason.Reason{Code: reason.ChangedSince, About: ownership.PathOf(s.changedField(notAsBefore)).String()}
	}
	if err := s.checkWitnesses(); err != nil {
		return Progress{}, err
	}
	values, err := s.valueOperations(kind)
	return Progress{Next: s.write(values)}, err
}

func (e *Edit) stateOf(kind *apply.Kind, object *unstructured.Unstructured) (*state, error) {
	s := &state{Edit: e, object: object, content: kind.Sent(object), written: fieldpath.NewSet(), optional: fieldpath.NewSet()}
	passedOver := fieldpath.NewSet()
	for _, value := range e.Values {
		switch {
		case value.Role == Written:
			s.written.Insert(value.At.Steps())
		case value.Role != Optional:
		case s.has(value.At, value.Was) || s.has(value.At, value.Is):
			s.optional.Insert(value.At.Steps())
		default:
			passedOver.Insert(value.At.Steps())
		}
	}
	var liveErr, beforeErr, afterErr error
	s.live, liveErr = holdersOf(object.GetManagedFields())
	s.before, beforeErr = holdersOf(e.Before)
	s.after, afterErr = holdersOf(e.After)
	withoutPassedOver := func(one holder) *fieldpath.Set { return one.fields.RecursiveDifference(passedOver) }
	s.before = s.before.each(withoutPassedOver)
	s.after = s.after.each(withoutPassedOver)
	return s, cmp.Or(liveErr, beforeErr, afterErr)
}

// firstDifference returns a field whose value or holders are not those of one end of the edit, or nil.
func (s *state) firstDifference(digestOf func(Value) string, expected holders) (found fieldpath.Path) {
	for _, value := range s.Values {
		if value.Role != Follows && value.Role != Optional && !s.has(value.At, digestOf(value)) {
			return value.At.Steps()
		}
	}
	// Between an edit's two writes, its own manager holds the values, and those who held them do not.
	own := s.live.fieldsOf(s.ownEntry())
	scope := s.scope().Union(inside(s.live.union(), s.written))
	changed := s.written.Union(s.optional)
	scope = scope.Difference(overlapping(own, changed)).RecursiveDifference(overlapping(changed, own.Leaves()))
	s.live.within(scope).differences(expected.within(scope)).Leaves().Iterate(func(path fieldpath.Path) {
		if found == nil {
			found = whereStored(s.content, path)
		}
	})
	return found
}

// changedField prefers a value that is at neither end of the edit, because that one is someone else's doing.
func (s *state) changedField(first fieldpath.Path) fieldpath.Path {
	for _, value := range s.Values {
		isAtNeitherEnd := !s.has(value.At, value.Was) && !s.has(value.At, value.Is)
		if isAtNeitherEnd && (value.Role == Written || value.Role == Kept) {
			return value.At.Steps()
		}
	}
	return first
}

func (s *state) has(path Path, wanted string) bool {
	found := digest(s.content, path.Steps())
	return found == wanted || (wanted == "" && !isAbsent(found))
}

func (s *state) scope() *fieldpath.Set {
	return s.before.union().Union(s.after.union())
}

func (s *state) ownEntry() metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{
		Manager: ownership.PlanManager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: s.object.GetAPIVersion(),
	}
}

func (s *state) checkWitnesses() error {
	for _, witness := range s.Witnesses {
		if i := s.live.index(witness); i >= 0 && !s.live[i].Time.Equal(witness.Time) {
			return reason.Reason{Code: reason.WrittenSince, About: witness.Manager}
		}
	}
	return nil
}

// HasWitnessWritten reports whether the owner, or another witness, has written to an object since the edit was described.
func (e *Edit) HasWitnessWritten(object *unstructured.Unstructured) bool {
	live, err := holdersOf(object.GetManagedFields())
	return err == nil && (&state{Edit: e, live: live}).checkWitnesses() != nil
}

func (s *state) valueOperations(kind *apply.Kind) (shape.Patch, error) {
	var writes shape.Tree
	if utiljson.Unmarshal(s.Writes, &writes) != nil {
		return nil, errors.New("the edit's values are malformed") // The decoder's error may quote one.
	}
	var paths []fieldpath.Path
	for _, value := range s.Values {
		if value.Role == Written || (value.Role == Optional && s.has(value.At, value.Was)) {
			paths = append(paths, value.At.Steps())
		}
	}
	live := kind.Open(s.object.Object)
	model := kind.Open(kind.Open(writes).Extract(fieldpath.NewSet(paths...), live).(shape.Tree))
	return shape.Towards(live, model, paths), nil
}

// write adds the holders to some operations on values. It returns nil if there is nothing to change.
func (s *state) write(values shape.Patch) shape.Patch {
	scope, touched := s.scope(), fieldpath.NewSet()
	for _, value := range s.Values {
		if value.Role != Kept {
			touched.Insert(value.At.Steps())
		}
	}
	final := s.live.each(func(one holder) *fieldpath.Set {
		if one.Manager == ownership.PlanManager {
			return one.fields.Difference(scope.Union(overlapping(one.fields, touched)))
		}
		return one.fields.Difference(scope)
	}).plus(s.after)
	if len(values) == 0 && s.live.differences(final).Empty() {
		return nil
	}
	entries := shape.NewOperation("add", "/metadata/managedFields", final.entries())
	return append(values, entries)
}
