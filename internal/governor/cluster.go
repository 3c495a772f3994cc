package governor

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
)

// Cluster makes each request once, however many objects ask for it. It is safe to share.
type Cluster struct {
	// Client returns nil for a kind that the cluster does not serve.
	Client func(schema.GroupKind) dynamic.NamespaceableResourceInterface

	answers sync.Map
}

// once remembers what load returned under a key.
func once[T any](c *Cluster, key string, load func() T) T {
	answer, _ := c.answers.LoadOrStore(key, sync.OnceValue(load))
	return answer.(func() T)()
}

// decoded is a resource, and the part of it that fieldwatch needs.
type decoded[T any] struct {
	resource *unstructured.Unstructured
	content  T
}

// decode returns nil for a resource of another shape.
func decode[T any](resource *unstructured.Unstructured) *decoded[T] {
	result := &decoded[T]{}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(resource.Object, &result.content) != nil {
		return nil
	}
	// The status can be large, and all that is needed of it is in the content.
	delete(resource.Object, "status")
	result.resource = resource
	return result
}

// get returns nil for a resource that is not there, or that cannot be read.
func get[T any](ctx context.Context, c *Cluster, kind, namespace, name string) *decoded[T] {
	return once(c, "get "+kind+" "+namespace+"/"+name, func() *decoded[T] {
		client := c.Client(schema.ParseGroupKind(kind))
		if client == nil {
			return nil
		}
		resource, err := client.Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil
		}
		return decode[T](resource)
	})
}

// listing is a kind's resources in one namespace, or in all.
type listing[T any] struct {
	items []*decoded[T]
	err   error
}

func list[T any](ctx context.Context, c *Cluster, kind, namespace string) listing[T] {
	return once(c, "list "+kind+" "+namespace, func() (result listing[T]) {
		client := c.Client(schema.ParseGroupKind(kind))
		if client == nil {
			return result
		}
		resources, err := client.Namespace(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return listing[T]{err: err}
		}
		for i := range resources.Items {
			if item := decode[T](&resources.Items[i]); item != nil {
				result.items = append(result.items, item)
			}
		}
		return result
	})
}
