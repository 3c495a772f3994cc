package policies

import (
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
)

func (m *Markers) isZero() bool {
	return len(m.Labels)+len(m.Annotations) == 0
}

// find returns the map keys that lead to the first marker that an object has, or nil.
func (m *Markers) find(labels, annotations map[string]string) []string {
	for _, marker := range m.Labels {
		if key, found := m.match(marker, labels); found {
			return []string{"metadata", "labels", key}
		}
	}
	for _, marker := range m.Annotations {
		if key, found := m.match(marker, annotations); found {
			return []string{"metadata", "annotations", key}
		}
	}
	return nil
}

// findAll is find for every marker that an object has.
func (m *Markers) findAll(object *ownership.Object) (found [][]string) {
	for _, marker := range m.Labels {
		if key, isThere := m.match(marker, object.Labels); isThere {
			found = append(found, []string{"metadata", "labels", key})
		}
	}
	for _, marker := range m.Annotations {
		if key, isThere := m.match(marker, object.Annotations); isThere {
			found = append(found, []string{"metadata", "annotations", key})
		}
	}
	return found
}

// AreOn reports whether an object with these labels and annotations has one of the markers.
func (m *Markers) AreOn(labels, annotations map[string]string) bool {
	return m.find(labels, annotations) != nil
}

// match returns the key in values that a "key" or "key=value" marker matches.
func (m *Markers) match(marker string, values map[string]string) (key string, found bool) {
	keyPattern, valuePattern, valued := strings.Cut(marker, "=")
	fits := func(value string) bool {
		return !valued ||
			pattern.Matches(valuePattern, value) ||
			(m.IgnoreCase && pattern.Matches(strings.ToLower(valuePattern), strings.ToLower(value)))
	}
	if !strings.Contains(keyPattern, "*") {
		value, found := values[keyPattern]
		return keyPattern, found && fits(value)
	}
	for candidate, value := range values {
		if pattern.Matches(keyPattern, candidate) && fits(value) && (!found || candidate < key) {
			key, found = candidate, true
		}
	}
	return key, found
}

// removedBetween reports whether an update took away one of the markers.
func (m *Markers) removedBetween(before, after *ownership.Object) bool {
	anyRemoved := func(markers []string, before, after map[string]string) bool {
		return slices.ContainsFunc(markers, func(marker string) bool {
			_, had := m.match(marker, before)
			_, has := m.match(marker, after)
			return had && !has
		})
	}
	return anyRemoved(m.Labels, before.Labels, after.Labels) || anyRemoved(m.Annotations, before.Annotations, after.Annotations)
}

func (m *Markers) admit(object *ownership.Object) bool {
	return m.isZero() || m.find(object.Labels, object.Annotations) != nil
}

func (o *Objects) include(object *ownership.Object) bool {
	if !o.admit(object) || o.Except.AreOn(object.Labels, object.Annotations) {
		return false
	}
	kind := object.GroupKind()
	if !pattern.Admits(o.Kinds, kind) || pattern.Any(o.ExceptKinds, kind) {
		return false
	}
	return len(o.Managers) == 0 || object.HeldBy(func(manager string) bool { return pattern.Any(o.Managers, manager) })
}
