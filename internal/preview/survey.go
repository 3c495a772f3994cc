package preview

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/desired"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/scan"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Options says which objects to look at.
type Options struct {
	// Scan picks the objects and their policies. Its Output is not used.
	Scan scan.Options
	// Desired are the owner's next manifests. If there are any, only their objects are looked at.
	Desired []desired.Manifest
	// DefaultNamespace is the last guess for manifests that name none.
	DefaultNamespace string
	// Method, if set, overrides all other evidence.
	Method policies.Method
	// Progress, if set, is told how many of the objects have been taken up.
	Progress func(done, total int)
}

// Survey is what is known about the subjects as a whole.
type Survey struct {
	// Scan is the one that found the objects.
	Scan *scan.Run
	// Examined counts the managed objects.
	// WithoutManifest counts those that have neither a manifest nor an unexpected field, and are no subjects.
	Examined, WithoutManifest int
	Gaps, Notes               []string
}

// candidate is an object that may turn out to be a subject.
type candidate struct {
	desired.Key
	apiVersion string
	// of is where the scan, a release or the other manifests place it. Its Policy may be empty.
	of    ComponentName
	helm  desired.ReleaseName
	given *unstructured.Unstructured
	// isDirty and hasLastManifest are from the scan.
	isDirty, hasLastManifest    bool
	isDropped, namespaceIsGuess bool
}

type candidates map[desired.Key]*candidate

// Add makes the candidates a scan's Output. The scan's own texts would keep all of each object's JSON in memory.
func (c candidates) Add(_ *scan.Run, m scan.Managed) error {
	if desired.IsHook(m.Annotations) {
		return nil
	}
	kind := schema.GroupKind{Group: m.Resource.Group, Kind: strings.Clone(m.Object.Kind)}
	key := desired.Key{GroupKind: kind, Namespace: strings.Clone(m.Object.Namespace), Name: strings.Clone(m.Object.Name)}
	found := &candidate{
		Key: key, apiVersion: m.Resource.GroupVersion().String(), helm: desired.ReleaseOf(m.Annotations),
		of:              ComponentName{Policy: m.Policy.Name, Component: strings.Clone(m.Object.Component), Namespace: key.Namespace},
		isDirty:         m.Status != analysis.Clean || m.Owner.LastManifestLost || c[key] != nil && c[key].isDirty,
		hasLastManifest: m.Annotations[desired.LastManifestKey(&m.Policy.Spec)] != "",
	}
	if found.helm.Name == found.of.Component && found.helm.Namespace != "" {
		found.of.Namespace = found.helm.Namespace
	}
	c[key] = found
	return nil
}

func (candidates) Finish(*scan.Run) error { return nil }

// surveyor finds the subjects.
type surveyor struct {
	*readers
	Options
	run *scan.Run
	// selects applies the KIND[/NAME] arguments.
	selects func(resource metav1.APIResource, name string) bool
	// known are the objects that the scan found, or that a release has.
	known candidates

	mutex  sync.Mutex
	result Survey
	// unreadReleases counts Helm's objects whose release could not be read.
	unreadReleases int
	// unreadGovernors counts, by its kind, the objects whose governor could not be read.
	unreadGovernors map[string]int
}

// workers overlap the requests for one object with the work on another.
const workers = 4

// EachSubject calls visit from several goroutines.
func EachSubject(ctx context.Context, client *cluster.Client, options Options, visit func(*Subject)) (*Survey, error) {
	s := &surveyor{readers: newReaders(client), Options: options, unreadGovernors: map[string]int{}}
	s.selects = scan.Selects(options.Scan.Targets, client.AllPreferred())
	chosen, err := s.choose(ctx)
	if err != nil {
		return nil, err
	}
	var group errgroup.Group
	group.SetLimit(workers)
	for i, c := range chosen {
		if options.Progress != nil {
			options.Progress(i, len(chosen))
		}
		group.Go(func() error {
			if subject := s.read(ctx, c); subject != nil && s.admit(subject) {
				visit(subject)
			}
			return nil
		})
	}
	_ = group.Wait() // Each subject has its own problem.
	s.addNotes()
	return &s.result, ctx.Err()
}

