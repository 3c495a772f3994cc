package policies

import (
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/pattern"
)

// find returns the map keys that lead to the first marker that the object has, or nil.
func (m *Markers) find(object *ownership.Object) []string {
	for _, marker := range m.Labels {
		if key, found := findMarker(marker, object.Labels); found {
			return []string{"metadata", "labels", key}
		}
	}
	for _, marker := range m.Annotations {
		if key, found := findMarker(marker, object.Annotations); found {
			return []string{"metadata", "annotations", key}
		}
	}
	return nil
}

// Manages reports whether the policy judges the object, which may be nil.
func (s *FieldPolicySpec) Manages(object *ownership.Object) bool {
	if object == nil || s.Managed.Except.find(object) != nil {
		return false
	}
	held := object.HeldBy(s.Owner.HasManager)
	// Controllers copy markers to the objects that they make.
	inherited := object.Controlled && !held
	return s.Managed.HeldByOwner && held || !inherited && s.Managed.find(object) != nil
}

// MarkerRemoved reports whether an update took away one of the markers of a managed object.
func (s *FieldPolicySpec) MarkerRemoved(before, after *ownership.Object) bool {
	return anyRemoved(s.Managed.Labels, before.Labels, after.Labels) ||
		anyRemoved(s.Managed.Annotations, before.Annotations, after.Annotations)
}

func anyRemoved(markers []string, before, after map[string]string) bool {
	return slices.ContainsFunc(markers, func(marker string) bool {
		_, had := findMarker(marker, before)
		_, has := findMarker(marker, after)
		return had && !has
	})
}

// PauseMarker returns the map keys that lead to the marker that pauses the
// object, or nil. The object may be nil.
func (s *FieldPolicySpec) PauseMarker(object *ownership.Object) []string {
	if object == nil {
		return nil
	}
	if marker := s.Pause.find(object); marker != nil && pattern.Admits(s.Pause.Kinds, object.GroupKind()) {
		return marker
	}
	return nil
}

// ComponentOf names the module or release that the object belongs to, if any.
func (s *FieldPolicySpec) ComponentOf(object *ownership.Object) string {
	name := firstValue(s.Component.Annotations, object.Annotations)
	if name == "" {
		name = firstValue(s.Component.Labels, object.Labels)
	}
	if s.Component.CutAt != "" {
		name, _, _ = strings.Cut(name, s.Component.CutAt)
	}
	return name
}

func firstValue(keys []string, values map[string]string) string {
	for _, key := range keys {
		if value := values[key]; value != "" {
			return value
		}
	}
	return ""
}
