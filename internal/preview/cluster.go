package preview

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/internal/apply"
	"github.com/fieldwatch/fieldwatch/internal/desired"
	"github.com/fieldwatch/fieldwatch/internal/governor"
	"github.com/fieldwatch/fieldwatch/internal/scan"
)

// cluster is the way to one cluster's objects, schemas and releases. It is safe to share.
type cluster struct {
	config    *rest.Config
	objects   dynamic.Interface
	schemas   *apply.Schemas
	releases  *desired.Releases
	governors *governor.Cluster
	// served has each version of each kind, and anyVersion one of them.
	served     map[schema.GroupVersionKind]metav1.APIResource
	anyVersion map[schema.GroupKind]metav1.APIResource
	// withStatus has the kinds that have a status subresource.
	withStatus map[schema.GroupVersionKind]bool
	// isDiscoveryWhole is false if an aggregated API did not answer.
	isDiscoveryWhole bool
}

func connect(config *rest.Config) (*cluster, error) {
	c := &cluster{config: scan.SerialConfig(config, scan.DefaultTimeout)}
	discoverer, err := discovery.NewDiscoveryClientForConfig(c.config)
	if err != nil {
		return nil, err
	}
	c.objects, err = dynamic.NewForConfig(c.config)
	if err != nil {
		return nil, err
	}
	partial, err := metadata.NewForConfig(c.config)
	if err != nil {
		return nil, err
	}
	c.schemas = apply.NewSchemas(discoverer.OpenAPIV3())
	c.releases = &desired.Releases{Metadata: partial, Objects: c.objects, IsNamespaced: c.isNamespaced}
	c.governors = &governor.Cluster{Client: c.clientOfKind}
	return c, c.discover(discoverer)
}

func (c *cluster) discover(discoverer discovery.DiscoveryInterface) error {
	_, lists, err := discoverer.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return fmt.Errorf("asking the cluster for its kinds: %w", err)
	}
	c.isDiscoveryWhole = err == nil
	c.served = map[schema.GroupVersionKind]metav1.APIResource{}
	c.anyVersion = map[schema.GroupKind]metav1.APIResource{}
	c.withStatus = map[schema.GroupVersionKind]bool{}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			kind := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)
			if _, subresource, isSubresource := strings.Cut(resource.Name, "/"); isSubresource {
				c.withStatus[kind] = c.withStatus[kind] || subresource == "status"
				continue
			}
			resource.Group, resource.Version = kind.Group, kind.Version
			c.served[kind], c.anyVersion[kind.GroupKind()] = resource, resource
		}
	}
	return nil
}

// isNamespaced is true for a kind that is not served, as most kinds are.
func (c *cluster) isNamespaced(kind schema.GroupKind) bool {
	resource, isServed := c.anyVersion[kind]
	return resource.Namespaced || !isServed
}

// client returns nil if the cluster does not serve the object's kind in that version.
func (c *cluster) client(key desired.Key, apiVersion string) dynamic.ResourceInterface {
	kind := schema.FromAPIVersionAndKind(apiVersion, key.Kind)
	resource, isServed := c.served[kind]
	if !isServed {
		return nil
	}
	return c.objects.Resource(kind.GroupVersion().WithResource(resource.Name)).Namespace(key.Namespace)
}

// clientOfKind returns nil if the cluster serves no version of a kind.
func (c *cluster) clientOfKind(kind schema.GroupKind) dynamic.NamespaceableResourceInterface {
	resource, isServed := c.anyVersion[kind]
	if !isServed {
		return nil
	}
	return c.objects.Resource(schema.GroupVersionResource{Group: resource.Group, Version: resource.Version, Resource: resource.Name})
}

// openReleases returns those of a namespace, or of all, and what went wrong with the others.
func (c *cluster) openReleases(
	ctx context.Context,
	namespace string,
	isWanted func(name string) bool,
) (releases []*desired.Release, faults []error) {
	names, err := c.releases.List(ctx, namespace)
	if err != nil {
		faults = append(faults, err)
	}
	for _, name := range names {
		if !isWanted(name.Name) {
			continue
		}
		if release, err := c.releases.Open(ctx, name); err != nil {
			faults = append(faults, err)
		} else {
			releases = append(releases, release)
		}
	}
	return releases, faults
}
