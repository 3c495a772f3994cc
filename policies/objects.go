package policies

import (
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
)

// Manages reports whether the policy judges the object, which may be nil.
func (s *FieldPolicySpec) Manages(object *ownership.Object) bool {
	if object == nil || s.Managed.Except.find(object.Labels, object.Annotations) != nil {
		return false
	}
	marked := s.Managed.find(object.Labels, object.Annotations) != nil
	if object.HeldBy(s.Owner.HasManager) {
		return marked ||
			s.Managed.HeldByOwner ||
			slices.ContainsFunc(s.Managed.HeldByOwnerOn, func(objects Objects) bool { return objects.include(object) })
	}
	// Controllers copy markers to the objects that they make.
	return marked && !object.Controlled && !object.HeldBy(func(manager string) bool { return pattern.Any(s.Managed.ExceptHeldBy, manager) })
}

// notOwners are the names under which a person, or the API server, comes to hold an owner's marker.
var notOwners = []string{"kubectl*", "before-first-apply", "ancient-changes"}

// On returns the spec as it applies to one object, where owner.managersOn and
// owner.holdsMarker may give the owner more managers. They are still held to owner.users.
func (s *FieldPolicySpec) On(object *ownership.Object) *FieldPolicySpec {
	more := s.Owner.managersOn(object.GroupKind())
	marker := s.Owner.HoldsMarker.find(object.Labels, object.Annotations)
	if marker != nil && !object.Controlled && !object.HeldBy(s.Owner.HasManager) {
		more = append(more, slices.DeleteFunc(object.Holders(marker...), func(name string) bool {
			return pattern.Any(notOwners, name) || strings.Contains(name, "*")
		})...)
	}
	if len(more) == 0 {
		return s
	}
	widened := *s
	widened.Owner.Managers = slices.Concat(s.Owner.Managers, more)
	return &widened
}

// MarkerRemoved reports whether an update took away one of the markers of a managed object.
func (s *FieldPolicySpec) MarkerRemoved(before, after *ownership.Object) bool {
	return s.Managed.removedBetween(before, after) ||
		slices.ContainsFunc(s.Managed.HeldByOwnerOn, func(objects Objects) bool {
			return objects.include(before) && objects.removedBetween(before, after)
		})
}
