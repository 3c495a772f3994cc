package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/policies"
)

// optInSelector is the chart's default for namespaces and for objects.
const optInSelector = "fieldwatch.dev/audit=enabled"

// policyFlags are shared by serve and scan.
type policyFlags struct {
	sources     []string
	ownerUsers  []string
	clusterName string
}

func (f *policyFlags) addTo(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.sources, "policy", []string{"kyma"}, "a preset's `name` or a policy file, for objects that no binding matches (repeatable)")
	flags.StringArrayVar(&f.ownerUsers, "owner-user", nil, "a `user` that the owner authenticates as, added to each --policy (repeatable)")
	flags.StringVar(&f.clusterName, "cluster-name", "", "the `name` to put in each record's cluster key")
}

// load reports the faults of all sources at once.
func (f *policyFlags) load() ([]*policies.FieldPolicy, error) {
	var all []*policies.FieldPolicy
	var faults []error
	if slices.ContainsFunc(f.ownerUsers, func(user string) bool { return strings.TrimSpace(user) == "" }) {
		faults = append(faults, errors.New("--owner-user must not be blank"))
	}
	names := map[string]bool{}
	for _, source := range f.sources {
		loaded, err := policies.Load(source)
		faults = append(faults, err)
		for _, policy := range loaded {
			if names[policy.Name] {
				faults = append(faults, fmt.Errorf("policy %s: the name %q is given twice", source, policy.Name))
			}
			names[policy.Name] = true
			policy.Spec.Owner.Users = append(policy.Spec.Owner.Users, f.ownerUsers...)
			all = append(all, policy)
		}
	}
	return all, errors.Join(faults...)
}

// parseOptIn reads a selector of the chart's, where an empty one opts nothing in.
func parseOptIn(flag, text string) (labels.Selector, error) {
	if text == "" {
		return labels.Nothing(), nil
	}
	selector, err := labels.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	return selector, nil
}

func checkFormat(format string, formats ...string) error {
	if !slices.Contains(formats, format) {
		return fmt.Errorf("unknown output format %q; use %s", format, strings.Join(formats, ", "))
	}
	return nil
}
