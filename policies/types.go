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
// +kubebuilder:printcolumn:name="Bound",type=string,JSONPath=`.status.conditions[?(@.type=="Bound")].status`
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
//
// +kubebuilder:validation:XValidation:rule="has(self.extends) && self.extends != 'kubernetes' || has(self.managed) && (has(self.managed.labels) && size(self.managed.labels) > 0 || has(self.managed.annotations) && size(self.managed.annotations) > 0 || has(self.managed.heldByOwner) && self.managed.heldByOwner || has(self.managed.heldByOwnerOn))",message="give labels, annotations or heldByOwner under managed, or extend a preset"
// +kubebuilder:validation:XValidation:rule="has(self.extends) && self.extends != 'kubernetes' || has(self.owner) && has(self.owner.managers)",message="give owner.managers, or extend a preset"
type FieldPolicySpec struct {
	// extends names a preset to start from. This policy's lists are added to the preset's.
	// The name kubernetes gives only what all presets share, which allows Kubernetes' own writers.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Extends string `json:"extends,omitempty"`
	// managed picks the objects that the policy judges. It is needed unless a preset is extended.
	// +optional
	Managed Managed `json:"managed,omitzero"`
	// owner is the controller that manages those objects. It is needed unless a preset is extended.
	// +optional
	Owner Owner `json:"owner,omitzero"`
	// allow lists the other writers that are expected.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	Allow []Rule `json:"allow,omitempty"`
	// judgeStatus holds programs' writes through the status subresource to the allow list too.
	// Without it, they are expected as long as they take nothing from the owner.
	// +optional
	JudgeStatus bool `json:"judgeStatus,omitempty"`
	// optInLabels are the labels, besides fieldwatch.dev/audit, by which users opt an object in, as "key" or "key=value".
	// It is no finding when someone adds one. The chart's selectors are added to the policies that the chart names.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	OptInLabels []string `json:"optInLabels,omitempty"`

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
	// logValuesOf does the same for these paths and all below them.
	// +optional
	// +kubebuilder:validation:items:Pattern=`^\..`
	LogValuesOf []string `json:"logValuesOf,omitempty"`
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
	// ignoreCase compares the values in any letter case.
	// +optional
	IgnoreCase bool `json:"ignoreCase,omitempty"`
}

// Objects are those that fit every key that is given.
//
// +kubebuilder:validation:MinProperties=1
type Objects struct {
	Markers `json:",inline"`
	// kinds are written as Kind.group, or as Kind in the core group.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	Kinds []string `json:"kinds,omitempty"`
	// managers limits it to objects in which one of these holds a field.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	Managers []string `json:"managers,omitempty"`
	// except leaves out the objects that have one of these markers.
	// +optional
	Except Markers `json:"except,omitzero"`
	// exceptKinds leaves out these kinds.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	ExceptKinds []string `json:"exceptKinds,omitempty"`
}

// Managed picks objects by their markers, or by the owner's presence in managedFields.
type Managed struct {
	Markers `json:",inline"`
	// heldByOwner also picks objects in which one of the owner's managers holds a field.
	// +optional
	HeldByOwner bool `json:"heldByOwner,omitempty"`
	// heldByOwnerOn is heldByOwner for these objects alone. It suits a marker that others set too.
	// +optional
	// +listType=atomic
	HeldByOwnerOn []Objects `json:"heldByOwnerOn,omitempty"`
	// exceptHeldBy leaves out objects in which one of these managers holds a field, and the owner none.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	ExceptHeldBy []string `json:"exceptHeldBy,omitempty"`
	// except leaves out objects with these markers, such as those of another owner.
	// +optional
	Except Markers `json:"except,omitzero"`
}

// Rule allows the writes that match every key that it gives.
//
// +kubebuilder:validation:MinProperties=1
type Rule struct {
	// managers are field manager names. A client picks its own, so give users too.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	Managers []string `json:"managers,omitempty"`
	// sharedNames says that other users write under these manager names too, as
	// with kubectl's. Their writes are then unexpected as any other, and not wrong-user.
	// +optional
	SharedNames bool `json:"sharedNames,omitempty"`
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
	// namespaces limits the rule to objects in these namespaces.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	Namespaces []string `json:"namespaces,omitempty"`
	// names limits the rule to objects with these names.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	Names []string `json:"names,omitempty"`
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
	// namespaceIn are the keys of labels or annotations with the component's own namespace.
	// They tell two components of one name apart when an object moves between them.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	NamespaceIn []string `json:"namespaceIn,omitempty"`
}

// Status is what fieldwatch says about a policy or a binding.
type Status struct {
	// conditions has one of type Ready, whose message says what is wrong. A policy also has one
	// of type Bound, which is false while no binding names it, and it therefore has no effect.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
