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
	// Host is the API server's URL.
	Host     string
	Objects  dynamic.Interface
	Metadata metadata.Interface
	OpenAPI  openapi.Client

	raw      rest.Interface
	versions discovery.ServerVersionInterface
	answers  sync.Map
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
	return &Client{
		Kinds: kinds, Host: config.Host, Objects: objects, Metadata: partial, OpenAPI: discoverer.OpenAPIV3(), raw: streams, versions: discoverer,
	}, nil
}

// Version returns that of Kubernetes.
func (c *Client) Version() (string, error) {
	info, err := c.versions.ServerVersion()
	if err != nil {
		return "", err
	}
	return info.GitVersion, nil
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

// NamespaceKey names a Namespace.
func NamespaceKey(name string) Key {
	return Key{GroupKind: schema.GroupKind{Kind: "Namespace"}, Name: name}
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

// Request starts one that the typed clients cannot make. The namespace may be empty.
func (c *Client) Request(verb string, resource schema.GroupVersionResource, namespace string) *rest.Request {
	root := "/apis"
	if resource.Group == "" {
		root = "/api"
	}
	return c.raw.Verb(verb).AbsPath(root, resource.Group, resource.Version).
		NamespaceIfScoped(namespace, namespace != "").Resource(resource.Resource)
}

// Count returns how many objects of a kind there are in a namespace, or in all. It fetches one.
func (c *Client) Count(ctx context.Context, kind schema.GroupKind, namespace string) (int, error) {
	resource, err := c.Resource(kind, "")
	if err != nil {
		return 0, err
	}
	list, err := c.Metadata.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return 0, err
	}
	return len(list.Items) + int(*cmp.Or(list.RemainingItemCount, new(int64))), nil
}

// Get reads one object.
func (c *Client) Get(ctx context.Context, key Key, apiVersion string) (*unstructured.Unstructured, error) {
	objects, err := c.For(key, apiVersion)
	if err != nil {
		return nil, err
	}
	return objects.Get(ctx, key.Name, metav1.GetOptions{})
}
