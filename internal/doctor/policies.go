package doctor

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/policies"
	"github.com/fieldwatch/fieldwatch/policies/cluster"
)

func (e *examination) checkPolicies(ctx context.Context) {
	stored, err := cluster.Read(ctx, e.cluster.Objects)
	if err != nil && !apierrors.IsNotFound(err) {
		e.say(Unknown, "policies", "", "Could not read them: %v", err)
		return
	}
	before := len(e.checks)
	for _, policy := range stored.Policies {
		e.checkReady("fieldpolicy", policy.Name, policy.Generation, policy.Status)
		if !stored.Binds(policy.Name) {
			e.say(Warning, "policies", "", "The fieldpolicy %s has no effect, because no FieldPolicyBinding names it.", policy.Name)
		}
	}
	for _, binding := range stored.Bindings {
		e.checkReady("fieldpolicybinding", binding.Name, binding.Generation, binding.Status)
	}
	if count := len(stored.Policies) + len(stored.Bindings); count == 0 {
		e.say(OK, "policies", "", "The cluster stores none, so the policies that the chart names judge every object.")
	} else if len(e.checks) == before {
		e.say(OK, "policies", "", "Of %s, each is ready.", printable.Count(count, "stored object"))
	}
}

func (e *examination) checkReady(kind, name string, generation int64, status policies.Status) {
	switch ready := meta.FindStatusCondition(status.Conditions, "Ready"); {
	case ready == nil || ready.ObservedGeneration != generation:
		e.say(Fault, "policies", e.kubectl("logs deployment/"+e.name), "No replica has read the latest %s %s.", kind, name)
	case !meta.IsStatusConditionTrue(status.Conditions, "Ready"):
		e.say(Fault, "policies", "kubectl edit "+kind+" "+name, "The %s %s has no effect. %s: %s", kind, name, ready.Reason, ready.Message)
	}
}
