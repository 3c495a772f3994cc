package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

// recurring is how many unexpected writes make a writer worth a rule.
const recurring = 3

// wish is what one rule would have to name. Its manager is empty when the writes had none.
type wish struct{ policy, manager, user, kind string }

type wanted struct {
	count int
	paths map[string]bool
	// whole is set by a create or delete, and partial by a record that did not list all its fields.
	whole, partial bool
}

// addWish leaves out borrowed names and resets, which call for a look and not for a rule.
func (t *Tally) addWish(rec *record.Record) {
	if rec.Event != analysis.UnexpectedWrite || rec.Reason == analysis.WrongUser || rec.TrackingReset {
		return
	}
	w := entry(t.wishes, wish{rec.Policy, rec.Manager, rec.User, ownership.GroupKind(rec.APIVersion, rec.Kind)})
	if w.paths == nil {
		w.paths = map[string]bool{}
	}
	w.count += rec.Count
	w.whole = w.whole || rec.Operation == analysis.Create || rec.Operation == analysis.Delete
	w.partial = w.partial || rec.FieldCount > len(rec.Fields)
	for _, field := range rec.Fields {
		if isLiteral(field.Path) {
			w.paths[field.Path] = true
		} else {
			w.partial = true
		}
	}
}

// isLiteral reports whether a rule can name exactly this text: a * would match
// more, a cut text nothing, and an unprintable one could not be reviewed.
func isLiteral(text string) bool {
	return !strings.Contains(text, "*") && !strings.HasSuffix(text, record.Ellipsis) && printable.Text(text) == text
}

func (t *Tally) proposals() []Proposal {
	perWriter := map[wish]int{}
	for w, seen := range t.wishes {
		perWriter[wish{w.policy, w.manager, w.user, ""}] += seen.count
	}
	var proposals []Proposal
	for _, w := range slices.SortedFunc(maps.Keys(t.wishes), compareWishes) {
		if perWriter[wish{w.policy, w.manager, w.user, ""}] < recurring {
			continue
		}
		if len(proposals) == 0 || proposals[len(proposals)-1].Policy != w.policy {
			proposals = append(proposals, Proposal{Policy: w.policy})
		}
		proposals[len(proposals)-1].add(w, t.wishes[w])
	}
	for i := range proposals {
		proposals[i].render(t.known[proposals[i].Policy])
	}
	return proposals
}

func compareWishes(a, b wish) int {
	return cmp.Or(cmp.Compare(a.policy, b.policy), cmp.Compare(a.user, b.user), cmp.Compare(a.manager, b.manager), cmp.Compare(a.kind, b.kind))
}

func (p *Proposal) add(w wish, seen *wanted) {
	rule := policies.Rule{Users: []string{w.user}, Kinds: []string{w.kind}}
	if w.manager != "" {
		rule.Managers = []string{w.manager}
	}
	if !seen.whole {
		rule.Fields = slices.Sorted(maps.Keys(seen.paths))
	}
	who := Who{cmp.Or(w.manager, unknownName), w.user}
	switch {
	case !isLiteral(w.manager) || !isLiteral(w.user) || !isLiteral(w.kind) || !seen.whole && len(rule.Fields) == 0 || !isValid(rule):
		p.Notes = append(p.Notes, fmt.Sprintf("No rule can name exactly what %s wrote to %s.", who, w.kind))
		return
	case seen.whole:
		p.Notes = append(p.Notes, fmt.Sprintf("%s created or deleted a %s, which only a rule for all fields allows.", who, w.kind))
	case seen.partial:
		p.Notes = append(p.Notes, fmt.Sprintf("%s wrote to more fields of a %s than its rule lists.", who, w.kind))
	}
	p.Rules = append(p.Rules, rule)
}

func isValid(rule policies.Rule) bool {
	return len(placeholder("any", rule).Validate()) == 0
}

// placeholder is a valid policy around rules, for when the real one is not known.
func placeholder(name string, rules ...policies.Rule) *policies.FieldPolicy {
	policy := &policies.FieldPolicy{Spec: policies.FieldPolicySpec{
		Managed: policies.Managed{HeldByOwner: true},
		Owner:   policies.Owner{Managers: []string{"REPLACE-WITH-THE-OWNERS-MANAGER"}},
		Allow:   rules,
	}}
	policy.APIVersion, policy.Kind, policy.Name = "fieldwatch.dev/v1alpha1", "FieldPolicy", name
	return policy
}

func (p *Proposal) render(base *policies.FieldPolicy) {
	if len(p.Rules) == 0 {
		return
	}
	if base == nil {
		base = placeholder(p.Policy)
		p.Notes = append(p.Notes, "This policy is no preset. Give its file with --policy, or its managed and owner sections are placeholders.")
	}
	extended := policies.FieldPolicy{TypeMeta: base.TypeMeta, Spec: base.Spec}
	extended.Name, extended.Spec.Allow = base.Name, slices.Concat(base.Spec.Allow, p.Rules)
	if encoded, err := yaml.Marshal(extended); err == nil && len(extended.Validate()) == 0 {
		p.YAML = string(encoded)
	}
}

// RulesYAML is the new rules alone, as items of spec.allow.
func (p Proposal) RulesYAML() string {
	if len(p.Rules) == 0 {
		return ""
	}
	encoded, _ := yaml.Marshal(p.Rules) // Lists of strings always encode.
	return string(encoded)
}
