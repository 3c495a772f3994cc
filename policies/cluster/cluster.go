// Package cluster reads the policies and bindings that are stored in a
// cluster: once for a scan, or continuously for the webhook.
package cluster

import (
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/fieldwatch/fieldwatch/policies"
)

var (
	policyResource    = policies.GroupVersion.WithResource("fieldpolicies")
	bindingResource   = policies.GroupVersion.WithResource("fieldpolicybindings")
	namespaceResource = corev1.SchemeGroupVersion.WithResource("namespaces")
)

// Read lists the cluster's policies and bindings.
func Read(ctx context.Context, client dynamic.Interface) (policies.File, error) {
	var objects []*unstructured.Unstructured
	for _, resource := range []schema.GroupVersionResource{policyResource, bindingResource} {
		list, err := client.Resource(resource).List(ctx, metav1.ListOptions{})
		if err != nil {
			return policies.File{}, fmt.Errorf("listing %s: %w", resource.GroupResource(), err)
		}
		for i := range list.Items {
			objects = append(objects, &list.Items[i])
		}
	}
	return Decode(objects), nil
}

// Decode picks the policies and bindings out of objects. One that does not fit
// its type is kept with an empty spec, so it is invalid and disturbs no other.
func Decode(objects []*unstructured.Unstructured) policies.File {
	var file policies.File
	for _, object := range objects {
		add(&file, decode(object))
	}
	return file
}

// decode returns a policy, a binding, or else the object as it is.
func decode(object *unstructured.Unstructured) runtime.Object {
	switch object.GroupVersionKind() {
	case policies.GroupVersion.WithKind("FieldPolicy"):
		return decodeAs[policies.FieldPolicy](object)
	case policies.GroupVersion.WithKind("FieldPolicyBinding"):
		return decodeAs[policies.FieldPolicyBinding](object)
	default:
		return object
	}
}

func decodeAs[T any](object *unstructured.Unstructured) *T {
	typed := new(T)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed) != nil {
		withoutSpec := maps.Clone(object.Object)
		delete(withoutSpec, "spec")
		typed = new(T)
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(withoutSpec, typed) // Without a spec it is invalid anyway.
	}
	return typed
}

func add(file *policies.File, object any) {
	switch object := object.(type) {
	case *policies.FieldPolicy:
		file.Policies = append(file.Policies, object)
	case *policies.FieldPolicyBinding:
		file.Bindings = append(file.Bindings, object)
	}
}
