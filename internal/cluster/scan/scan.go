// Package scan takes the inventory of managed objects, from a cluster or from saved files.
package scan

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Options says what to scan.
type Options struct {
	// Policies judge the objects that no binding matches.
	Policies *policies.Set
	// IgnoreBindings leaves out the policies and bindings of the cluster or the files.
	IgnoreBindings bool
	Cluster        string

	// Targets are KIND or KIND/NAME. None means every kind.
	Targets   []string
	Namespace string
	Selector  labels.Selector
	// Component, if set, keeps to the managed objects of one release, application or module. It may have wildcards.
	Component string
	// OptIn, if set, keeps to what the webhook is sent.
	OptIn *OptIn

	Output Output
	// Progress, if set, is told what is being read, and how many objects have been.
	Progress func(source string, objects int)
}

// Output takes a scan's findings. An error from Add ends the scan, and Finish is for the caller to call.
type Output interface {
	Add(*Run, Managed) error
	Finish(*Run) error
}

// Managed is an object under one policy that manages it.
type Managed struct {
	*analysis.Inventory
	// Resource is empty for an object from a file.
	Resource            schema.GroupVersionResource
	Labels, Annotations map[string]string
	// Listed is when the list that has the object began. Every page of a list shows the cluster as it was then.
	Listed time.Time
	// Source is the object as it was read.
	Source *ownership.Object
	// Attributions, if there is an audit log, has one for each of the Entries.
	Attributions []*record.Attribution
}

// Run is what is known about a scan as a whole.
type Run struct {
	ID, Cluster, ClusterID string
	// PassedOver counts, by preset, the objects that no policy in force manages and that preset would.
	PassedOver map[string]int
	// BoundElsewhere counts the objects that Options.Policies would manage, and that their bindings' policies do not.
	BoundElsewhere int
	// Ownerless counts the managed objects in which no entry of the owner's was found.
	Ownerless int
	// FailsFor are the annotations for want of which an owner's next apply fails.
	FailsFor []string
	// OtherComponents counts the managed objects that Options.Component left out.
	OtherComponents int
	// InForce is Options.Policies with the bindings, and OptedIn applies Options.OptIn. Both serve objects that are read later.
	InForce *policies.Set
	OptedIn func(*ownership.Object) bool
	// CallersNotes are shown after the notes on the scan itself.
	CallersNotes []string
	// ByAdmin is true for a scan of one namespace by a user who may read even its Secrets.
	// BindingsHidden is true if a user of one namespace may not read the cluster's policies.
	ByAdmin, BindingsHidden bool
	// forbidden are the sources that the user may not list.
	forbidden []string
	// Saved is true for a scan of files.
	Saved bool
	record.ScanTotals
}

// OptIn is the chart's choice of objects.
type OptIn struct {
	Namespaces, Objects labels.Selector
	Excluded            []string
}

// scan is a Run under way.
type scan struct {
	Options
	run          Run
	namespaces   map[string]map[string]string
	seen         map[string]bool
	otherPresets []*policies.FieldPolicy
	// unbound is Options.Policies without the bindings.
	unbound *policies.Set
	// inForce has the names in run.Policies.
	inForce map[string]bool
	// listed is when the latest list began.
	listed time.Time
	// failure is an error from the Output.
	failure error
}

func newScan(options Options, source string) *scan {
	if options.Progress == nil {
		options.Progress = func(string, int) {}
	}
	s := &scan{
		Options:    options,
		namespaces: map[string]map[string]string{},
		seen:       map[string]bool{},
		unbound:    options.Policies,
		inForce:    map[string]bool{},
		run: Run{
			ID:         strings.ToLower(rand.Text()[:12]),
			Cluster:    options.Cluster,
			PassedOver: map[string]int{},
			ScanTotals: record.ScanTotals{Scope: options.scope(source)},
		},
	}
	s.listed = time.Now().UTC()
	s.run.Began = s.listed
	for _, name := range policies.Presets() {
		isInForce := slices.ContainsFunc(slices.Collect(options.Policies.All()), func(policy *policies.FieldPolicy) bool {
			return policy.Name == name || policy.Base() == name
		})
		if preset, err := policies.Load(name); err == nil && !isInForce { // They are compiled in, and tested.
			s.otherPresets = append(s.otherPresets, preset...)
		}
	}
	return s
}

func (o *Options) scope(source string) string {
	parts := append([]string{source}, o.Targets...)
	if o.Namespace != "" {
		parts = append(parts, "-n "+o.Namespace)
	}
	if !o.Selector.Empty() {
		parts = append(parts, "-l "+o.Selector.String())
	}
	if o.Component != "" {
		parts = append(parts, "--component "+o.Component)
	}
	if o.OptIn != nil {
		parts = append(parts, fmt.Sprintf("opted in by %q or %q, less %v", o.OptIn.Namespaces, o.OptIn.Objects, o.OptIn.Excluded))
	}
	return strings.Join(parts, " ")
}

