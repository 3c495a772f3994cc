package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/outlook"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

// recurring is how many writes, or objects in a scan, make a writer worth a rule.
const recurring = 3

// needs is what a policy would have to allow one writer.
type needs struct {
	manager, user string
	writes        int
	// scanned counts the objects in which only a scan shows the manager.
	scanned, fights int
	lastScanned     *Object
	// kinds has those whose fields it wrote, and wholeKinds those that it created or deleted.
	kinds, wholeKinds, paths map[string]bool
	unnamable                bool
}

// add leaves out borrowed names and edits of managedFields, which call for a look and not for a rule.
func (n *needs) add(f *Finding) {
	isSuspect := f.Reason == analysis.WrongUser || slices.Contains([]analysis.Change{outlook.Reset, outlook.Untracked, outlook.Stuck, analysis.Reassigned}, f.Change)
	if isSuspect || f.Allowed || f.Outlook == outlook.NotStored || f.Change == outlook.HeldOnly && !f.Outlook.Meaning().Open {
		return
	}
	if n.paths == nil {
		n.kinds, n.wholeKinds, n.paths = map[string]bool{}, map[string]bool{}, map[string]bool{}
	}
	if !f.noManager {
		n.manager = f.Manager
	}
	if !f.noUser {
		n.user = f.User
	}
	if f.Change == outlook.HeldOnly && f.Object != n.lastScanned {
		n.scanned, n.lastScanned = n.scanned+1, f.Object
	}
	if f.Outlook == outlook.Fight || f.Outlook == outlook.Overrides || f.Outlook == outlook.Reclaimed {
		n.fights++
	}
	switch {
	case !isLiteral(f.Path) || !isLiteral(f.Kind):
		n.unnamable = true
	case f.Path == "":
		n.wholeKinds[f.Kind] = true
	default:
		n.kinds[f.Kind], n.paths[f.Path] = true, true
	}
}

// isLiteral reports whether a rule can name exactly this text: a * would match
// more, a cut text nothing, and an unprintable one could not be reviewed.
func isLiteral(text string) bool {
	return !strings.Contains(text, "*") && !record.IsCut(text) && printable.Text(text) == text
}

func (b *builder) proposals() (proposals []Proposal) {
	byPolicy := map[string]*Proposal{}
	for _, who := range slices.SortedFunc(maps.Keys(b.writers), func(x, y Who) int { return cmp.Or(cmp.Compare(x.User, y.User), compareWho(x, y)) }) {
		for policy, n := range b.writers[who].byPolicy {
			if n.paths != nil && max(n.writes, n.scanned) >= recurring {
				entryOf(byPolicy, policy).add(who, n)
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

// add gives a writer one rule for its fields, and one for the kinds that it creates or deletes.
func (p *Proposal) add(who Who, n *needs) {
	var rule policies.Rule
	if n.user != "" {
		rule.Users = []string{n.user}
	}
	if n.manager != "" {
		// Without sharedNames, everyone else who runs the same program would raise the wrong-user alert.
		rule.Managers, rule.SharedNames = []string{n.manager}, n.user != ""
	}
	forFields, forWholes := rule, rule
	forFields.Kinds, forFields.Fields = slices.Sorted(maps.Keys(n.kinds)), generalize(slices.Collect(maps.Keys(n.paths)))
	forWholes.Kinds = slices.Sorted(maps.Keys(n.wholeKinds))
	before := len(p.Rules)
	for _, rule := range []policies.Rule{forFields, forWholes} {
		if len(rule.Kinds) > 0 && isLiteral(n.manager) && isLiteral(n.user) && len(placeholder("any", rule).Validate()) == 0 {
			p.Rules = append(p.Rules, rule)
		}
	}
	note := func(applies bool, format string, args ...any) {
		if applies {
			p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
		}
	}
	hasRule := len(p.Rules) > before
	note(!hasRule || n.unnamable, "No rule can name exactly all that %s wrote.", who)
	note(hasRule && len(forWholes.Kinds) > 0, "%s created or deleted a %s, which only a rule for all fields allows.", who, strings.Join(forWholes.Kinds, ", "))
	note(hasRule && n.user == "", "Only a scan shows %s, so its rule names no user, and anyone can use that name.", who.Manager)
	note(hasRule && n.fights > 0, "Warning: the rule for %s would only hide a fight. The owner or another writer undoes %s of it, and will go on doing so.", who, printable.Count(n.fights, "finding"))
}

func emptyPolicy(name string, spec policies.FieldPolicySpec) *policies.FieldPolicy {
	policy := &policies.FieldPolicy{Spec: spec}
	policy.APIVersion, policy.Kind, policy.Name = policies.GroupVersion.String(), "FieldPolicy", name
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
		p.Notes = append(p.Notes, "This policy is no preset. Give its file with --policy, or its managed and owner sections are placeholders.")
	} else if isOwn {
		policy.Spec = base.Spec
		policy.Spec.Allow = slices.Concat(base.Spec.Allow, p.Rules)
	}
	if encoded, err := yaml.Marshal(policy); err == nil && len(policy.Validate()) == 0 {
		p.YAML = string(encoded)
	}
}
