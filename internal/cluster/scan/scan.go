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
	// IsSurvey is for a caller that only looks for managed objects, in any order. Several kinds are then listed at a time.
	IsSurvey bool
	// PoliciesOnly finds the policies in force, and reads no object.
	PoliciesOnly bool

	Output Output
	// Progress, if set, is told what is being read, and how many objects have been.
	Progress func(source string, objects int)
}

// Output takes a scan's findings. An error from Add ends the scan, and Finish is for the caller to call.
type Output interface {
	Add(*Result, Managed) error
	Finish(*Result) error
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

// Result is what is known about a scan as a whole.
type Result struct {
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

// scan is a Result under way.
type scan struct {
	Options
	result       Result
	namespaces   map[string]map[string]string
	seen         map[string]bool
	otherPresets []*policies.FieldPolicy
	// unbound is Options.Policies without the bindings.
	unbound *policies.Set
	// inForce has the names in result.Policies.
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
		result: Result{
			ID:         strings.ToLower(rand.Text()[:12]),
			Cluster:    options.Cluster,
			PassedOver: map[string]int{},
			ScanTotals: record.ScanTotals{Scope: options.scope(source)},
		},
	}
	s.listed = time.Now().UTC()
	s.result.Began = s.listed
	for _, name := range policies.Presets() {
		isInForce := slices.ContainsFunc(slices.Collect(options.Policies.All()), func(policy *policies.FieldPolicy) bool {
			return policy.Name == name || policy.Base() == name
		})
		if preset, err := policies.Load(name); err == nil && !isInForce && name != "kubectl" { // They are compiled in, and tested.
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
	s.result.Objects++

	var verdict analysis.Status
	for _, bound := range s.Policies.For(nil, object) {
		if name := bound.Policy.Name; !s.inForce[name] {
			s.result.Policies, s.inForce[name] = append(s.result.Policies, name), true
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
			s.result.OtherComponents++
			return
		}
		if !inventory.Owner.Present && inventory.Status == analysis.Unexpected {
			s.result.Ownerless++
		}
		key := bound.Policy.Spec.Owner.Applies.LastManifestIn
		if inventory.Owner.Fails && !slices.Contains(s.result.FailsFor, key) {
			s.result.FailsFor = append(s.result.FailsFor, key)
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
		s.failure = cmp.Or(s.failure, s.Output.Add(&s.result, managed))
	}
	s.count(verdict)
	if verdict == "" {
		s.notePassedOver(object)
	}
}

func (s *scan) notePassedOver(object *ownership.Object) {
	if slices.ContainsFunc(s.unbound.For(nil, object), func(b policies.Bound) bool { return b.Policy.Spec.Manages(object) }) {
		s.result.BoundElsewhere++
		return
	}
	for _, preset := range s.otherPresets {
		if preset.Spec.Manages(object) {
			s.result.PassedOver[preset.Name]++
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
		s.result.Clean++
	case analysis.Unexpected:
		s.result.Unexpected++
	case analysis.Untracked:
		s.result.Untracked++
	default:
		return
	}
	s.result.Managed++
}

func (s *scan) unreadable(source string, err error) {
	if apierrors.IsForbidden(err) && !errors.Is(err, errPolicies) {
		s.result.forbidden = append(s.result.forbidden, source)
	}
	s.result.Unreadable = append(s.result.Unreadable, record.Unreadable{Resource: source, Error: err.Error()})
}

func (s *scan) finish() (*Result, error) {
	if s.failure != nil {
		return nil, s.failure
	}
	s.result.InForce, s.result.OptedIn = s.Policies, s.optedIn
	return &s.result, nil
}