// AdmitsComponent reports whether a component is among those asked for.
func (o *Options) AdmitsComponent(name string) bool {
	return o.Component == "" || pattern.Matches(o.Component, name)
}

func (s *scan) bind(file policies.File) {
	if !s.IgnoreBindings {
		s.Policies = s.Policies.With(file, func(namespace string) map[string]string { return s.namespaces[namespace] })
	}
}

func (s *scan) addNamespace(namespace *ownership.Object) {
	// The object's own texts would keep all of its JSON in memory.
	kept := make(map[string]string, len(namespace.Labels))
	for key, value := range namespace.Labels {
		kept[strings.Clone(key)] = strings.Clone(value)
	}
	s.namespaces[strings.Clone(namespace.Name)] = kept
}

func identityOf(object *ownership.Object) string {
	return cmp.Or(object.UID, object.GroupKind()+"/"+object.Namespace+"/"+object.Name)
}

// add counts an identity once, though a kind may be served under several versions or groups.
func (s *scan) add(object *ownership.Object, resource schema.GroupVersionResource, identity string) {
	if s.failure != nil || s.seen[identity] || !s.optedIn(object) {
		return
	}
	s.seen[strings.Clone(identity)] = true
	s.run.Objects++

	var verdict analysis.Status
	for _, bound := range s.Policies.For(nil, object) {
		if name := bound.Policy.Name; !s.inForce[name] {
			s.run.Policies, s.inForce[name] = append(s.run.Policies, name), true
		}
		inventory, err := analysis.Inspect(object, bound.Policy)
		if err != nil {
			s.unreadable(record.ObjectName(object.Kind, object.Namespace, object.Name), err)
			return
		}
		if inventory == nil {
			continue
		}
		if !s.AdmitsComponent(inventory.Object.Component) {
			s.run.OtherComponents++
			return
		}
		if !inventory.Owner.Present && inventory.Status == analysis.Unexpected {
			s.run.Ownerless++
		}
		key := bound.Policy.Spec.Owner.Applies.LastManifestIn
		if inventory.Owner.Fails && !slices.Contains(s.run.FailsFor, key) {
			s.run.FailsFor = append(s.run.FailsFor, key)
		}
		if verdict == "" || inventory.Status != analysis.Clean {
			verdict = inventory.Status
		}
		managed := Managed{
			Inventory:   inventory,
			Resource:    resource,
			Labels:      object.Labels,
			Annotations: object.Annotations,
			Listed:      s.listed,
			Source:      object,
		}
		s.failure = cmp.Or(s.failure, s.Output.Add(&s.run, managed))
	}
	s.count(verdict)
	if verdict == "" {
		s.notePassedOver(object)
	}
}

func (s *scan) notePassedOver(object *ownership.Object) {
	if slices.ContainsFunc(s.unbound.For(nil, object), func(b policies.Bound) bool { return b.Policy.Spec.Manages(object) }) {
		s.run.BoundElsewhere++
		return
	}
	for _, preset := range s.otherPresets {
		if preset.Spec.Manages(object) {
			s.run.PassedOver[preset.Name]++
			return
		}
	}
}

func (s *scan) optedIn(object *ownership.Object) bool {
	if s.OptIn == nil {
		return true
	}
	namespace := object.Namespace
	if object.GroupKind() == "Namespace" {
		namespace = object.Name
	}
	byObject := s.OptIn.Objects.Matches(labels.Set(object.Labels))
	byNamespace := namespace != "" && s.OptIn.Namespaces.Matches(labels.Set(s.namespaces[namespace]))
	return (byObject || byNamespace) && !slices.Contains(s.OptIn.Excluded, namespace)
}

func (s *scan) count(verdict analysis.Status) {
	switch verdict {
	case analysis.Clean:
		s.run.Clean++
	case analysis.Unexpected:
		s.run.Unexpected++
	case analysis.Untracked:
		s.run.Untracked++
	default:
		return
	}
	s.run.Managed++
}

func (s *scan) unreadable(source string, err error) {
	if apierrors.IsForbidden(err) && !errors.Is(err, errPolicies) {
		s.run.forbidden = append(s.run.forbidden, source)
	}
	s.run.Unreadable = append(s.run.Unreadable, record.Unreadable{Resource: source, Error: err.Error()})
}

func (s *scan) finish() (*Run, error) {
	if s.failure != nil {
		return nil, s.failure
	}
	s.run.InForce, s.run.OptedIn = s.Policies, s.optedIn
	return &s.run, nil
}
