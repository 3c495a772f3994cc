package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

// knownPolicies has the presets and the user's own, by name.
type knownPolicies map[string]*policies.FieldPolicy

func knownOf(own []*policies.FieldPolicy) knownPolicies {
	known := knownPolicies{}
	for _, name := range policies.Presets() {
		if preset, err := policies.Load(name); err == nil { // They are compiled in, and tested.
			known[name] = preset[0]
		}
	}
	for _, policy := range own {
		known[policy.Name] = policy
	}
	return known
}

func (b *builder) owners() (owners []Owner) {
	used := map[string]bool{}
	for _, totals := range b.writers {
		for name := range totals.byPolicy {
			used[name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if policy := b.known[name]; policy != nil {
			base := cmp.Or(b.known[policy.Base()], policy)
			owners = append(owners, Owner{
				Policy:      name,
				Description: cmp.Or(base.Annotations["kubernetes.io/description"], policy.Spec.Owner.Managers[0]),
			})
		}
	}
	return owners
}

// quiets reports whether the writer would be the owner, or allowed, under the policy that takes the place of the finding's.
func (b *builder) quiets(f *ListedFinding, c *outlook.Case) bool {
	if len(b.Rejudge) == 0 || f.Allowed || (f.noManager && f.noUser) {
		return false
	}
	successor := slices.IndexFunc(b.Rejudge, func(p *policies.FieldPolicy) bool { return p.Name == f.Policy || p.Base() == f.Policy })
	// A lone policy of another name is meant for whatever is there, unless it says whose successor it is.
	lone := b.Rejudge[0]
	if successor < 0 && (len(b.Rejudge) > 1 || lone.Base() != lone.Name || slices.Contains(policies.Presets(), lone.Name)) {
		return false
	}
	spec := &b.Rejudge[max(successor, 0)].Spec
	writer := policies.Writer{Manager: c.Manager, User: c.User, NameOnly: c.Write == nil}
	if c.Write != nil {
		writer.Groups = c.Write.Groups
	}
	// A policy without the owner's users would take every borrowed name for the owner's.
	isOwner := spec.Owner.Is(writer) && (len(spec.Owner.Users) > 0 || f.Reason != analysis.WrongUser)
	permit := spec.PermitOn(writer, f.Kind, f.Namespace, f.Name)
	return isOwner || permit.Everything || (f.Path != "" && permit.Covers(record.Steps(f.Path)))
}
