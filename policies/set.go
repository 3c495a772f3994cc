package policies

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
)

// Bound is a policy in force, and what its findings lead to.
//
// +kubebuilder:object:generate=false
type Bound struct {
	Policy      *FieldPolicy
	Audit, Warn bool
}

// Set is all the policies in force. It never changes, so it is safe to share.
//
// +kubebuilder:object:generate=false
type Set struct {
	fallback        []Bound
	bindings        []binding
	namespaceLabels func(namespace string) map[string]string
}

type binding struct {
	Bound
	namespaces, objects labels.Selector
}

// NewSet returns a set in which these policies judge every object.
func NewSet(fallback ...*FieldPolicy) *Set {
	set := &Set{}
	for _, policy := range fallback {
		set.fallback = append(set.fallback, Bound{Policy: policy, Audit: true})
	}
	return set
}

// With returns a set that also has these bindings, less those that are invalid
// or lack a valid policy. namespaceLabels returns nil for an unknown namespace.
func (s *Set) With(file File, namespaceLabels func(namespace string) map[string]string) *Set {
	valid := map[string]*FieldPolicy{}
	for _, policy := range file.Policies {
		if len(policy.Validate()) == 0 {
			valid[policy.Name] = policy
		}
	}
	set := &Set{fallback: s.fallback, namespaceLabels: namespaceLabels}
	for _, source := range file.Bindings {
		match, actions := &source.Spec.MatchResources, source.Spec.ValidationActions
		namespaces, namespacesErr := metav1.LabelSelectorAsSelector(&match.NamespaceSelector)
		objects, objectsErr := metav1.LabelSelectorAsSelector(&match.ObjectSelector)
		policy := valid[source.Spec.PolicyName]
		if policy == nil || namespacesErr != nil || objectsErr != nil || len(source.Validate()) > 0 {
			continue
		}
		bound := Bound{Policy: policy, Audit: len(actions) == 0 || slices.Contains(actions, Audit), Warn: slices.Contains(actions, Warn)}
		set.bindings = append(set.bindings, binding{bound, namespaces, objects})
	}
	slices.SortFunc(set.bindings, func(a, b binding) int { return cmp.Compare(a.Policy.Name, b.Policy.Name) })
	return set
}

// For returns the policies that judge an object, each once. Either version may be nil.
func (s *Set) For(before, after *ownership.Object) []Bound {
	if len(s.bindings) == 0 {
		return s.fallback
	}
	var matched []Bound
	namespace, scoped := s.namespaceOf(cmp.Or(after, before))
	for _, b := range s.bindings {
		if scoped && !b.namespaces.Matches(namespace) || !selects(b.objects, before) && !selects(b.objects, after) {
			continue
		}
		if last := len(matched) - 1; last >= 0 && matched[last].Policy == b.Policy {
			matched[last] = Bound{b.Policy, matched[last].Audit || b.Audit, matched[last].Warn || b.Warn}
		} else {
			matched = append(matched, b.Bound)
		}
	}
	if len(matched) == 0 {
		return s.fallback
	}
	return matched
}

// namespaceOf returns the labels that a namespace selector looks at, and false if it does not apply.
func (s *Set) namespaceOf(object *ownership.Object) (labels.Set, bool) {
	if object.GroupKind() == "Namespace" {
		return object.Labels, true
	}
	if object.Namespace == "" {
		return nil, false
	}
	if known := s.namespaceLabels(object.Namespace); known != nil {
		return known, true
	}
	// Every namespace has this label, also one that the cache has yet to see.
	return labels.Set{"kubernetes.io/metadata.name": object.Namespace}, true
}

func selects(selector labels.Selector, object *ownership.Object) bool {
	return object != nil && selector.Matches(labels.Set(object.Labels))
}
