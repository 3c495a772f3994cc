package policies

import (
	"slices"
)

// Owner identifies the managing controller.
type Owner struct {
	// managers are the owner's field manager names.
	// +optional
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:items:MinLength=1
	Managers []string `json:"managers,omitempty"`
	// managersOn are further names, which are the owner's on some kinds only.
	// +optional
	// +listType=atomic
	ManagersOn []ManagersOn `json:"managersOn,omitempty"`
	// holdsMarker finds an owner that writes under the name of whatever program it is built into. On
	// an object where none of its managers holds a field, the holder of one of these markers counts as one.
	// +optional
	HoldsMarker Markers `json:"holdsMarker,omitzero"`
	// users are who the owner authenticates as. With them, a write is the
	// owner's when its user is; without, when its manager name is.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	Users []string `json:"users,omitempty"`
	// runByPeople says that the owner is a tool such as Helm, whose users run kubectl too.
	// Their writes under any other manager name are then not the owner's.
	// +optional
	RunByPeople bool `json:"runByPeople,omitempty"`
	// reverts says what the owner undoes besides changes to the fields that it sends. Outlooks rest on it.
	// +optional
	Reverts Reverts `json:"reverts,omitzero"`
	// applies says how the owner writes its objects. Previews and plans rehearse its next apply by it.
	// +optional
	Applies Applies `json:"applies,omitzero"`
	// governedBy are the kinds of resource that tell the owner how to apply an object. Previews and plans read them.
	// +optional
	GovernedBy []Governor `json:"governedBy,omitempty"`
	// transient are fields that come and go in the owner's normal work, such as a request that it removes when it is done.
	// It is no finding when the owner and an allowed writer take them from each other.
	// +optional
	// +listType=atomic
	Transient []FieldsOn `json:"transient,omitempty"`
	// frontEnd is a program through which people write, such as the owner's web interface.
	// +optional
	FrontEnd FrontEnd `json:"frontEnd,omitzero"`
}

// Governor is a kind of resource that tells an owner how to apply other objects.
//
// +kubebuilder:validation:Enum=Application.argoproj.io;Kustomization.kustomize.toolkit.fluxcd.io;HelmRelease.helm.toolkit.fluxcd.io;ManagedResource.resources.gardener.cloud
type Governor string

// The governors that fieldwatch can read.
const (
	Application     Governor = "Application.argoproj.io"
	Kustomization   Governor = "Kustomization.kustomize.toolkit.fluxcd.io"
	HelmRelease     Governor = "HelmRelease.helm.toolkit.fluxcd.io"
	ManagedResource Governor = "ManagedResource.resources.gardener.cloud"
)

var governors = []Governor{Application, Kustomization, HelmRelease, ManagedResource}

// IsKnown reports whether a kind, given as Kind.group, is one of those.
func (g Governor) IsKnown() bool {
	return slices.Contains(governors, g)
}

// FieldsOn are some fields of some objects.
type FieldsOn struct {
	Objects `json:",inline"`
	// fields are paths as records show them, and cover all below them.
	// +required
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:items:Pattern=`^\..`
	Fields []string `json:"fields"`
}

// FrontEnd writes as a user of its own, so that admission never sees the person who asked.
type FrontEnd struct {
	// users are who it authenticates as.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	Users []string `json:"users,omitempty"`
	// log says where the person's name is to be found, as in "Argo CD's own log".
	// +optional
	Log string `json:"log,omitempty"`
}

// Applies describes how an owner writes its objects.
type Applies struct {
	// method is the owner's way to apply. Without it, the owner's entries in managedFields tell.
	// +optional
	Method Method `json:"method,omitempty"`
	// forces says that the owner wins conflicts wherever it applies server-side.
	// +optional
	Forces bool `json:"forces,omitempty"`
	// adds are the keys of the labels and annotations that the owner adds to its manifests. They may have wildcards.
	// +optional
	Adds Markers `json:"adds,omitzero"`
	// lastManifestIn is the annotation in which the owner keeps its last manifest.
	// +optional
	LastManifestIn string `json:"lastManifestIn,omitempty"`
	// needsLastManifest says that the owner fails on an object that has lost that annotation, and has others.
	// +optional
	NeedsLastManifest bool `json:"needsLastManifest,omitempty"`
	// addsToTemplates says that the owner puts what it adds into the templates of pods, jobs and claims too.
	// +optional
	AddsToTemplates bool `json:"addsToTemplates,omitempty"`
	// replacesAs are the owner's names for a replace. An object in which it has only these is taken to be replaced.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	ReplacesAs []string `json:"replacesAs,omitempty"`
	// replacesMetadata says that a replace also removes the labels, annotations and finalizers that others added.
	// +optional
	ReplacesMetadata bool `json:"replacesMetadata,omitempty"`
	// createsOnly are markers in a manifest under which the owner creates the object, and then leaves it alone.
	// On the live object they mean nothing.
	// +optional
	CreatesOnly Markers `json:"createsOnly,omitzero"`
	// keeps are the fields whose live values the owner keeps.
	// +optional
	// +listType=atomic
	Keeps []Keep `json:"keeps,omitempty"`
}

// Keep names fields whose live values an owner keeps, whatever its manifest says.
type Keep struct {
	FieldsOn `json:",inline"`
	// when limits the rule. Without it, the owner keeps even a field's absence.
	// +optional
	When KeepCondition `json:"when,omitempty"`
}

// KeepCondition limits a Keep.
//
// +kubebuilder:validation:Enum=set;unsent;autoscaled
type KeepCondition string

// The conditions.
const (
	// WhenSet is for a field that the live object has.
	WhenSet KeepCondition = "set"
	// WhenUnsent is for a field that the manifest omits.
	WhenUnsent KeepCondition = "unsent"
	// WhenAutoscaled is for an object that a HorizontalPodAutoscaler targets.
	WhenAutoscaled KeepCondition = "autoscaled"
)

var keepConditions = []KeepCondition{WhenSet, WhenUnsent, WhenAutoscaled}

// ManagersOn suits a name that other programs use too, such as "manager".
type ManagersOn struct {
	// managers are field manager names.
	// +required
	// +kubebuilder:validation:MinItems=1
	Managers []string `json:"managers"`
	// kinds are written as Kind.group, or as Kind in the core group.
	// +required
	// +kubebuilder:validation:MinItems=1
	Kinds []string `json:"kinds"`
}

// Reverts describes an owner that does more, or less, than apply its own fields.
type Reverts struct {
	// additionsOf are the managers whose added fields the owner removes, as Flux does with kubectl's.
	// +optional
	// +kubebuilder:validation:items:MinLength=1
	AdditionsOf []string `json:"additionsOf,omitempty"`
	// wholeObjects says that the owner replaces objects, and so removes all
	// that anyone added outside metadata and status.
	// +optional
	WholeObjects bool `json:"wholeObjects,omitempty"`
	// noAdditionsOn are markers on which neither of those holds.
	// +optional
	NoAdditionsOn Markers `json:"noAdditionsOn,omitzero"`
	// nothingOn are markers of objects that the owner creates, and then leaves alone.
	// +optional
	NothingOn Markers `json:"nothingOn,omitzero"`
	// perhapsNothingOn are objects that the owner may have been told to leave alone. Outlooks predict nothing for them.
	// +optional
	// +listType=atomic
	PerhapsNothingOn []Objects `json:"perhapsNothingOn,omitempty"`
}
