package policies

import (
	"cmp"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
)

// ComponentOf names the module or release that the object belongs to, if any.
func (s *FieldPolicySpec) ComponentOf(object *ownership.Object) string {
	name, _ := s.Component.namesIn(object, object)
	return name
}

// ComponentMove names the component that an update took an object from, and the one that it gave it to.
// Both are empty if the object stayed. Two components of one name are given as NAMESPACE/NAME.
func (s *FieldPolicySpec) ComponentMove(before, after *ownership.Object) (from, to string) {
	from, to = s.Component.namesIn(before, after)
	if from != to || from == "" {
		return from, to
	}
	keys := s.Component.NamespaceIn
	fromNamespace, toNamespace := firstInBoth(keys, before.Annotations, after.Annotations)
	if fromNamespace == "" {
		fromNamespace, toNamespace = firstInBoth(keys, before.Labels, after.Labels)
	}
	if fromNamespace == toNamespace {
		return "", ""
	}
	return fromNamespace + "/" + from, toNamespace + "/" + to
}

// namesIn reads both names under the same key, because two keys may spell one component differently.
func (c *Component) namesIn(before, after *ownership.Object) (from, to string) {
	fromAnnotation, toAnnotation := firstInBoth(c.Annotations, before.Annotations, after.Annotations)
	fromLabel, toLabel := firstInBoth(c.Labels, before.Labels, after.Labels)
	return c.cut(cmp.Or(fromAnnotation, fromLabel)), c.cut(cmp.Or(toAnnotation, toLabel))
}

func (c *Component) cut(name string) string {
	if c.CutAt != "" {
		name, _, _ = strings.Cut(name, c.CutAt)
	}
	return name
}

// firstInBoth returns the values of the first key that both maps have.
func firstInBoth(keys []string, before, after map[string]string) (was, is string) {
	for _, key := range keys {
		if before[key] != "" && after[key] != "" {
			return before[key], after[key]
		}
	}
	return "", ""
}
