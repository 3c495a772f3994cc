package preview

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/fieldwatch/fieldwatch/internal/apply"
	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/desired"
	"github.com/fieldwatch/fieldwatch/internal/governor"
)

// readers are the way to one cluster's objects, schemas and releases. They are safe to share.
type readers struct {
	*cluster.Client
	schemas   *apply.Schemas
	releases  *desired.Releases
	governors *governor.Cluster
}

func newReaders(client *cluster.Client) *readers {
	c := &readers{Client: client, schemas: apply.NewSchemas(client.OpenAPI)}
	c.releases = &desired.Releases{Metadata: client.Metadata, Objects: client.Objects, IsNamespaced: client.IsNamespaced}
	c.governors = &governor.Cluster{Client: c.clientOfKind}
	return c
}

// client returns nil if the cluster does not serve the object's kind in that version.
func (c *readers) client(key desired.Key, apiVersion string) dynamic.ResourceInterface {
	client, _ := c.For(cluster.Key(key), apiVersion)
	return client
}

// clientOfKind returns nil if the cluster serves no version of a kind.
func (c *readers) clientOfKind(kind schema.GroupKind) dynamic.NamespaceableResourceInterface {
	resource, err := c.Resource(kind, "")
	if err != nil {
		return nil
	}
	return c.Objects.Resource(resource)
}

// openReleases returns those of a namespace, or of all, and what went wrong with the others.
func (c *readers) openReleases(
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
