// Package scan takes the inventory of managed objects, from a cluster or from saved files.
package scan

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/record"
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
	// OptIn, if set, keeps to what the webhook is sent.
	OptIn *OptIn

	Output Output
	// Progress is told what is being read, and how many objects have been.
	Progress func(source string, objects int)
}

// Output takes a scan's findings. An error from Add ends the scan, and Finish is for the caller to call.
type Output interface {
	Add(*Run, *analysis.Inventory) error
	Finish(*Run) error
}

// Run is what is known about a scan as a whole.
type Run struct {
	ID, Cluster string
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
	run        Run
	namespaces map[string]map[string]string
	seen       map[string]bool
	// failure is an error from the Output.
	failure error
}

func newScan(options Options, source string) *scan {
	return &scan{
		Options: options, namespaces: map[string]map[string]string{}, seen: map[string]bool{},
		run: Run{ID: strings.ToLower(rand.Text()[:12]), Cluster: options.Cluster, ScanTotals: record.ScanTotals{Scope: options.scope(source)}},
	}
}

func (o *Options) scope(source string) string {
	parts := append([]string{source}, o.Targets...)
	if o.Namespace != "" {
		parts = append(parts, "-n "+o.Namespace)
	}
	if !o.Selector.Empty() {
		parts = append(parts, "-l "+o.Selector.String())
	}
	if o.OptIn != nil {
		parts = append(parts, fmt.Sprintf("opted in by %q or %q, less %v", o.OptIn.Namespaces, o.OptIn.Objects, o.OptIn.Excluded))
	}
	return strings.Join(parts, " ")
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
func (s *scan) add(object *ownership.Object, identity string) {
	if s.failure != nil || s.seen[identity] || !s.optedIn(object) || isComputed(object) {
		return
	}
	s.seen[strings.Clone(identity)] = true
	s.run.Objects++

	var verdict analysis.Status
	for _, bound := range s.Policies.For(nil, object) {
		if !slices.Contains(s.run.Policies, bound.Policy.Name) {
			s.run.Policies = append(s.run.Policies, bound.Policy.Name)
		}
		inventory, err := analysis.Inspect(object, bound.Policy)
		if err != nil {
			s.unreadable(record.ObjectName(object.Kind, object.Namespace, object.Name), err)
			return
		}
		if inventory == nil {
			continue
		}
		if verdict == "" || inventory.Status != analysis.Clean {
			verdict = inventory.Status
		}
		s.failure = cmp.Or(s.failure, s.Output.Add(&s.run, inventory))
	}
	s.count(verdict)
}

// isComputed recognises answers that are made up on request. Metrics carry
// their pod's labels, and would pass for untracked managed objects.
func isComputed(object *ownership.Object) bool {
	return strings.HasPrefix(object.APIVersion, "metrics.k8s.io/")
}

func (s *scan) optedIn(object *ownership.Object) bool {
	if s.OptIn == nil {
		return true
	}
	namespace := object.Namespace
	if object.GroupKind() == "Namespace" {
		namespace = object.Name
	}
	return !slices.Contains(s.OptIn.Excluded, namespace) &&
		(s.OptIn.Objects.Matches(labels.Set(object.Labels)) || namespace != "" && s.OptIn.Namespaces.Matches(labels.Set(s.namespaces[namespace])))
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
	s.run.Unreadable = append(s.run.Unreadable, record.Unreadable{Resource: source, Error: err.Error()})
}

func (s *scan) finish() (*Run, error) {
	if s.failure != nil {
		return nil, s.failure
	}
	return &s.run, nil
}
