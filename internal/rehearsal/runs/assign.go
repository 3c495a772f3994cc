package runs

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/kubectl"
	"github.com/fieldwatch/fieldwatch/policies"
)

// assign finds an object's policy, and under it the object's owner and component. Either version of the object may be nil.
// It returns no policy for an object that does not exist, and whose manifest has no marker.
func (f *Finder) assign(ctx context.Context, s *readResult, live, manifest *unstructured.Unstructured) (*policies.FieldPolicy, error) {
	c := s.candidate
	if live == nil && manifest == nil {
		manifest = named(c.Ref)
	}
	marked, err := ownership.FromObject(c.component.owner.Mark(c.component.Component, cmp.Or(live, manifest)))
	if err != nil {
		return nil, err
	}
	managing, err := f.policiesFor(c, live, manifest, marked)
	// An owner that goes by its record sends what it is given, whoever else has put markers on the object.
	componentsPolicy := f.policyOfComponent(c.component)
	isListedInRecord := f.options.Desired != nil && c.component.HasRecord() && componentsPolicy != nil
	var claimed ownedComponent
	if len(managing) > 0 {
		claimed = f.claimedComponent(ctx, &managing[0].Spec, marked)
	}
	isMarkedAsThatComponent := claimed == c.component
	isOfGovernor := c.component.IsGoverned() && componentsPolicy != nil
	if isOfGovernor && c.given != nil && len(managing) > 0 && f.options.Scan.Component == c.component.Name {
		s.takenFrom = f.otherGovernorOf(ctx, &managing[0].Spec, live, c.component)
	}
	switch {
	case err != nil:
		return nil, err
	case !s.takenFrom.IsZero(), isListedInRecord && !isMarkedAsThatComponent:
		return componentsPolicy, nil
	case isOfGovernor && c.isDropped && len(managing) == 0: // A governor may prune what it has never written.
		return componentsPolicy, nil
	case len(managing) > 0:
	case c.given == nil && (!c.isDropped || f.base.of(c.Ref).Manifest == nil):
		return nil, errNotAsked
	case f.options.Scan.Component == "" && (live != nil || componentsPolicy == nil):
		managing, err = policies.Load(kubectl.Preset)
		s.run = runKey{component: f.claimedComponent(ctx, &managing[0].Spec, marked), policy: kubectl.Preset}
		return managing[0], err
	case live != nil:
		s.run.policy = ""
		return nil, reason.Reason{Code: reason.Unmanaged}
	default:
		return nil, nil
	}

	claimed.Name = cmp.Or(claimed.Name, c.component.Name)
	s.run = runKey{component: claimed, policy: managing[0].Name}
	isPartOfGiven := c.given != nil && claimed.HasRecord()
	switch {
	case !isPartOfGiven && !f.options.Scan.AdmitsComponent(claimed.Name):
		return nil, errNotAsked
	case len(managing) > 1:
		return nil, reason.Reason{Code: reason.SeveralPolicies}
	default:
		return managing[0], nil
	}
}

// otherGovernorOf names the one whose markers a live object has, which may be nil, unless that is the component's own.
func (f *Finder) otherGovernorOf(
	ctx context.Context, spec *policies.FieldPolicySpec, live *unstructured.Unstructured, own ownedComponent,
) (other reason.Reason) {
	if live == nil {
		return other
	}
	if object, err := ownership.FromObject(live); err == nil {
		if claimed := f.claimedComponent(ctx, spec, object); claimed.IsGoverned() && claimed.Governor != own.Governor {
			return reason.Reason{Code: reason.TakesFromOther, About: claimed.Governor.String()}
		}
	}
	return other
}

// policyOfComponent is that of the objects that the scan found, or else the one that manages an object
// with nothing but the component's markers.
func (f *Finder) policyOfComponent(of ownedComponent) *policies.FieldPolicy {
	if policy := f.known.policyOf[of]; policy != nil || !of.IsListed() {
		return policy
	}
	sample := named(owner.Ref{Key: cluster.Key{GroupKind: schema.GroupKind{Kind: "ConfigMap"}, Namespace: of.Namespace}, APIVersion: "v1"})
	marked, err := ownership.FromObject(of.owner.Mark(of.Component, sample))
	if err != nil {
		return nil
	}
	return cmp.Or(f.policiesOf(marked)...)
}

// named returns an object that has nothing but its name.
func named(ref owner.Ref) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	object.SetNamespace(ref.Namespace)
	object.SetName(ref.Name)
	return object
}

// runKeyOf returns a component under its policy.
func (f *Finder) runKeyOf(of ownedComponent) runKey {
	if policy := f.policyOfComponent(of); policy != nil {
		return runKey{component: of, policy: policy.Name}
	}
	return runKey{component: of}
}

// policiesFor asks about the object as it is, and then about what its owner would make of it.
func (f *Finder) policiesFor(
	c *candidate, live, manifest *unstructured.Unstructured, asIs *ownership.Object,
) ([]*policies.FieldPolicy, error) {
	var err error
	if live != nil {
		if asIs, err = ownership.FromObject(live); err != nil {
			return nil, err
		}
	}
	if !f.options.Scan.Selector.Matches(labels.Set(asIs.Labels)) || !f.known.scan.OptedIn(asIs) {
		return nil, errNotAsked
	}
	managing := f.policiesOf(asIs)
	if len(managing) > 0 || live == nil || manifest == nil {
		return managing, nil
	}
	if created := f.creatorOf(asIs, manifest); len(created) > 0 || !c.component.IsListed() {
		return created, nil
	}
	sent, err := ownership.FromObject(c.component.owner.Mark(c.component.Component, manifest))
	if err != nil {
		return nil, err
	}
	return f.policiesOf(sent), nil
}

func (f *Finder) policiesOf(object *ownership.Object) (managing []*policies.FieldPolicy) {
	for _, bound := range f.known.scan.InForce.For(nil, object) {
		if bound.Policy.Spec.Manages(object) {
			managing = append(managing, bound.Policy)
		}
	}
	return managing
}

// creatorOf is for an object without any marker. An owner may put none on one that it only creates.
func (f *Finder) creatorOf(live *ownership.Object, manifest *unstructured.Unstructured) []*policies.FieldPolicy {
	for policy := range f.known.scan.InForce.All() {
		owner := &policy.Spec.Owner
		if owner.Applies.CreatesOnly.AreOn(manifest.GetLabels(), manifest.GetAnnotations()) && live.HeldBy(owner.HasManager) {
			return []*policies.FieldPolicy{policy}
		}
	}
	return nil
}
