package preview

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/apply"
	"github.com/fieldwatch/fieldwatch/internal/desired"
	"github.com/fieldwatch/fieldwatch/internal/foreign"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/shape"
)

// Effects tells the changes that the new manifest accounts for from those that undo something.
func (s *Subject) Effects(ctx context.Context, start *unstructured.Unstructured, changes []shape.Change) (fields []FieldEffect, err error) {
	changes = s.withoutBookkeeping(changes)
	if len(changes) == 0 {
		return nil, nil
	}
	effectOf := s.effectByHolders
	if previous := s.Owner.Previous; previous != nil && apply.SameManifest(previous, s.Owner.Next) {
		effectOf = undoing
	} else if previous != nil {
		drift, err := s.drift(ctx, start)
		if err != nil {
			return nil, err
		}
		effectOf = s.effectByDrift(drift)
	}
	for _, change := range changes {
		fields = append(fields, fieldOf(change, s.holderOf(change), effectOf(change)))
	}
	return fields, nil
}

// withoutBookkeeping leaves out the transient fields, and the owner's own update of the annotation that has its last manifest.
func (s *Subject) withoutBookkeeping(changes []shape.Change) []shape.Change {
	holds := s.Owner.Holds
	lastManifest := fieldpath.MakePathOrDie("metadata", "annotations", desired.LastManifestKey(s.Owner.Holds.Spec))
	return slices.DeleteFunc(slices.Clone(changes), func(change shape.Change) bool {
		isOwnRecord := change.At.Equals(lastManifest) && !s.Owner.IsHelm && len(s.othersOn(change)) == 0
		return isOwnRecord || holds.Spec.Owner.IsTransient(holds.Object, ownership.PathOf(change.At))
	})
}

// drift returns where an object differs from the owner's last manifest.
func (s *Subject) drift(ctx context.Context, start *unstructured.Unstructured) (*fieldpath.Set, error) {
	unchanged := s.Owner.Insistent()
	unchanged.Next = s.Owner.Previous
	rehearsal, err := s.Stage.Rehearse(ctx, start, unchanged)
	if err != nil {
		return nil, err
	}
	drift := shape.Paths(rehearsal.Changes)
	for _, change := range rehearsal.Changes {
		if change.Reordered {
			drift.Insert(orderOf(change))
		}
	}
	return drift, nil
}

// orderOf gives the order of a list a path that no item has.
func orderOf(change shape.Change) fieldpath.Path {
	if !change.Reordered {
		return change.At
	}
	return slices.Concat(change.At, fieldpath.MakePathOrDie("(order)"))
}

func undoing(change shape.Change) Effect {
	switch {
	case len(change.Before) == 0:
		return Restores
	case len(change.After) == 0:
		return Removes
	default:
		return Resets
	}
}

func (s *Subject) effectByDrift(drift *fieldpath.Set) func(shape.Change) Effect {
	previous := s.Stage.Sent(s.Owner.Previous)
	return func(change shape.Change) Effect {
		isAddition := func(leaf fieldpath.Path) bool { return !previous.Has(leaf) }
		if ownership.Overlaps(drift, orderOf(change)) || slices.ContainsFunc(s.othersOn(change), isAddition) {
			return undoing(change)
		}
		return UpdatesField
	}
}

// effectByHolders does without the last manifest. Any edit takes a field from the owner, so what it holds is as it last sent it.
func (s *Subject) effectByHolders(change shape.Change) Effect {
	holders := s.Owner.Holds.Ledger.Holders(change.At)
	isViaStringData := slices.ContainsFunc(holders, func(entry *ownership.LedgerEntry) bool { return entry.HoldsAsStringData(change.At) })
	if isViaStringData && len(change.Before) > 0 && slices.ContainsFunc(holders, s.isOwnersOwn) {
		return s.effectViaStringData(change, holders)
	}
	isNeverEdited := s.Live.GetGeneration() == 1 && !isInMetadata(change.At)
	isScaledToZero := ownership.PathOf(change.At).String() == ".spec.replicas" &&
		len(holders) == 0 &&
		len(change.Before) == 1 &&
		change.Before[0].Value == int64(0)
	// Whoever adds a duplicate shares the item's key with the owner.
	dropsDuplicate := len(change.Before) > max(len(change.After), 1) &&
		len(holders) > 0 &&
		!change.Reordered &&
		!s.isOwnersOwn(s.holderOf(change))
	switch {
	case len(s.othersOn(change)) > 0 || isScaledToZero || dropsDuplicate:
		return undoing(change)
	case len(change.After) == 0, isNeverEdited, len(change.Before) > 0 && len(holders) > 0 && !change.Reordered:
		return UpdatesField
	default:
		return Sets
	}
}

// effectViaStringData is for a Secret's key that the owner holds. With stringData, a write takes the key from nobody,
// so only the entries' times and operations show whose value it has.
func (s *Subject) effectViaStringData(change shape.Change, holders []*ownership.LedgerEntry) Effect {
	effect := UpdatesField
	for _, holder := range holders {
		isOverwritten := slices.ContainsFunc(holders, func(entry *ownership.LedgerEntry) bool {
			return s.isOwnersOwn(entry) && entry.IsApply() && holder.Time.Before(entry.Time)
		})
		switch {
		case s.isOwnersOwn(holder) || isOverwritten:
		case holder.IsApply():
			effect = Sets // An applier holds the key even if it sent the owner's own value.
		default:
			return undoing(change)
		}
	}
	return effect
}

func isInMetadata(path fieldpath.Path) bool {
	return *path[0].FieldName == "metadata"
}

// othersOn returns what entries other than the owner's own hold of a change, and the owner does not.
func (s *Subject) othersOn(change shape.Change) (leaves []fieldpath.Path) {
	if change.Reordered {
		return nil
	}
	for _, entry := range s.Owner.Holds.Ledger.Holders(change.At) {
		if s.isOwnersOwn(entry) {
			continue
		}
		for _, leaf := range ownership.LeavesAt(entry.Fields, change.At) {
			if !s.Owner.Holds.SharedWithOwner(foreign.Hold{Entry: entry, At: leaf}) {
				leaves = append(leaves, leaf)
			}
		}
	}
	return leaves
}

// isOwnersOwn is false for an update that borrowed the name of a server-side owner.
func (s *Subject) isOwnersOwn(entry *ownership.LedgerEntry) bool {
	return s.Owner.Holds.IsOwners(entry) && !s.Owner.IsStray(entry)
}

// holderOf prefers a holder other than the owner.
func (s *Subject) holderOf(change shape.Change) *ownership.LedgerEntry {
	holders := s.Owner.Holds.Ledger.Holders(change.At)
	if len(holders) == 0 || len(change.Before) == 0 || change.Reordered {
		return nil
	}
	other := slices.IndexFunc(holders, func(entry *ownership.LedgerEntry) bool { return !s.isOwnersOwn(entry) })
	return holders[max(other, 0)]
}
