package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/internal/apply"
	"github.com/fieldwatch/fieldwatch/internal/desired"
	"github.com/fieldwatch/fieldwatch/internal/governor"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

var (
	errUnmanaged       = errors.New("no policy in force manages it; check --policy")
	errSeveralPolicies = errors.New("several policies manage it, and one's owner may be foreign to another; " +
		"give one --policy, with --ignore-bindings")
	errNotAdoptable = errors.New("it exists and lacks the release's label or annotations, " +
		"so Helm refuses to adopt it without --take-ownership")
	errMayBeFromCRDs = errors.New("it is not part of the release. " +
		"If it is from the chart's crds folder, Helm leaves it alone; leave out --include-crds")
	// errNoSubject is for an object that the flags leave out.
	errNoSubject = errors.New("not asked for")
)

// read returns nil for an object that the flags leave out, or that has gone and is not missed.
func (s *surveyor) read(ctx context.Context, c *candidate) *Subject {
	subject := &Subject{
		Key: c.Key, APIVersion: c.apiVersion, Of: c.of, IsDropped: c.isDropped, NamespaceIsGuess: c.namespaceIsGuess,
		IsOutside: s.Scan.Namespace != "" && c.Namespace != s.Scan.Namespace,
		Evidence:  desired.Evidence{Given: c.given, Method: s.Method, Helm: c.helm},
		resource:  s.Preferred(c.GroupKind).Name,
		Reread:    func(ctx context.Context) *Subject { return s.read(ctx, c) },
	}
	subject.Problem = s.fill(ctx, subject)
	if errors.Is(subject.Problem, errNoSubject) {
		return nil
	}
	return subject
}

func (s *surveyor) fill(ctx context.Context, subject *Subject) (err error) {
	var releaseErr error
	subject.Release, releaseErr = s.releases.Open(ctx, subject.Helm)
	manifest := cmp.Or(subject.Given, subject.Release.Manifest(subject.Key))
	if manifest != nil {
		subject.APIVersion = manifest.GetAPIVersion()
	}
	getErr := s.get(ctx, subject)
	if getErr == nil && subject.Live == nil && (manifest == nil || subject.IsDropped) {
		return errNoSubject
	}
	if err := cmp.Or(s.findPolicy(subject, manifest), getErr, releaseErr); err != nil {
		return err
	}
	if subject.Release != nil && subject.Release.Pending != "" && manifest != nil {
		return Doomed{error: fmt.Errorf("the release is %s, and Helm refuses to upgrade it until that ends or is rolled back",
			subject.Release.Pending)}
	}
	if subject.Live == nil {
		return nil
	}
	if err := checkAdoption(subject); err != nil {
		return err
	}
	subject.Terms = s.governors.TermsOf(ctx, governor.Governed{Live: subject.Live, Manifest: manifest, Spec: &subject.Policy.Spec})
	subject.Of.Component = cmp.Or(subject.Of.Component, subject.Terms.Component)
	subject.Owner, err = subject.Weigh()
	if err != nil {
		return err
	}
	if manifest == nil {
		s.moveToOwnersVersion(ctx, subject)
	}
	subject.Stage.Live, subject.HasStatusSubresource = subject.Live, s.HasStatus(subject.Live.GroupVersionKind())
	subject.Stage.Kind, err = s.schemas.Kind(subject.Live.GroupVersionKind())
	if err != nil {
		return err
	}
	subject.FindKept(subject.Owner, subject.Stage.Kind)
	return checkLastManifest(subject)
}

// checkLastManifest finds an object on which the owner gives up before it has sent anything.
func checkLastManifest(subject *Subject) error {
	owner := &subject.Policy.Spec.Owner
	if _, isFatal := owner.HasLostLastManifest(subject.Owner.Holds.Object); !isFatal || subject.IsDropped || subject.IsLeftAlone() {
		return nil
	}
	key := owner.Applies.LastManifestIn
	return Doomed{error: errors.New("it has lost " + key + ", without which the owner cannot update it. " + record.Recovery(key))}
}

