package policies

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// FieldPolicyBinding puts a FieldPolicy in force for some objects.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=fieldwatch
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Policy",type=string,JSONPath=`.spec.policyName`
// +kubebuilder:printcolumn:name="Actions",type=string,JSONPath=`.spec.validationActions`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type FieldPolicyBinding struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec is the binding.
	// +required
	Spec FieldPolicyBindingSpec `json:"spec"`
	// status says whether the binding is in force.
	// +optional
	Status Status `json:"status,omitzero"`
}

// FieldPolicyBindingSpec is the content of a FieldPolicyBinding.
type FieldPolicyBindingSpec struct {
	// policyName names a FieldPolicy. Until that exists and is valid, the binding has no effect.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	PolicyName string `json:"policyName"`
	// validationActions says what a finding leads to. Audit logs a record and
	// annotates the API server's audit event. Warn tells the writer. There is
	// no Deny: fieldwatch never refuses a write.
	// +optional
	// +listType=set
	// +kubebuilder:default={Audit}
	// +kubebuilder:validation:MinItems=1
	ValidationActions []Action `json:"validationActions,omitempty"`
	// matchResources picks the objects. Left out, it picks all that are opted in.
	// +optional
	MatchResources MatchResources `json:"matchResources,omitzero"`
}

// Action is what a finding leads to.
//
// +kubebuilder:validation:Enum=Audit;Warn
type Action string

// The actions of a binding.
const (
	Audit Action = "Audit"
	Warn  Action = "Warn"
)

// MatchResources has the selectors of a ValidatingAdmissionPolicyBinding. Both must match.
type MatchResources struct {
	// namespaceSelector matches the labels of the object's namespace. A
	// Namespace is matched by its own, and other cluster-scoped objects always pass.
	// +optional
	NamespaceSelector metav1.LabelSelector `json:"namespaceSelector,omitzero"`
	// objectSelector matches the object's labels, before or after the write.
	// +optional
	ObjectSelector metav1.LabelSelector `json:"objectSelector,omitzero"`
}
