package analysis

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

// OptIn is the selectors by which a webhook is sent writes. Either may be nil.
type OptIn struct {
	Namespaces, Objects labels.Selector
}

// JudgeOptOut returns a finding if an update stops a namespace or an object from matching its selector, and otherwise nil.
// Unlike Judge, it also looks at what none of the policies manages, as is usual for a Namespace.
func JudgeOptOut(ctx context.Context, write Write, optIn OptIn, inForce ...*policies.FieldPolicy) (*Finding, error) {
	parsed, err := parse(write)
	if err != nil || !optIn.IsEndedBy(parsed.before, parsed.after) {
		return nil, err
	}
	if err := parsed.analyze(ctx); err != nil {
		return nil, err
	}
	parsed.Manager = parsed.effect.Manager
	for _, policy := range inForce {
		if j := newJudgement(parsed, policy); j.isManaged() {
			finding := j.finding(OptedOut)
			j.addAlert(&finding)
			return &finding, nil
		}
	}
	return unmanagedOptOut(parsed, inForce), nil
}

// unmanagedOptOut returns nil for a label that Kubernetes has copied from another object.
func unmanagedOptOut(write *parsedWrite, inForce []*policies.FieldPolicy) *Finding {
	isAllowed := slices.ContainsFunc(inForce, func(policy *policies.FieldPolicy) bool {
		j := newJudgement(write, policy)
		return j.isAllowedProgram()
	})
	if isAllowed || (write.before.Controlled && !isNamespace(write.before)) {
		return nil
	}
	return &Finding{
		Event:     OptedOut,
		Alert:     AlertOptedOut,
		Severity:  Critical,
		Object:    identify(write.after, &policies.FieldPolicySpec{}),
		Operation: Update,
		Manager:   write.Manager,
	}
}

// IsEndedBy lets fieldwatch's webhook skip JudgeOptOut for nearly every write. Other programs need not call it.
func (o OptIn) IsEndedBy(before, after *ownership.Object) bool {
	if before == nil || after == nil {
		return false
	}
	stopsMatching := func(selector labels.Selector) bool {
		return selector != nil && selector.Matches(labels.Set(before.Labels)) && !selector.Matches(labels.Set(after.Labels))
	}
	return stopsMatching(o.Objects) || (isNamespace(before) && stopsMatching(o.Namespaces))
}

func isNamespace(object *ownership.Object) bool {
	return object.GroupKind() == "Namespace"
}
