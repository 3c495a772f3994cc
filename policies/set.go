package policies

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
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
	fallback []Bound
	// alternatives are policies of which only one judges an object.
	alternatives    []*FieldPolicy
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
		set.fallback = append(set.fallback, Bound{Policy: policy.Resolved(), Audit: true})
	}
	return set
}

// WithOneOf returns a set in which the best of these policies also judges each object that no binding matches.
// That is the first that manages the object and whose owner holds a field of it, or else the first that manages it.
func (s *Set) WithOneOf(alternatives ...*FieldPolicy) *Set {
	set := *s
	set.alternatives = make([]*FieldPolicy, len(alternatives))
	for i, policy := range alternatives {
		set.alternatives[i] = policy.Resolved()
	}
	return &set
}

// All yields every policy that can judge an object. One with several bindings comes once for each.
func (s *Set) All() iter.Seq[*FieldPolicy] {
	return func(yield func(*FieldPolicy) bool) {
		stopped := slices.ContainsFunc(s.fallback, func(b Bound) bool { return !yield(b.Policy) }) ||
			slices.ContainsFunc(s.alternatives, func(policy *FieldPolicy) bool { return !yield(policy) })
		for i := 0; !stopped && i < len(s.bindings); i++ {
			stopped = !yield(s.bindings[i].Policy)
		}
	}
}

// With returns a set that also has these bindings, less those that are invalid
// or lack a valid policy. namespaceLabels returns nil for an unknown namespace, and may itself be nil.
func (s *Set) With(file File, namespaceLabels func(namespace string) map[string]string) *Set {
	valid := map[string]*FieldPolicy{}
	for _, policy := range file.Policies {
		if len(policy.Validate()) == 0 {
			valid[policy.Name] = policy.Resolved()
		}
	}
	set := &Set{fallback: s.fallback, alternatives: s.alternatives, namespaceLabels: namespaceLabels}
	for _, source := range file.Bindings {
		match := &source.Spec.MatchResources
		actions := source.Spec.ValidationActions
		namespaces, namespacesErr := metav1.LabelSelectorAsSelector(&match.NamespaceSelector)
		objects, objectsErr := metav1.LabelSelectorAsSelector(&match.ObjectSelector)
		policy := valid[source.Spec.PolicyName]
		if policy == nil || namespacesErr != nil || objectsErr != nil || len(source.Validate()) > 0 {
			continue
		}
		bound := Bound{Policy: policy, Audit: len(actions) == 0 || slices.Contains(actions, Audit), Warn: slices.Contains(actions, Warn)}
		set.bindings = append(set.bindings, binding{Bound: bound, namespaces: namespaces, objects: objects})
	}
	slices.SortFunc(set.bindings, func(a, b binding) int { return cmp.Compare(a.Policy.Name, b.Policy.Name) })
	return set
}

// Match returns the policies that judge an object, each once: those of the bindings that select
// either version of it, or else the fallback. For an object as it stands, give nil for before.
func (s *Set) Match(before, after runtime.Object) ([]Bound, error) {
	parsedBefore, beforeErr := kinds.Parse(before)
	parsedAfter, afterErr := kinds.Parse(after)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return nil, err
	}
	if parsedBefore == nil && parsedAfter == nil {
		return nil, errors.New("there is no object to match")
	}
	return slices.Clone(s.For(parsedBefore, parsedAfter)), nil
}

// For is Match for objects that fieldwatch has parsed. Other programs call Match.
func (s *Set) For(before, after *ownership.Object) []Bound {
	if len(s.bindings) == 0 {
		return s.unbound(before, after)
	}
	var matched []Bound
	namespace, scoped := s.namespaceOf(cmp.Or(after, before))
	for _, b := range s.bindings {
		if (scoped && !b.namespaces.Matches(namespace)) || (!selects(b.objects, before) && !selects(b.objects, after)) {
			continue
		}
		if last := len(matched) - 1; last >= 0 && matched[last].Policy == b.Policy {
			matched[last] = Bound{Policy: b.Policy, Audit: matched[last].Audit || b.Audit, Warn: matched[last].Warn || b.Warn}
		} else {
			matched = append(matched, b.Bound)
		}
	}
	if len(matched) == 0 {
		return s.unbound(before, after)
	}
	return matched
}

func (s *Set) unbound(before, after *ownership.Object) []Bound {
	// The old version decides, so that a write cannot pick the policy that judges it.
	for _, object := range []*ownership.Object{before, after} {
		if best := s.bestFor(object); best != nil {
			return append(slices.Clip(s.fallback), Bound{Policy: best, Audit: true})
		}
	}
	return s.fallback
}

func (s *Set) bestFor(object *ownership.Object) (best *FieldPolicy) {
	for _, policy := range s.alternatives {
		if !policy.Spec.Manages(object) {
			continue
		}
		if object.HeldBy(policy.Spec.Owner.HasManager) {
			return policy
		}
		best = cmp.Or(best, policy)
	}
	return best
}

// namespaceOf returns the labels that a namespace selector looks at, and false if it does not apply.
func (s *Set) namespaceOf(object *ownership.Object) (labels.Set, bool) {
	if object.GroupKind() == "Namespace" {
		return object.Labels, true
	}
	if object.Namespace == "" {
		return nil, false
	}
	if s.namespaceLabels != nil {
		if known := s.namespaceLabels(object.Namespace); known != nil {
			return known, true
		}
	}
	// Every namespace has this label, also one that the cache has yet to see.
	return labels.Set{"kubernetes.io/metadata.name": object.Namespace}, true
}

func selects(selector labels.Selector, object *ownership.Object) bool {
	return object != nil && selector.Matches(labels.Set(object.Labels))
}
