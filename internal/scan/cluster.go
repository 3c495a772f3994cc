package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/record"
	"github.com/fieldwatch/fieldwatch/policies"
	"github.com/fieldwatch/fieldwatch/policies/cluster"
)

// DefaultTimeout keeps a hung aggregated API from hanging the scan.
const DefaultTimeout = time.Minute

var (
	errNoSuchObject = errors.New("not found")
	errPolicies     = errors.New("--ignore-bindings does without them")
	namespaces      = target{APIResource: metav1.APIResource{Version: "v1", Name: "namespaces", Kind: "Namespace"}}
)

type clusterScan struct {
	*scan
	objects rest.Interface
	stored  dynamic.Interface
}

// SerialConfig returns a copy for a command that makes one request at a time, and so needs no throttle. The user's own timeout comes first.
func SerialConfig(config *rest.Config, timeout time.Duration) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS, config.Timeout, config.WarningHandler = -1, cmp.Or(config.Timeout, timeout), rest.NoWarnings{}
	return config
}

// Cluster scans a cluster, and returns its totals. What it cannot read is named there.
func Cluster(ctx context.Context, config *rest.Config, options Options) (*Run, error) {
	config = SerialConfig(config, DefaultTimeout)
	discoverer, discoveryErr := discovery.NewDiscoveryClientForConfig(config)
	objects, objectsErr := rest.UnversionedRESTClientFor(dynamic.ConfigFor(config))
	stored, dynamicErr := dynamic.NewForConfig(config)
	if err := cmp.Or(discoveryErr, objectsErr, dynamicErr); err != nil {
		return nil, err
	}
	s := clusterScan{scan: newScan(options, record.WholeCluster), objects: objects, stored: stored}
	targets, err := s.discover(discoverer)
	if err != nil {
		return nil, err
	}
	if err := s.checkNamespace(ctx); err != nil {
		return nil, err
	}
	s.identifyCluster(ctx)
	s.loadBindings(ctx, targets)
	for _, t := range s.choose(targets, "in the cluster") {
		err := s.scanTarget(ctx, t)
		if s.failure != nil {
			break
		}
		if err != nil {
			s.unreadable(t.String(), err)
		} else if t.String() == "secrets" && s.Namespace != "" && len(s.Targets) == 0 {
			s.run.ByAdmin = true
		}
	}
	return s.finish()
}

// IsConfinedToNamespaces reports whether the user may not even list the cluster's ConfigMaps.
func IsConfinedToNamespaces(ctx context.Context, config *rest.Config) bool {
	client, err := metadata.NewForConfig(SerialConfig(config, DefaultTimeout))
	if err == nil {
		_, err = client.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).List(ctx, metav1.ListOptions{Limit: 1})
	}
	return apierrors.IsForbidden(err)
}

func (s *clusterScan) discover(discoverer discovery.DiscoveryInterface) ([]target, error) {
	lists, err := discoverer.ServerPreferredResources()
	broken, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return nil, fmt.Errorf("asking the cluster for its kinds: %w", err)
	}
	if len(s.Targets) == 0 {
		byName := func(a, b schema.GroupVersion) int { return cmp.Compare(a.String(), b.String()) }
		for _, version := range slices.SortedFunc(maps.Keys(broken), byName) {
			if !isMetrics(version.Group) {
				s.unreadable(version.String(), broken[version])
			}
		}
	}
	return listable(lists), nil
}

// checkNamespace keeps a misspelt namespace from scanning clean. A user who may not ask has to go without.
func (s *clusterScan) checkNamespace(ctx context.Context) error {
	if s.Namespace == "" {
		return nil
	}
	namespace, err := s.stored.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).Get(ctx, s.Namespace, metav1.GetOptions{})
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
	}}.each(ctx, s.objects, func(namespace *ownership.Object) error {
		s.run.ClusterID = namespace.UID
		return nil
	})
}

// loadBindings makes the scan judge as the webhook does. If it cannot, the scan is incomplete, unless it is of one namespace.
func (s *clusterScan) loadBindings(ctx context.Context, targets []target) {
	var file policies.File
	if !s.IgnoreBindings && slices.ContainsFunc(targets, func(t target) bool { return t.answersTo("fieldpolicybindings.fieldwatch.dev") }) {
		var err error
		file, err = cluster.Read(ctx, s.stored)
		s.run.BindingsHidden = apierrors.IsForbidden(err) && s.Namespace != ""
		if err != nil && !s.run.BindingsHidden {
			s.unreadable("the cluster's policies", fmt.Errorf("%w; %w", err, errPolicies))
		}
	}
	if len(file.Bindings) == 0 && s.OptIn == nil {
		return
	}
	err := listing{target: namespaces}.each(ctx, s.objects, func(namespace *ownership.Object) error {
		s.addNamespace(namespace)
		return nil
	})
	if err != nil && s.namespaces[s.Namespace] == nil {
		s.unreadable("the labels of namespaces", err)
	}
	s.bind(file)
}

func (s *clusterScan) scanTarget(ctx context.Context, t target) error {
	found := 0
	s.listed = time.Now()
	s.Progress(t.String(), s.run.Objects)
	err := listing{
		target:        t,
		namespace:     s.Namespace,
		labelSelector: s.Selector.String(),
		whole:         s.maySuspend(t),
	}.each(ctx, s.objects, func(object *ownership.Object) error {
		s.add(object, schema.GroupVersionResource{Group: t.Group, Version: t.Version, Resource: t.Name}, identityOf(object))
		found++
		if found%pageSize == 0 {
			s.Progress(t.String(), s.run.Objects)
		}
		return s.failure
	})
	if err == nil && t.only != "" && found == 0 {
		return errNoSuchObject
	}
	return err
}
