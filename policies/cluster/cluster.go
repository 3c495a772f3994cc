// Package cluster reads the policies and bindings that are stored in a
// cluster: once for a scan, or continuously for the webhook.
package cluster

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/fieldwatch/fieldwatch/policies"
)

var (
	policyResource    = schema.GroupVersionResource{Group: "fieldwatch.dev", Version: "v1alpha1", Resource: "fieldpolicies"}
	bindingResource   = policyResource.GroupVersion().WithResource("fieldpolicybindings")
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
		switch object.GroupVersionKind() {
		case policyResource.GroupVersion().WithKind("FieldPolicy"):
			policy := &policies.FieldPolicy{}
			if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, policy) != nil {
				policy.Spec = policies.FieldPolicySpec{}
			}
			file.Policies = append(file.Policies, policy)
		case policyResource.GroupVersion().WithKind("FieldPolicyBinding"):
			binding := &policies.FieldPolicyBinding{}
			if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, binding) != nil {
				binding.Spec = policies.FieldPolicyBindingSpec{}
			}
			file.Bindings = append(file.Bindings, binding)
		}
	}
	return file
}
