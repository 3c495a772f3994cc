package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/kubectl"
	"github.com/fieldwatch/fieldwatch/policies"
)

// precedence settles which preset judges an object that several owners hold. Helm comes last, because the others install charts too.
var precedence = []string{"kyma", "flux", "argocd", "gardener", "kudo", "helm"}

// autoPresets are all the presets but kubectl's, whose edits are what the others look for. One that precedence does not name comes first.
func autoPresets() []string {
	names := slices.DeleteFunc(policies.Presets(), func(name string) bool { return name == kubectl.Preset })
	slices.SortStableFunc(names, func(a, b string) int { return slices.Index(precedence, a) - slices.Index(precedence, b) })
	return names
}

// loadedPolicies are those of the flags. Each of named judges every object, and the best of auto does.
type loadedPolicies struct {
	named, auto []*policies.FieldPolicy
}

func (l loadedPolicies) all() []*policies.FieldPolicy { return slices.Concat(l.named, l.auto) }

func (l loadedPolicies) names() (names []string) {
	for _, policy := range l.all() {
		names = append(names, policy.Name)
	}
	return names
}

func (l loadedPolicies) set() *policies.Set { return policies.NewSet(l.named...).WithOneOf(l.auto...) }

// load reports the faults of all sources at once.
func (s policySettings) load(reader policyReader) (loaded loadedPolicies, err error) {
	var faults []error
	for _, source := range s.Policies {
		if source == autoPolicy {
			continue
		}
		more, err := reader.loadPolicy(source)
		faults = append(faults, err)
		for _, policy := range more {
			if slices.ContainsFunc(loaded.named, func(other *policies.FieldPolicy) bool { return other.Name == policy.Name }) {
				faults = append(faults, fmt.Errorf("policy %s: the name %q is given twice", source, policy.Name))
			}
			loaded.named = append(loaded.named, policy)
		}
	}
	if slices.Contains(s.Policies, autoPolicy) {
		faults = append(faults, loaded.addPresets())
	}
	for _, user := range s.OwnerUsers {
		faults = append(faults, loaded.addOwnerUser(user))
	}
	for _, policy := range loaded.all() {
		policy.Spec.OptInLabels = append(policy.Spec.OptInLabels, s.optInLabels...)
	}
	return loaded, errors.Join(faults...)
}

// addPresets lets a policy that has a preset's name, or extends one, take its place.
func (l *loadedPolicies) addPresets() error {
	for _, name := range autoPresets() {
		replaces := func(policy *policies.FieldPolicy) bool { return policy.Name == name || policy.Base() == name }
		if i := slices.IndexFunc(l.named, replaces); i >= 0 {
			l.auto = append(l.auto, l.named[i])
			l.named = slices.Delete(l.named, i, i+1)
			continue
		}
		preset, err := policies.Load(name)
		if err != nil {
			return err
		}
		l.auto = append(l.auto, preset...)
	}
	return nil
}

// addOwnerUser takes text before a = for a policy only if it is one's name, because a user's name may have a = too.
func (l *loadedPolicies) addOwnerUser(argument string) error {
	name, user, paired := strings.Cut(argument, "=")
	targets := slices.DeleteFunc(l.all(), func(policy *policies.FieldPolicy) bool { return policy.Name != name && policy.Base() != name })
	switch {
	case paired && len(targets) == 0 && (slices.Contains(policies.Presets(), name) || strings.HasPrefix(user, "system:")):
		return fmt.Errorf("--owner-user %s: no --policy is named %s", argument, name)
	case !paired || len(targets) == 0:
		user, targets = argument, l.all()
	}
	if strings.TrimSpace(user) == "" {
		return errors.New("--owner-user must not be blank")
	}
	for _, policy := range targets {
		policy.Spec.Owner.Users = append(policy.Spec.Owner.Users, user)
	}
	return nil
}