func (s *surveyor) choose(ctx context.Context) ([]*candidate, error) {
	options := s.Scan
	if len(s.Desired) > 0 && options.Component == "" && len(options.Targets) == 0 {
		options.Targets = s.desiredKinds()
	}
	var faults []string
	var err error
	s.known, s.run, faults, err = s.look(ctx, options)
	if err != nil {
		return nil, err
	}
	s.result.Scan = s.run
	if len(s.Desired) == 0 {
		s.result.Gaps = append(s.run.Gaps(), faults...)
		return slices.DeleteFunc(slices.Collect(maps.Values(s.known)), s.isPassedOver), nil
	}
	// Each manifest's object is asked for by name, and reports its own failure.
	s.result.Gaps = s.run.Failures()
	return s.chooseDesired(ctx)
}

// look scans, and adds the objects of Helm's releases, also those that are gone or have lost their markers.
func (s *surveyor) look(ctx context.Context, options scan.Options) (known candidates, run *scan.Run, gaps []string, err error) {
	known = candidates{}
	options.Output = known
	run, err = scan.Cluster(ctx, s.Client, options)
	if err != nil {
		return nil, nil, nil, err
	}
	releases, faults := s.openReleases(ctx, options.Namespace, options.AdmitsComponent)
	for _, fault := range faults {
		gaps = append(gaps, "Could not read "+fault.Error())
	}
	for _, release := range releases {
		for key := range release.Keys() {
			if known[key] == nil {
				known[key] = &candidate{Key: key, of: ComponentName{Component: release.Name, Namespace: release.Namespace}}
			}
			// Two releases can list one object. The one that it is marked with has it.
			if known[key].helm.Name == "" {
				known[key].helm = release.ReleaseName
			}
		}
	}
	return known, run, gaps, nil
}

// isPassedOver spares the request for an object of which there is nothing to say.
func (s *surveyor) isPassedOver(c *candidate) bool {
	if !s.isTarget(c.Key) {
		return true
	}
	if c.isDirty || c.hasLastManifest || c.helm.Name != "" {
		return false
	}
	s.result.Examined++
	s.result.WithoutManifest++
	return true
}

func (s *surveyor) isTarget(key desired.Key) bool {
	return s.selects(s.Preferred(key.GroupKind), key.Name)
}

// admit counts a subject, and reports whether there is anything to say about it.
func (s *surveyor) admit(subject *Subject) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if subject.Live != nil && !errors.Is(subject.Problem, errUnmanaged) {
		s.result.Examined++
	}
	owner := subject.Owner
	if owner == nil || subject.Problem != nil {
		return true
	}
	if owner.IsHelm && subject.Release == nil {
		s.unreadReleases++
	}
	isUntouched := len(owner.Holds.Unexpected) == 0 && owner.Holds.Object.Tracked() && !subject.hasLostLastManifest()
	if owner.Next == nil && isUntouched && !subject.IsLeftAlone() {
		s.result.WithoutManifest++
		return false
	}
	if kind := subject.Terms.Unread; kind != "" {
		s.unreadGovernors[kind]++
	}
	return true
}

func (s *surveyor) addNotes() {
	if s.unreadReleases > 0 {
		s.note("Helm's record of the release could not be read for %s, "+
			"so their entries in managedFields stand in for its method and its last manifest.",
			printable.Count(s.unreadReleases, "object"))
	}
	for _, kind := range slices.Sorted(maps.Keys(s.unreadGovernors)) {
		s.note("The %s of %s could not be read, as when it is in another cluster. "+
			"The owner's defaults are assumed, so a pause, another method or an ignored field does not show.",
			kind, printable.Count(s.unreadGovernors[kind], "object"))
	}
	if len(s.Desired) > 0 && s.result.Examined == 0 {
		s.note("None of the manifests' objects was found under a policy in force. Check -n, -l, --component and --policy.")
	}
}

func (s *surveyor) note(format string, args ...any) {
	s.result.Notes = append(s.result.Notes, fmt.Sprintf(format, args...))
}

func noteOnMissingManifests(objects int) string {
	return "No manifest was found for " + printable.Count(objects, "more managed object") +
		" without unexpected fields, so there is no verdict on them. " +
		"Give the owner's manifests with --desired, as in: kustomize build DIR | fieldwatch preview --desired -"
}
