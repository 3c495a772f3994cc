// Package scan takes the inventory of managed objects, from a cluster or from saved files.
package scan

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/internal/audit"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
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

	// Emit receives each inventory record. An error ends the scan.
	Emit func(*audit.Record) error
	// Progress is told what is being read, and how many objects have been.
	Progress func(source string, objects int)
}

// OptIn is the chart's choice of objects.
type OptIn struct {
	Namespaces, Objects labels.Selector
	Excluded            []string
}

// scan is one run.
type scan struct {
	Options
	id         string
	namespaces map[string]map[string]string
	seen       map[string]bool
	totals     audit.ScanTotals
	// failure is an error from Emit.
	failure error
}

func newScan(options Options, source string) *scan {
	return &scan{
		Options: options, id: strings.ToLower(rand.Text()[:12]),
		namespaces: map[string]map[string]string{}, seen: map[string]bool{},
		totals: audit.ScanTotals{Scope: options.scope(source)},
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

// add counts an object once, though a kind may be served under several versions or groups.
func (s *scan) add(object *ownership.Object) {
	identity := cmp.Or(object.UID, object.GroupKind()+"/"+object.Namespace+"/"+object.Name)
	if s.seen[identity] || !s.optedIn(object) || isComputed(object) {
		return
	}
	s.seen[identity] = true
	s.totals.Objects++

	var verdict audit.Status
	for _, bound := range s.Policies.For(nil, object) {
		if !slices.Contains(s.totals.Policies, bound.Policy.Name) {
			s.totals.Policies = append(s.totals.Policies, bound.Policy.Name)
		}
		if !bound.Policy.Spec.Manages(object) || s.failure != nil {
			continue
		}
		record, err := audit.Inspect(object, bound.Policy)
		if err != nil {
			s.unreadable(audit.ObjectName(object.Kind, object.Namespace, object.Name), err)
			return
		}
		if verdict == "" || record.Status != audit.Clean {
			verdict = record.Status
		}
		s.failure = s.Emit(s.stamp(record))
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

func (s *scan) count(verdict audit.Status) {
	switch verdict {
	case audit.Clean:
		s.totals.Clean++
	case audit.Unexpected:
		s.totals.Unexpected++
	case audit.Untracked:
		s.totals.Untracked++
	default:
		return
	}
	s.totals.Managed++
}

func (s *scan) unreadable(source string, err error) {
	s.totals.Unreadable = append(s.totals.Unreadable, audit.Unreadable{Resource: source, Error: err.Error()})
}

func (s *scan) stamp(record audit.Record) *audit.Record {
	record.Time, record.Cluster, record.ScanID = time.Now(), s.Cluster, s.id
	return &record
}

func (s *scan) summary() (*audit.Record, error) {
	return s.stamp(audit.Summarize(s.totals)), s.failure
}
