// Package policies holds the FieldPolicy and FieldPolicyBinding types, the
// presets, and the rules by which they are validated and matched.
//
// +groupName=fieldwatch.dev
// +versionName=v1alpha1
// +kubebuilder:object:generate=true
package policies

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	apiVersion  = "fieldwatch.dev/v1alpha1"
	policyKind  = "FieldPolicy"
	bindingKind = "FieldPolicyBinding"
)

// FieldPolicy says which objects a controller manages, and who else may write to them.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=fieldwatch
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Owner",type=string,JSONPath=`.spec.owner.managers[0]`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type FieldPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec is the policy.
	// +required
	Spec FieldPolicySpec `json:"spec"`
	// status says whether the policy can be used.
	// +optional
	Status Status `json:"status,omitzero"`
}

// FieldPolicySpec is the content of a FieldPolicy. In all its patterns, * is
// the only wildcard and stands for any text.
type FieldPolicySpec struct {
	// managed picks the objects that the policy judges.
	// +required
	Managed Managed `json:"managed"`
	// owner is the controller that manages those objects.
	// +required
	Owner Owner `json:"owner"`
	// allow lists the other writers that are expected.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	Allow []Rule `json:"allow,omitempty"`
	// component says where to find the module or release that an object belongs to.
	// +optional
	Component Component `json:"component,omitzero"`
	// pause lists the markers that stop the owner from reconciling an object.
	// +optional
	Pause Pause `json:"pause,omitzero"`
	// logValues adds each field's old and new value to records, cut to 256
	// bytes. Secrets and last-applied annotations are always left out.
	// +optional
	LogValues bool `json:"logValues,omitempty"`
}

// Markers are labels and annotations, each written as "key" or "key=value". Any one is enough.
type Markers struct {
	// labels are written as "key" or "key=value".
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	Labels []string `json:"labels,omitempty"`
	// annotations are written as "key" or "key=value".
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	Annotations []string `json:"annotations,omitempty"`
}

// Managed picks objects by their markers, or by the owner's presence in managedFields.
//
// +kubebuilder:validation:XValidation:rule="(has(self.labels) && size(self.labels) > 0) || (has(self.annotations) && size(self.annotations) > 0) || (has(self.heldByOwner) && self.heldByOwner)",message="give labels, annotations or heldByOwner"
type Managed struct {
	Markers `json:",inline"`
	// heldByOwner also picks objects in which one of the owner's managers holds a field.
	// +optional
	HeldByOwner bool `json:"heldByOwner,omitempty"`
	// except leaves out objects with these markers, such as those of another owner.
	// +optional
	Except Markers `json:"except,omitzero"`
}

// Owner identifies the managing controller.
type Owner struct {
	// managers are the owner's field manager names.
	// +required
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:items:MinLength=1
	Managers []string `json:"managers"`
	// users are who the owner authenticates as. With them, a write is the
	// owner's when its user is; without, when its manager name is.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	Users []string `json:"users,omitempty"`
}

// Rule allows the writes that match every key that it gives.
//
// +kubebuilder:validation:MinProperties=1
type Rule struct {
	// managers are field manager names. A client picks its own, so give users too.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	Managers []string `json:"managers,omitempty"`
	// users are authenticated user names.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	Users []string `json:"users,omitempty"`
	// groups match when the user is in any of them.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	Groups []string `json:"groups,omitempty"`
	// kinds are written as Kind.group, or as Kind in the core group.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	Kinds []string `json:"kinds,omitempty"`
	// fields limits the rule to these paths and all below them. Without, it
	// covers every field, and creating and deleting too.
	// +optional
	// +kubebuilder:validation:items:Pattern=`^\..`
	Fields []string `json:"fields,omitempty"`
}

// Component lists keys. The first that an object has names its component, annotations before labels.
type Component struct {
	// annotations are annotation keys.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	Annotations []string `json:"annotations,omitempty"`
	// labels are label keys.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	Labels []string `json:"labels,omitempty"`
	// cutAt drops this text and all after it from the name.
	// +optional
	CutAt string `json:"cutAt,omitempty"`
}

// Pause lists the markers that stop an owner from reconciling.
type Pause struct {
	Markers `json:",inline"`
	// kinds limits the markers to the kinds on which they have that effect.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	Kinds []string `json:"kinds,omitempty"`
}

// Status is what fieldwatch says about a policy or a binding.
type Status struct {
	// conditions has one of type Ready, whose message says what is wrong.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
