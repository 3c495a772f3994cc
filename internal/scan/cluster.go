package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/internal/audit"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
	"github.com/fieldwatch/fieldwatch/policies/cluster"
)

const (
	pageSize = 500
	// defaultTimeout keeps a hung aggregated API from hanging the scan.
	defaultTimeout = time.Minute
)

var errNoSuchObject = errors.New("not found")

type clusterScan struct {
	*scan
	objects metadata.Interface
	stored  dynamic.Interface
}

// Cluster scans a cluster, and returns the summary. What it cannot read is named there.
func Cluster(ctx context.Context, config *rest.Config, options Options) (*audit.Record, error) {
	config = rest.CopyConfig(config)
	// One request at a time needs no throttle.
	config.QPS, config.Timeout, config.WarningHandler = -1, cmp.Or(config.Timeout, defaultTimeout), rest.NoWarnings{}
	discoverer, discoveryErr := discovery.NewDiscoveryClientForConfig(config)
	objects, metadataErr := metadata.NewForConfig(config)
	stored, dynamicErr := dynamic.NewForConfig(config)
	if err := cmp.Or(discoveryErr, metadataErr, dynamicErr); err != nil {
		return nil, err
	}
	s := clusterScan{newScan(options, audit.WholeCluster), objects, stored}
	kinds, err := s.discover(discoverer)
	if err != nil {
		return nil, err
	}
	s.loadBindings(ctx, kinds)
	for _, k := range s.choose(kinds, "in the cluster") {
		if err := s.scanKind(ctx, k); err != nil && s.failure == nil {
			s.unreadable(k.String(), err)
		}
	}
	return s.summary()
}

func (s *clusterScan) discover(discoverer discovery.DiscoveryInterface) ([]kind, error) {
	lists, err := discoverer.ServerPreferredResources()
	broken, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return nil, fmt.Errorf("asking the cluster for its kinds: %w", err)
	}
	if len(s.Targets) == 0 {
		for _, version := range slices.SortedFunc(maps.Keys(broken), func(a, b schema.GroupVersion) int { return cmp.Compare(a.String(), b.String()) }) {
			s.unreadable(version.String(), broken[version])
		}
	}
	return listable(lists), nil
}

// loadBindings makes the scan judge as the webhook does. If it cannot, the scan is incomplete.
func (s *clusterScan) loadBindings(ctx context.Context, kinds []kind) {
	var file policies.File
	if !s.IgnoreBindings && slices.ContainsFunc(kinds, func(k kind) bool { return k.answersTo("fieldpolicybindings.fieldwatch.dev") }) {
		var err error
		if file, err = cluster.Read(ctx, s.stored); err != nil {
			s.unreadable("the cluster's policies", fmt.Errorf("%w; --ignore-bindings does without them", err))
		}
	}
	if len(file.Bindings) == 0 && s.OptIn == nil {
		return
	}
	namespaces := s.objects.Resource(schema.GroupVersionResource{Version: "v1", Resource: "namespaces"})
	err := s.eachObject(ctx, namespaces, metav1.ListOptions{}, func(meta *metav1.ObjectMeta) { s.namespaces[meta.Name] = meta.Labels })
	if err != nil {
		s.unreadable("the labels of namespaces", err)
	}
	s.bind(file)
}

func (s *clusterScan) scanKind(ctx context.Context, k kind) error {
	options, namespace := metav1.ListOptions{LabelSelector: s.Selector.String()}, ""
	if k.Namespaced {
		namespace = s.Namespace
	}
	if k.only != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", k.only).String()
	}
	found := 0
	s.Progress(k.String(), s.totals.Objects)
	err := s.eachObject(ctx, s.objects.Resource(k.resource()).Namespace(namespace), options, func(meta *metav1.ObjectMeta) {
		s.add(ownership.FromMetadata(k.resource().GroupVersion().WithKind(k.Kind), meta))
		if found++; found%pageSize == 0 {
			s.Progress(k.String(), s.totals.Objects)
		}
	})
	if err == nil && k.only != "" && found == 0 {
		return errNoSuchObject
	}
	return err
}

// eachObject holds one page at a time.
func (s *clusterScan) eachObject(ctx context.Context, client metadata.ResourceInterface, options metav1.ListOptions, visit func(*metav1.ObjectMeta)) error {
	options.Limit = pageSize
	for s.failure == nil {
		page, err := client.List(ctx, options)
		if err != nil {
			return err
		}
		for i := range page.Items {
			visit(&page.Items[i].ObjectMeta)
		}
		if options.Continue = page.Continue; options.Continue == "" {
			break
		}
	}
	return nil
}
