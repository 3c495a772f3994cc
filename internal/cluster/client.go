// Package cluster is the way to one cluster: its clients, and the kinds that it serves.
package cluster

import (
	"cmp"
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/openapi"
	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// DefaultTimeout keeps a hung aggregated API from hanging a command.
const DefaultTimeout = time.Minute

// Client is safe to share.
type Client struct {
	*Kinds
	Objects  dynamic.Interface
	Metadata metadata.Interface
	// REST is for an answer that is read as a stream.
	REST    rest.Interface
	OpenAPI openapi.Client

	answers sync.Map
}

// Unthrottled returns a copy for a command that bounds its own requests. The user's own timeout comes first.
func Unthrottled(config *rest.Config, timeout time.Duration) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS, config.Timeout, config.WarningHandler = -1, cmp.Or(config.Timeout, timeout), rest.NoWarnings{}
	return config
}

// Connect asks the cluster for its kinds.
func Connect(config *rest.Config) (*Client, error) {
	config = Unthrottled(config, DefaultTimeout)
	discoverer, discoveryErr := discovery.NewDiscoveryClientForConfig(config)
	objects, objectsErr := dynamic.NewForConfig(config)
	partial, metadataErr := metadata.NewForConfig(config)
	streams, streamsErr := rest.UnversionedRESTClientFor(dynamic.ConfigFor(config))
	if err := cmp.Or(discoveryErr, objectsErr, metadataErr, streamsErr); err != nil {
		return nil, err
	}
	kinds, err := discover(discoverer)
	if err != nil {
		return nil, err
	}
	return &Client{Kinds: kinds, Objects: objects, Metadata: partial, REST: streams, OpenAPI: discoverer.OpenAPIV3()}, nil
}

// Key names an object in any API version.
type Key struct {
	schema.GroupKind
	Namespace, Name string
}

// KeyOf returns the key of an object or a manifest.
func KeyOf(object *unstructured.Unstructured) Key {
	return Key{GroupKind: object.GroupVersionKind().GroupKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (k Key) String() string {
	return record.ObjectName(k.Kind, k.Namespace, k.Name)
}

// Compare orders keys by kind, namespace and name.
func (k Key) Compare(other Key) int {
	return cmp.Or(
		cmp.Compare(k.Kind, other.Kind),
		cmp.Compare(k.Namespace, other.Namespace),
		cmp.Compare(k.Name, other.Name),
		cmp.Compare(k.Group, other.Group),
	)
}

// For returns a client for the objects of a key's kind and namespace. An empty apiVersion stands for the preferred one.
func (c *Client) For(key Key, apiVersion string) (dynamic.ResourceInterface, error) {
	resource, err := c.Resource(key.GroupKind, apiVersion)
	if err != nil {
		return nil, err
	}
	return c.Objects.Resource(resource).Namespace(key.Namespace), nil
}

// Get reads one object.
func (c *Client) Get(ctx context.Context, key Key, apiVersion string) (*unstructured.Unstructured, error) {
	objects, err := c.For(key, apiVersion)
	if err != nil {
		return nil, err
	}
	return objects.Get(ctx, key.Name, metav1.GetOptions{})
}
