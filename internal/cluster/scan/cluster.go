package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/policies"
	stored "github.com/fieldwatch/fieldwatch/policies/cluster"
)

var (
	errNoSuchObject = errors.New("not found")
	errPolicies     = errors.New("--ignore-bindings does without them")
	namespaces      = target{APIResource: metav1.APIResource{Version: "v1", Name: "namespaces", Kind: "Namespace"}}
)

type clusterScan struct {
	*scan
	client *cluster.Client
	// mutex guards the scan while several kinds are listed.
	mutex sync.Mutex
}

// Cluster scans a cluster, and returns its totals. What it cannot read is named there.
func Cluster(ctx context.Context, client *cluster.Client, options Options) (*Result, error) {
	s := clusterScan{scan: newScan(options, record.WholeCluster), client: client}
	targets := listable(client.AllPreferred())
	if err := s.checkNamespace(ctx); err != nil {
		return nil, err
	}
	s.identifyCluster(ctx)
	s.loadBindings(ctx, targets)
	if s.PoliciesOnly {
		return s.finish()
	}
	s.noteUnanswered()
	chosen, scanTarget := s.choose(targets, "in the cluster"), func(t target) error { return s.scanTarget(ctx, t) }
	var errs []error
	if s.IsSurvey {
		errs = cluster.Concurrently(chosen, scanTarget)
	} else {
		errs = cluster.AtMost(1, chosen, scanTarget)
	}
	for i, t := range chosen {
		if err := errs[i]; err != nil {
			s.unreadable(t.String(), err)
		} else if t.String() == "secrets" && s.Namespace != "" && len(s.Targets) == 0 {
			s.result.ByAdmin = true
		}
	}
	return s.finish()
}

// IsConfinedToNamespaces reports whether the user may not even list the cluster's ConfigMaps.
func IsConfinedToNamespaces(ctx context.Context, client *cluster.Client) bool {
	_, err := client.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).List(ctx, metav1.ListOptions{Limit: 1})
	return apierrors.IsForbidden(err)
}

// noteUnanswered counts an aggregated API that is down against a scan of every kind.
func (s *clusterScan) noteUnanswered() {
	byName := func(a, b schema.GroupVersion) int { return cmp.Compare(a.String(), b.String()) }
	for _, version := range slices.SortedFunc(maps.Keys(s.client.Unanswered), byName) {
		if len(s.Targets) == 0 && !isMetrics(version.Group) {
			s.unreadable(version.String(), s.client.Unanswered[version])
		}
	}
}

// checkNamespace keeps a misspelt namespace from scanning clean. A user who may not ask has to go without.
func (s *clusterScan) checkNamespace(ctx context.Context) error {
	if s.Namespace == "" {
		return nil
	}
	namespace, err := s.client.Get(ctx, cluster.Key{GroupKind: namespaces.kind().GroupKind(), Name: s.Namespace}, "v1")
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("the namespace %q does not exist", s.Namespace)
	}
	if err == nil {
		s.namespaces[s.Namespace] = namespace.GetLabels()
	}
	return nil
}

// maySuspend reports whether a policy needs the kind's spec, to tell if an object is paused.
func (s *clusterScan) maySuspend(t target) bool {
	for policy := range s.Policies.All() {
		if policy.Spec.Pause.NeedsSpec(t.kind().GroupKind().String()) {
			return true
		}
	}
	return false
}

// identifyCluster leaves the ID empty for a user who may not list namespaces.
func (s *clusterScan) identifyCluster(ctx context.Context) {
	_ = listing{target: target{
		APIResource: namespaces.APIResource,
		only:        metav1.NamespaceSystem,
	}}.each(ctx, s.client, func(namespace *ownership.Object) error {
		s.result.ClusterID = namespace.UID
		return nil
	})
}

// loadBindings makes the scan judge as the webhook does. If it cannot, the scan is incomplete, unless it is of one namespace.
func (s *clusterScan) loadBindings(ctx context.Context, targets []target) {
	var file policies.File
	if !s.IgnoreBindings && slices.ContainsFunc(targets, func(t target) bool { return t.answersTo("fieldpolicybindings.fieldwatch.dev") }) {
		var err error
		file, err = stored.Read(ctx, s.client.Objects)
		s.result.BindingsHidden = apierrors.IsForbidden(err) && s.Namespace != ""
		if err != nil && !s.result.BindingsHidden {
			s.unreadable("the cluster's policies", fmt.Errorf("%w; %w", err, errPolicies))
		}
	}
	if len(file.Bindings) == 0 && s.OptIn == nil {
		return
	}
	err := listing{target: namespaces}.each(ctx, s.client, func(namespace *ownership.Object) error {
		s.addNamespace(namespace)
		return nil
	})
	if err != nil && s.namespaces[s.Namespace] == nil {
		s.unreadable("the labels of namespaces", err)
	}
	s.bind(file)
}

func (s *clusterScan) scanTarget(ctx context.Context, t target) error {
	found, listed := 0, time.Now()
	if err := s.locked(func() { s.Progress(t.String(), s.result.Objects) }); err != nil {
		return err
	}
	t.skipsReleases = s.IsSurvey && t.String() == "secrets"
	err := listing{
		target:        t,
		namespace:     s.Namespace,
		labelSelector: s.Selector.String(),
		whole:         s.maySuspend(t),
	}.each(ctx, s.client, func(object *ownership.Object) error {
		return s.locked(func() {
			s.listed = listed
			s.add(object, schema.GroupVersionResource{Group: t.Group, Version: t.Version, Resource: t.Name}, identityOf(object))
			if found++; found%pageSize == 0 {
				s.Progress(t.String(), s.result.Objects)
			}
		})
	})
	if err == nil && t.only != "" && found == 0 {
		return errNoSuchObject
	}
	return err
}

// locked returns the Output's failure, which ends the scan.
func (s *clusterScan) locked(work func()) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	work()
	return s.failure
}
