package analysis

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fieldwatch/fieldwatch/internal/foreign"
	"github.com/fieldwatch/fieldwatch/internal/kinds"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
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
	holds, err := holdsOf(object, policy)
	if holds == nil || err != nil {
		return nil, err
	}
	receiver := holds.Ledger.Find(metav1.ManagedFieldsEntry{Manager: options.To, Operation: metav1.ManagedFieldsOperationApply})
	if receiver == nil || !holds.IsOwners(receiver) {
		return nil, fmt.Errorf("%s %s has no Apply entry of the owner's under the name %q",
			holds.Object.Kind, holds.Object.Name, options.To)
	}

	result := &HandedOver{}
	moving := slices.DeleteFunc(holds.Unexpected, func(hold foreign.Hold) bool {
		return options.Only != nil && !options.Only(hold.Entry.Manager, Path(ownership.PathOf(hold.At)))
	})
	moving = result.leave(moving, func(hold foreign.Hold) string {
		revert := foreign.Revert{Hold: hold, OwnerSends: holds.SharedWithOwner(hold), Version: receiver.APIVersion}
		if obstacle := holds.Obstacle(revert); obstacle != "" {
			return obstacle
		}
		return holds.Protection(revert)
	})
	anyManager := func(string) bool { return true }
	// To leave one field can keep another.
	for before := -1; before != len(moving); {
		before = len(moving)
		staying := holds.StayingAfter(holds.HandOver(moving, receiver, anyManager))
		moving = result.leave(moving, func(hold foreign.Hold) string {
			if keeper := holds.Keeper(hold, staying); keeper != nil {
				return foreign.KeptBy(keeper)
			}
			return ""
		})
	}
	for _, hold := range moving {
		result.Moved = append(result.Moved, heldField(hold, ""))
	}
	result.ManagedFields = holds.Ledger.After(holds.HandOver(moving, receiver, anyManager)).ManagedFields()
	return result, nil
}

// leave notes the holds that have a reason to stay, and returns the others.
func (h *HandedOver) leave(holds []foreign.Hold, reasonFor func(foreign.Hold) string) (others []foreign.Hold) {
	for _, hold := range holds {
		if reason := reasonFor(hold); reason != "" {
			h.Left = append(h.Left, heldField(hold, reason))
		} else {
			others = append(others, hold)
		}
	}
	return others
}

func heldField(hold foreign.Hold, reason string) HeldField {
	return HeldField{Manager: hold.Entry.Manager, Path: Path(ownership.PathOf(hold.At)), Reason: reason}
}

// holdsOf returns nil if the policy does not manage the object.
func holdsOf(object runtime.Object, policy *policies.FieldPolicy) (*foreign.Holds, error) {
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
	return foreign.Find(parsed, spec.On(parsed), ledger)
}
