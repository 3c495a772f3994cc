package policies

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// baseAnnotation keeps the name of the preset that a resolved policy extended.
const baseAnnotation = "fieldwatch.dev/extends"

// Resolved returns the policy with the preset that it extends written out, or the
// policy itself if it extends none that exists. Read, Load and a Set do this for you.
func (p *FieldPolicy) Resolved() *FieldPolicy {
	if p.Spec.Extends == "" {
		return p
	}
	base, err := loadPreset(p.Spec.Extends)
	if err != nil {
		return p
	}
	resolved := p.clone()
	metav1.SetMetaDataAnnotation(&resolved.ObjectMeta, baseAnnotation, p.Spec.Extends)
	base.Spec.add(&resolved.Spec)
	resolved.Spec = base.Spec
	return resolved
}

// Base returns the name of the preset that the policy extends, or else its own.
func (p *FieldPolicy) Base() string {
	return cmp.Or(p.Spec.Extends, p.Annotations[baseAnnotation], p.Name)
}

// add joins the lists, and turns on what either turns on. TestExtendingLosesNoKey checks that it covers every key.
func (s *FieldPolicySpec) add(more *FieldPolicySpec) {
	s.Managed.add(more.Managed.Markers)
	s.Managed.HeldByOwner = s.Managed.HeldByOwner || more.Managed.HeldByOwner
	s.Managed.HeldByOwnerOn = append(s.Managed.HeldByOwnerOn, more.Managed.HeldByOwnerOn...)
	s.Managed.ExceptHeldBy = append(s.Managed.ExceptHeldBy, more.Managed.ExceptHeldBy...)
	s.Managed.Except.add(more.Managed.Except)

	s.Owner.Managers = append(s.Owner.Managers, more.Owner.Managers...)
	s.Owner.ManagersOn = append(s.Owner.ManagersOn, more.Owner.ManagersOn...)
	s.Owner.HoldsMarker.add(more.Owner.HoldsMarker)
	s.Owner.Users = append(s.Owner.Users, more.Owner.Users...)
	s.Owner.Reverts.add(more.Owner.Reverts)
	s.Owner.Applies.add(more.Owner.Applies)

	s.Allow = append(s.Allow, more.Allow...)

	// The first key that an object has wins, so the policy's own come first.
	s.Component.Annotations = slices.Concat(more.Component.Annotations, s.Component.Annotations)
	s.Component.Labels = slices.Concat(more.Component.Labels, s.Component.Labels)
	s.Component.CutAt = cmp.Or(more.Component.CutAt, s.Component.CutAt)

	s.Pause.add(more.Pause.Markers)
	s.Pause.Kinds = append(s.Pause.Kinds, more.Pause.Kinds...)
	s.Pause.OnlyWith.add(more.Pause.OnlyWith)
	s.Pause.SuspendKinds = append(s.Pause.SuspendKinds, more.Pause.SuspendKinds...)

	s.LogValues = s.LogValues || more.LogValues
	s.LogValuesOf = append(s.LogValuesOf, more.LogValuesOf...)
}

func (m *Markers) add(more Markers) {
	m.Labels, m.Annotations = append(m.Labels, more.Labels...), append(m.Annotations, more.Annotations...)
	m.IgnoreCase = m.IgnoreCase || more.IgnoreCase
}

func (r *Reverts) add(more Reverts) {
	r.AdditionsOf = append(r.AdditionsOf, more.AdditionsOf...)
	r.WholeObjects = r.WholeObjects || more.WholeObjects
	r.NoAdditionsOn.add(more.NoAdditionsOn)
	r.NothingOn.add(more.NothingOn)
}

func (a *Applies) add(more Applies) {
	a.Method = cmp.Or(more.Method, a.Method)
	a.Forces = a.Forces || more.Forces
	a.Adds.add(more.Adds)
	a.LastManifestIn = cmp.Or(more.LastManifestIn, a.LastManifestIn)
}
