package policies

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
)

// Pause lists the markers that stop an owner from reconciling.
type Pause struct {
	Markers `json:",inline"`
	// kinds limits the markers to the kinds on which they have that effect.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	Kinds []string `json:"kinds,omitempty"`
	// onlyWith limits the markers to objects that also have one of these.
	// +optional
	OnlyWith Markers `json:"onlyWith,omitzero"`
	// suspendKinds are the kinds that spec.suspend pauses.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	SuspendKinds []string `json:"suspendKinds,omitempty"`
	// switches are other fields that pause an object, as spec.suspend does.
	// +optional
	// +listType=atomic
	Switches []Switch `json:"switches,omitempty"`
	// also are further markers, each with kinds of its own.
	// +optional
	// +listType=atomic
	Also []Objects `json:"also,omitempty"`
	// appliesDespite are the markers that stop only a part of the owner's work. Its next apply goes ahead.
	// +optional
	AppliesDespite Markers `json:"appliesDespite,omitzero"`
}

// Switch is a true-or-false field that pauses objects of some kinds.
type Switch struct {
	// kinds are written as Kind.group, or as Kind in the core group.
	// +required
	// +kubebuilder:validation:MinItems=1
	Kinds []string `json:"kinds"`
	// field is a path below .spec through maps alone, such as .spec.paused.
	// +required
	// +kubebuilder:validation:Pattern=`^\.spec(\.[^.*\[]+)+$`
	Field string `json:"field"`
	// value is the one that pauses. A field that is absent pauses nothing.
	// +required
	Value bool `json:"value"`
}

// PauseSign is a marker or a field that pauses something.
//
// +kubebuilder:object:generate=false
type PauseSign struct {
	// Keys lead to it through the object's maps.
	Keys []string
	// StopsApplies is true if the owner no longer applies this very object.
	StopsApplies bool
	// StopsController is true if it stops the object's own controller. The owner goes on applying a suspended HelmRelease, for example.
	StopsController bool
}

// PauseMarker returns the map keys that lead to the first marker or field that pauses
// the object, or nil. The object may be nil.
func (s *FieldPolicySpec) PauseMarker(object *ownership.Object) []string {
	signs := s.PauseSigns(object)
	if len(signs) == 0 {
		return nil
	}
	return signs[0].Keys
}

// PauseSigns returns all that pauses the object, which may be nil.
func (s *FieldPolicySpec) PauseSigns(object *ownership.Object) (signs []PauseSign) {
	if object == nil {
		return nil
	}
	pause := &s.Pause
	if pause.OnlyWith.admit(object) {
		signs = s.markerSigns(&Objects{Markers: pause.Markers, Kinds: pause.Kinds}, object)
	}
	for i := range pause.Also {
		signs = append(signs, s.markerSigns(&pause.Also[i], object)...)
	}
	for _, keys := range pause.switchedOn(object) {
		signs = append(signs, PauseSign{Keys: keys, StopsController: true})
	}
	return signs
}

func (s *FieldPolicySpec) markerSigns(markers *Objects, object *ownership.Object) (signs []PauseSign) {
	found := markers.findAll(object)
	if len(found) == 0 || !markers.include(object) {
		return nil
	}
	isGovernors := len(markers.Kinds) > 0 && slices.Contains(s.Owner.GovernedBy, Governor(object.GroupKind()))
	partial := s.Pause.AppliesDespite.findAll(object)
	for _, keys := range found {
		isPartial := slices.ContainsFunc(partial, func(other []string) bool { return slices.Equal(keys, other) })
		signs = append(signs, PauseSign{Keys: keys, StopsApplies: !isGovernors && !isPartial, StopsController: isGovernors && !isPartial})
	}
	return signs
}

func (p *Pause) switchedOn(object *ownership.Object) (fields [][]string) {
	if len(p.SuspendKinds) > 0 && pattern.Any(p.SuspendKinds, object.GroupKind()) && object.JSONAt("spec", "suspend") == "true" {
		fields = append(fields, []string{"spec", "suspend"})
	}
	for _, s := range p.Switches {
		if !pattern.Any(s.Kinds, object.GroupKind()) {
			continue
		}
		keys := strings.Split(s.Field, ".")[1:]
		if object.JSONAt(keys...) == strconv.FormatBool(s.Value) {
			fields = append(fields, keys)
		}
	}
	return fields
}

// NeedsSpec reports whether the metadata of a kind, given as Kind.group, is too little to tell a pause.
func (p *Pause) NeedsSpec(kind string) bool {
	return pattern.Any(p.SuspendKinds, kind) || slices.ContainsFunc(p.Switches, func(s Switch) bool { return pattern.Any(s.Kinds, kind) })
}
