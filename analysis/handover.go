package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/policies"
)

// HandOverOptions says which fields go to whom.
type HandOverOptions struct {
	// To is the manager name under which the owner applies this object server-side.
	To string
	// Only, if set, picks the fields to hand over from those that Inspect lists.
	Only func(manager string, path Path) bool
}

// HandedOver is the result of a hand-over.
type HandedOver struct {
	// ManagedFields are to be stored in place of the object's own.
	ManagedFields []metav1.ManagedFieldsEntry
	// Moved are the fields that went to the owner. If there are none, there is nothing to store.
	Moved []HeldField
	// Left are the fields that stay with their managers, each with its reason.
	Left []HeldField
}

// HeldField is one manager's hold on one field.
type HeldField struct {
	Manager string
	Path    Path
	// Reason is a sentence for people. It is empty for a field that was moved.
	Reason string
}

// HandOver moves the fields that Inspect lists into the owner's Apply entry. That changes no value, and the
// owner's next apply then resets what it sends and removes the rest. The object itself is not changed.
//
// It leaves what a plan leaves or protects, such as status, finalizers, a caBundle or a replica count. It cannot
// know which removals the API server refuses, so make a dry run of the apply afterwards, and store the former
// managedFields again if that fails. It returns nil if the policy does not manage the object.
func HandOver(object runtime.Object, policy *policies.FieldPolicy, options HandOverOptions) (*HandedOver, error) {
	owned, err := ownershipOf(object, policy)
	if owned == nil || err != nil {
		return nil, err
	}
	entry := owned.Ledger.Find(metav1.ManagedFieldsEntry{Manager: options.To, Operation: metav1.ManagedFieldsOperationApply})
	if entry == nil || !owned.IsOwners(entry) {
		return nil, fmt.Errorf("%s %s has no Apply entry of the owner's under the name %q",
			owned.Object.Kind, owned.Object.Name, options.To)
	}
	receiver := habits.Receiver{Ownership: owned, Entry: entry, IsChosen: func(string) bool { return true }}
	keeping := habits.NewKeeping(owned.Object, &owned.Spec.Owner, habits.Perhaps)

	result := &HandedOver{}
	moving := slices.DeleteFunc(owned.Unexpected, func(hold habits.Hold) bool {
		return options.Only != nil && !options.Only(hold.Entry.Manager, Path(ownership.PathOf(hold.At)))
	})
	moving = result.leave(moving, func(i int) reason.Reason {
		revert := habits.Revert{Hold: moving[i], OwnerSends: owned.SharedWithOwner(moving[i]), Version: entry.APIVersion}
		revert.OwnerKeeps = slices.ContainsFunc(revert.Leaves(), func(leaf fieldpath.Path) bool {
			return keeping.Keeps(ownership.PathOf(leaf), true, habits.YesOrPerhaps(revert.OwnerSends)) != habits.No
		})
		return cmp.Or(owned.Obstacle(revert), owned.Protection(revert))
	})
	keptByOthers := receiver.KeptByOthers(moving, func(int) bool { return false })
	moving = result.leave(moving, func(i int) reason.Reason { return keptByOthers[i] })
	for _, hold := range moving {
		result.Moved = append(result.Moved, heldField(hold, reason.Reason{}))
	}
	result.ManagedFields = receiver.LedgerAfter(moving).ManagedFields()
	return result, nil
}

// leave notes the holds that have a reason to stay, and returns the others.
func (h *HandedOver) leave(holds []habits.Hold, reasonFor func(index int) reason.Reason) (others []habits.Hold) {
	for i, hold := range holds {
		if why := reasonFor(i); why.IsZero() {
			others = append(others, hold)
		} else {
			h.Left = append(h.Left, heldField(hold, why))
		}
	}
	return others
}

func heldField(hold habits.Hold, why reason.Reason) HeldField {
	return HeldField{Manager: hold.Entry.Manager, Path: Path(ownership.PathOf(hold.At)), Reason: habits.Sentences.For(why)}
}

// ownershipOf returns nil if the policy does not manage the object.
func ownershipOf(object runtime.Object, policy *policies.FieldPolicy) (*habits.Ownership, error) {
	parsed, err := kinds.Parse(object)
	spec := &policy.Resolved().Spec
	if err != nil || !spec.Manages(parsed) {
		return nil, err
	}
	metadata, err := meta.Accessor(object)
	if err != nil {
		return nil, err
	}
	ledger, err := ownership.OpenLedger(metadata.GetManagedFields(), parsed.IsSecret())
	if err != nil {
		return nil, err
	}
	return habits.NewOwnership(parsed, spec.On(parsed), ledger)
}
