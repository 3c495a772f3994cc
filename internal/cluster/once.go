package cluster

import (
	"context"
	"errors"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
)

// Decoded is an object, and the part of it that the reader needs.
type Decoded[T any] struct {
	Metadata *ownership.Object
	Content  T
}

// errShape stands in for the decoder's error, which may quote a value.
var errShape = errors.New("it does not have the shape that fieldwatch knows")

// question tells the requests of one client apart, also by the type of their answer.
type question[T any] struct{ Key }

func once[T any](c *Client, key Key, load func() (T, error)) (T, error) {
	answer, _ := c.answers.LoadOrStore(question[T]{key}, sync.OnceValues(load))
	return answer.(func() (T, error))()
}

// GetOnce reads an object once, however many ask for it.
func GetOnce[T any](ctx context.Context, c *Client, key Key) (*Decoded[T], error) {
	return once(c, key, func() (*Decoded[T], error) {
		object, err := c.Get(ctx, key, "")
		if err != nil {
			return nil, err
		}
		return decode[T](object)
	})
}

// ListOnce is GetOnce for a kind's objects in one namespace, or in all.
func ListOnce[T any](ctx context.Context, c *Client, kind schema.GroupKind, namespace string) ([]*Decoded[T], error) {
	key := Key{GroupKind: kind, Namespace: namespace}
	return once(c, key, func() ([]*Decoded[T], error) {
		objects, err := c.For(key, "")
		if err != nil {
			return nil, err
		}
		list, err := objects.List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		items := make([]*Decoded[T], len(list.Items))
		for i := range list.Items {
			if items[i], err = decode[T](&list.Items[i]); err != nil {
				return nil, err
			}
		}
		return items, nil
	})
}

func decode[T any](object *unstructured.Unstructured) (*Decoded[T], error) {
	decoded := &Decoded[T]{}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &decoded.Content) != nil {
		return nil, errShape
	}
	delete(object.Object, "status") // It can be large.
	var err error
	decoded.Metadata, err = ownership.FromObject(object)
	return decoded, err
}
