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
	resolved := p.DeepCopy()
	metav1.SetMetaDataAnnotation(&resolved.ObjectMeta, baseAnnotation, p.Spec.Extends)
	base.Spec.add(&resolved.Spec)
	resolved.Spec = base.Spec
	return resolved
}

// Base returns the name of the preset that the policy extends, or else its own.
func (p *FieldPolicy) Base() string {
	if base := cmp.Or(p.Spec.Extends, p.Annotations[baseAnnotation], commonBase); base != commonBase {
		return base
	}
	return p.Name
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
	s.Owner.RunByPeople = s.Owner.RunByPeople || more.Owner.RunByPeople
	s.Owner.Reverts.add(more.Owner.Reverts)
	s.Owner.Applies.add(more.Owner.Applies)
	s.Owner.GovernedBy = append(s.Owner.GovernedBy, more.Owner.GovernedBy...)
	s.Owner.Transient = append(s.Owner.Transient, more.Owner.Transient...)
	s.Owner.FrontEnd.Users = append(s.Owner.FrontEnd.Users, more.Owner.FrontEnd.Users...)
	s.Owner.FrontEnd.Log = cmp.Or(more.Owner.FrontEnd.Log, s.Owner.FrontEnd.Log)

	s.Allow = append(s.Allow, more.Allow...)

	// The first key that an object has wins, so the policy's own come first.
	s.Component.Annotations = slices.Concat(more.Component.Annotations, s.Component.Annotations)
	s.Component.Labels = slices.Concat(more.Component.Labels, s.Component.Labels)
	s.Component.NamespaceIn = slices.Concat(more.Component.NamespaceIn, s.Component.NamespaceIn)
	s.Component.CutAt = cmp.Or(more.Component.CutAt, s.Component.CutAt)

	s.Pause.extend(more.Pause)

	s.JudgeStatus = s.JudgeStatus || more.JudgeStatus
	s.OptInLabels = append(s.OptInLabels, more.OptInLabels...)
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
	r.PerhapsNothingOn = append(r.PerhapsNothingOn, more.PerhapsNothingOn...)
}

func (a *Applies) add(more Applies) {
	a.Method = cmp.Or(more.Method, a.Method)
	a.Forces = a.Forces || more.Forces
	a.Adds.add(more.Adds)
	a.LastManifestIn = cmp.Or(more.LastManifestIn, a.LastManifestIn)
	a.NeedsLastManifest = a.NeedsLastManifest || more.NeedsLastManifest
	a.AddsToTemplates = a.AddsToTemplates || more.AddsToTemplates
	a.ReplacesAs = append(a.ReplacesAs, more.ReplacesAs...)
	a.ReplacesMetadata = a.ReplacesMetadata || more.ReplacesMetadata
	a.CreatesOnly.add(more.CreatesOnly)
	a.Keeps = append(a.Keeps, more.Keeps...)
}

func (p *Pause) extend(more Pause) {
	// A limit where the preset has none is for the policy's own markers, and must not turn the preset's off.
	narrows := (len(p.Kinds) == 0 && len(more.Kinds) > 0) || !more.OnlyWith.isZero()
	if narrows && p.OnlyWith.isZero() && !p.isZero() {
		p.Also = append(p.Also, Objects{Markers: *p.Markers.DeepCopy(), Kinds: slices.Clone(p.Kinds)})
	}
	p.add(more.Markers)
	p.Kinds = append(p.Kinds, more.Kinds...)
	p.OnlyWith.add(more.OnlyWith)
	p.SuspendKinds = append(p.SuspendKinds, more.SuspendKinds...)
	p.Switches = append(p.Switches, more.Switches...)
	p.Also = append(p.Also, more.Also...)
	p.AppliesDespite.add(more.AppliesDespite)
}
