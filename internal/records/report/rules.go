package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fieldwatch/fieldwatch/policies"
)

// rules allows each field only on the kind, and as far as can be told the objects, on which the writer wrote it.
func (n *needs) rules() []policies.Rule {
	if n.isAnyone() || !isLiteral(n.manager) || !isLiteral(n.user) {
		return nil
	}
	var rules []policies.Rule
	for _, kind := range slices.Sorted(maps.Keys(n.byKind)) {
		rules = append(rules, n.rulesFor(kind)...)
	}
	return slices.DeleteFunc(joinKinds(rules), func(rule policies.Rule) bool { return len(placeholder("any", rule).Validate()) > 0 })
}

func (n *needs) rulesFor(kind string) (rules []policies.Rule) {
	fields := maps.Clone(n.byKind[kind])
	delete(fields, "")
	switch {
	case n.isPerson():
		maps.DeleteFunc(fields, func(_ string, u *usage) bool { return !u.isHabit() })
	case kind != "Secret":
		fields = generalize(fields)
	}
	places := map[string]int{}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		rule := n.ruleOn(kind, fields[field])
		scope := fmt.Sprintf("%q %q", rule.Namespaces, rule.Names)
		if _, found := places[scope]; !found {
			places[scope] = len(rules)
			rules = append(rules, rule)
		}
		rules[places[scope]].Fields = append(rules[places[scope]].Fields, field)
	}
	for i := range rules {
		rules[i].Fields = withoutCovered(rules[i].Fields)
	}
	// Only a rule for all fields allows a create or a delete, so those must recur by themselves.
	if wholes := n.byKind[kind][""]; wholes != nil && wholes.writes >= recurring && !n.isPerson() {
		rules = append(rules, n.ruleOn(kind, wholes))
	}
	return rules
}

func (n *needs) ruleOn(kind string, u *usage) policies.Rule {
	rule := policies.Rule{Kinds: []string{kind}, Namespaces: u.namespaces.limit(), Names: u.names.limit()}
	if n.user != "" {
		rule.Users = []string{n.user}
	}
	if n.manager != "" {
		rule.Managers = []string{n.manager}
		// Without it, everyone else who runs the same program would raise the wrong-user alert.
		rule.SharedNames = n.user != ""
	}
	return rule
}

// joinKinds makes one rule of those that differ in nothing but their kind.
func joinKinds(rules []policies.Rule) (joined []policies.Rule) {
	places := map[string]int{}
	for _, rule := range rules {
		rest := fmt.Sprintf("%q %q %q", rule.Namespaces, rule.Names, rule.Fields)
		if place, found := places[rest]; found {
			joined[place].Kinds = append(joined[place].Kinds, rule.Kinds...)
			continue
		}
		places[rest] = len(joined)
		joined = append(joined, rule)
	}
	return joined
}
