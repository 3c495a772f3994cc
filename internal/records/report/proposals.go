package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
	"github.com/fieldwatch/fieldwatch/policies"
)

func (b *builder) proposals() (proposals []Proposal) {
	byPolicy := map[string]*Proposal{}
	byUser := func(x, y outlook.Who) int {
		return cmp.Or(cmp.Compare(x.User, y.User), cmp.Compare(x.Manager, y.Manager))
	}
	for _, who := range slices.SortedFunc(maps.Keys(b.writers), byUser) {
		for policy, n := range b.writers[who].byPolicy {
			if !n.isRecurring() || b.isRecommendedAsOwner(policy, who.User) {
				continue
			}
			// A person's one-off edits are what fieldwatch is there to show, so they get not even a note.
			if rules := n.rules(); len(rules) > 0 || !n.isPerson() {
				entryOf(byPolicy, policy).add(who, n, rules)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byPolicy)) {
		proposal := byPolicy[name]
		proposal.Policy = name
		proposal.write(b.known[name], slices.ContainsFunc(b.Policies, func(own *policies.FieldPolicy) bool { return own.Name == name }))
		proposals = append(proposals, *proposal)
	}
	return proposals
}

func (p *Proposal) add(who outlook.Who, n *needs, rules []policies.Rule) {
	p.Rules = append(p.Rules, rules...)
	if len(rules) == 0 || n.unnamable {
		p.note("No rule can name exactly all that %s wrote.", who)
	}
	if len(rules) == 0 {
		return
	}
	for _, rule := range rules {
		if len(rule.Fields) == 0 {
			p.note("%s created or deleted a %s, which only a rule for all fields allows.", who, strings.Join(rule.Kinds, ", "))
		}
	}
	if n.user == "" {
		p.note("Only a scan shows %s, so its rule names no user, and anyone can use that name.", who.Manager)
	}
	if n.isPerson() {
		p.note("%s looks like a person, so the rule has only the fields that they edit again and again.", who)
	}
	if n.fights > 0 {
		p.note("Warning: the rule for %s would only hide a fight. The owner or another writer undoes %s of it, and will go on doing so.",
			who, printable.Count(n.fights, "finding"))
	}
}

func (p *Proposal) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

func emptyPolicy(name string, spec policies.FieldPolicySpec) *policies.FieldPolicy {
	policy := &policies.FieldPolicy{Spec: spec}
	policy.APIVersion = policies.GroupVersion.String()
	policy.Kind = "FieldPolicy"
	policy.Name = name
	return policy
}

// placeholder is a valid policy around rules, for when the real one is not known.
func placeholder(name string, rules ...policies.Rule) *policies.FieldPolicy {
	return emptyPolicy(name, policies.FieldPolicySpec{
		Managed: policies.Managed{HeldByOwner: true},
		Owner:   policies.Owner{Managers: []string{"REPLACE-WITH-THE-OWNERS-MANAGER"}},
		Allow:   rules,
	})
}

// write puts the rules into a policy that extends the preset, or into a copy of the user's own.
func (p *Proposal) write(base *policies.FieldPolicy, isOwn bool) {
	if len(p.Rules) == 0 {
		return
	}
	policy := emptyPolicy(p.Policy, policies.FieldPolicySpec{Extends: p.Policy, Allow: p.Rules})
	if base == nil {
		policy = placeholder(p.Policy, p.Rules...)
		p.Notes = append(p.Notes,
			"This policy is no preset. Give its file with --policy, or its managed and owner sections are placeholders.")
	} else if isOwn {
		policy.Spec = base.Spec
		policy.Spec.Allow = slices.Concat(base.Spec.Allow, p.Rules)
	}
	if encoded, err := yaml.Marshal(policy); err == nil && len(policy.Validate()) == 0 {
		p.YAML = string(encoded)
		p.Spec = &policy.Spec
	}
}
