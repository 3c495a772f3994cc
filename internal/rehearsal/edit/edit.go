// Package edit describes a change of one object by the fields that it touches, so that it can be made, finished or reversed
// later, whatever has happened to the object's other fields in between. It does no I/O.
//
// An edit that takes a variable away from kubectl has one value and two lists of holders:
//
//	values  .env[name="DEBUG"]  was sha256:9f2c…  is none
//	before  kubectl-set holds .env[name="DEBUG"]
//	after   nobody does
//
// Its reverse has the same parts the other way round, and takes the variable's value from a saved copy.
package edit

import (
	"cmp"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
)

// Edit has digests of the values that it relies on, and no value but those that it writes.
type Edit struct {
	UID    types.UID `json:"uid"`
	Values []Value   `json:"values"`
	// Writes is the part of an object that has the new values. A value that is written and that it lacks is removed.
	Writes json.RawMessage `json:"writes"`
	// Before and After are the entries of managedFields, cut down to the fields that are touched.
	Before []metav1.ManagedFieldsEntry `json:"before"`
	After  []metav1.ManagedFieldsEntry `json:"after"`
	// Witnesses are entries, without their fields, whose managers must not have written since.
	Witnesses []metav1.ManagedFieldsEntry `json:"witnesses,omitempty"`

	// isUndo lets holders go missing, as an owner that applies again lets go of a default that it was handed.
	isUndo bool
}

// Value is one field. Was and Is are its digests before and after. An empty one stands for any value.
type Value struct {
	At   Path   `json:"at"`
	Role Role   `json:"role"`
	Was  string `json:"was"`
	Is   string `json:"is"`
}

// Role is what an edit does with a value.
type Role string

// The roles.
const (
	// Kept means that only its holders change.
	Kept    Role = "kept"
	Written Role = "written"
	// Follows means that the API server changes it along with the others, as it drops a node port with a Service's type.
	Follows Role = "follows"
	// Optional is the reverse of Follows: it is written if it has not changed since, and is passed over if it has.
	Optional Role = "optional"
)

// Versions are one object as it is, as a patch makes it, and as the API server stores that in the end.
type Versions struct {
	Live, Patched, Stored *unstructured.Unstructured
}

// New describes a patch that has been tried.
func New(kind *apply.Kind, versions Versions) (*Edit, error) {
	kind = kind.ForStored()
	live, patched, stored := kind.Sent(versions.Live), kind.Sent(versions.Patched), kind.Sent(versions.Stored)
	written := shape.Paths(shape.Diff(live, patched))
	// The API server changes the following values by itself, and the displaced ones among them were there before.
	following, displaced := fieldpath.NewSet(), fieldpath.NewSet()
	shape.Paths(shape.Diff(live, stored)).Iterate(func(path fieldpath.Path) {
		if ownership.Overlaps(written, path) {
			return
		}
		following.Insert(path.Copy())
		if live.Has(path) {
			displaced.Insert(path.Copy())
		}
	})
	before, after, err := touchedHolders(versions, written, displaced)
	if err != nil {
		return nil, err
	}
	e := &Edit{UID: versions.Live.GetUID(), Writes: extract(patched, live, written), Before: before.entries(), After: after.entries()}
	add := func(role Role) func(fieldpath.Path) {
		return func(path fieldpath.Path) {
			e.Values = append(e.Values, Value{At: Path(path.Copy()), Role: role, Was: digest(live, path), Is: digest(stored, path)})
		}
	}
	written.Iterate(add(Written))
	kept := reassignedValues(live, before, after, written)
	kept.Iterate(add(Kept))
	following.Iterate(add(Follows))
	return e, nil
}

// reassignedValues are those whose holders change. A map or a list around them stays open to others.
func reassignedValues(live *shape.Node, before, after holders, written *fieldpath.Set) *fieldpath.Set {
	values := fieldpath.NewSet()
	before.differences(after).Iterate(func(held fieldpath.Path) {
		path := whereStored(live, held)
		isWholeItem := path[len(path)-1].FieldName == nil && !before.keepAny(after, held)
		isValue := isWholeItem || !slices.ContainsFunc(live.At(path), (*shape.Node).IsOpen)
		if isValue && !ownership.Overlaps(written, path) && !ownership.Overlaps(values, path) {
			values.Insert(path)
		}
	})
	return values
}

// whereStored leads from a hold on a Secret's stringData to the value in its data.
func whereStored(live *shape.Node, held fieldpath.Path) fieldpath.Path {
	if !live.Has(held[:1]) && *held[0].FieldName == "stringData" {
		return slices.Concat(fieldpath.MakePathOrDie("data"), held[1:])
	}
	return held.Copy()
}

func extract(model, beside *shape.Node, paths *fieldpath.Set) json.RawMessage {
	return (&shape.Node{Value: model.Extract(paths, beside)}).JSON()
}

// Witness adds an entry whose manager must not write again before the edit is made. That cannot be asked of one that writes status.
func (e *Edit) Witness(entry *ownership.LedgerEntry) {
	if !entry.Holds(fieldpath.MakePathOrDie("status")) {
		e.witness(entry.ManagedFieldsEntry)
	}
}

func (e *Edit) witness(entry metav1.ManagedFieldsEntry) {
	entry.FieldsType, entry.FieldsV1 = "", nil
	if !slices.Contains(e.Witnesses, entry) {
		e.Witnesses = append(e.Witnesses, entry)
	}
}

// ForgetSecrets takes out the digests of free text and of what may be a Secret's values, from which a weak password could be guessed.
// Their holders stand witness instead.
func (e *Edit) ForgetSecrets(kind *apply.Kind, object *unstructured.Unstructured, ledger *ownership.Ledger) {
	live := kind.ForStored().Sent(object)
	for i := range e.Values {
		value := &e.Values[i]
		nodes := live.At(value.At.Steps())
		isSecret := slices.ContainsFunc(nodes, (*shape.Node).MayBeSecret)
		if !isSecret && !slices.ContainsFunc(nodes, (*shape.Node).HasFreeText) {
			continue
		}
		isInWrites := value.Role == Written && !isSecret
		if value.Is == value.Was || (!isAbsent(value.Is) && !isInWrites) {
			value.Is = ""
		}
		value.Was = ""
		for _, holder := range ledger.Holders(value.At.Steps()) {
			e.witness(holder.ManagedFieldsEntry)
		}
	}
}

// Reversed returns the edit that takes this one back, given the object as it was just before.
func (e *Edit) Reversed(kind *apply.Kind, saved *unstructured.Unstructured) *Edit {
	reversed := &Edit{UID: e.UID, Before: e.After, After: e.Before, isUndo: true}
	content, written := kind.ForStored().Sent(saved), fieldpath.NewSet()
	for _, value := range e.Values {
		was := digest(content, value.At.Steps())
		value.Was, value.Is = cmp.Or(value.Is, was), was
		if value.Role == Follows {
			value.Role = Optional
		}
		if value.Role != Kept {
			written.Insert(value.At.Steps())
		}
		reversed.Values = append(reversed.Values, value)
	}
	reversed.Writes = extract(content, content, written)
	return reversed
}