// get leaves Live nil for an object that does not exist.
func (s *surveyor) get(ctx context.Context, subject *Subject) error {
	client := s.client(subject.Key, subject.APIVersion)
	if client == nil {
		err := errors.New("the cluster does not serve this kind in " + subject.APIVersion)
		if subject.Release != nil && len(s.Unanswered) == 0 {
			return Doomed{error: err}
		}
		return err
	}
	subject.Stage.Server = apply.DryRunClient{Objects: client, Name: subject.Name}
	live, err := client.Get(ctx, subject.Name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("it could not be read: %w", err)
	}
	subject.Live = live
	return nil
}

// moveToOwnersVersion reads the object again in the version of the owner's entry, in which that entry's paths lead to the values.
func (s *surveyor) moveToOwnersVersion(ctx context.Context, subject *Subject) {
	entry := subject.Owner.Entry
	if entry == nil || entry.APIVersion == subject.APIVersion {
		return
	}
	moved := *subject
	moved.APIVersion = entry.APIVersion
	if s.get(ctx, &moved) != nil || moved.Live == nil {
		return
	}
	if owner, err := moved.Weigh(); err == nil {
		moved.Owner = owner
		*subject = moved
	}
}

// findPolicy asks about the live object, and then about what Helm would make of its manifest.
func (s *surveyor) findPolicy(subject *Subject, manifest *unstructured.Unstructured) error {
	marked := manifest
	if manifest != nil && subject.Helm.Name != "" {
		marked = subject.Helm.Mark(manifest)
	}
	versions := slices.DeleteFunc([]*unstructured.Unstructured{subject.Live, marked},
		func(object *unstructured.Unstructured) bool { return object == nil })
	for i, version := range versions {
		object, err := ownership.FromObject(version)
		if err != nil {
			return err
		}
		if i == 0 && (!s.Scan.Selector.Matches(labels.Set(object.Labels)) || !s.run.OptedIn(object)) {
			return errNoSubject
		}
		isJudgedByManifest := version == marked && subject.Live != nil && subject.Helm.Name == ""
		if managing := s.policiesOf(object); len(managing) > 0 && !isJudgedByManifest {
			return s.setPolicy(subject, object, managing)
		}
	}
	switch {
	case subject.Given != nil && subject.Live != nil:
		return s.findCreator(subject)
	case subject.Given != nil, len(versions) == 0:
		return nil
	default:
		return errNoSubject
	}
}

// findCreator is for an object without any marker. An owner may put none on one that it only creates.
func (s *surveyor) findCreator(subject *Subject) error {
	live, err := ownership.FromObject(subject.Live)
	if err != nil {
		return err
	}
	for policy := range s.run.InForce.All() {
		owner := &policy.Spec.Owner
		if owner.Applies.CreatesOnly.AreOn(subject.Given.GetLabels(), subject.Given.GetAnnotations()) && live.HeldBy(owner.HasManager) {
			return s.setPolicy(subject, live, []*policies.FieldPolicy{policy})
		}
	}
	return errUnmanaged
}

func (s *surveyor) policiesOf(object *ownership.Object) (managing []*policies.FieldPolicy) {
	for _, bound := range s.run.InForce.For(nil, object) {
		if bound.Policy.Spec.Manages(object) {
			managing = append(managing, bound.Policy)
		}
	}
	return managing
}

func (s *surveyor) setPolicy(subject *Subject, object *ownership.Object, managing []*policies.FieldPolicy) error {
	subject.Policy = managing[0]
	subject.Of.Policy = subject.Policy.Name
	if subject.Live != nil && !subject.IsAppliedByHelm() {
		subject.Helm, subject.Release = desired.ReleaseName{}, nil
	}
	if component := subject.Policy.Spec.ComponentOf(object); subject.Helm.Name == "" || subject.Of.Component == "" {
		subject.Of.Component = cmp.Or(component, subject.Of.Component)
	}
	switch {
	case !s.Scan.AdmitsComponent(subject.Of.Component) && (subject.Given == nil || subject.Helm.Name == ""):
		return errNoSubject
	case len(managing) > 1:
		return errSeveralPolicies
	default:
		return nil
	}
}

// checkAdoption looks at an object that exists, and that is new in the release's manifest.
func checkAdoption(subject *Subject) error {
	release := subject.Release
	switch {
	case release == nil || subject.Given == nil || release.Has(subject.Key) || release.MayAdopt(subject.Live):
		return nil
	case subject.Kind == "CustomResourceDefinition":
		return errMayBeFromCRDs
	default:
		return Doomed{error: errNotAdoptable}
	}
}
