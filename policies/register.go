package policies

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is that of FieldPolicy and FieldPolicyBinding.
var GroupVersion = schema.GroupVersion{Group: "fieldwatch.dev", Version: "v1alpha1"}

// AddToScheme registers the types, so that a typed client can read and write them.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &FieldPolicy{}, &FieldPolicyList{}, &FieldPolicyBinding{}, &FieldPolicyBindingList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// FieldPolicyList is a list of policies.
//
// +kubebuilder:object:root=true
type FieldPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []FieldPolicy `json:"items"`
}

// FieldPolicyBindingList is a list of bindings.
//
// +kubebuilder:object:root=true
type FieldPolicyBindingList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []FieldPolicyBinding `json:"items"`
}
