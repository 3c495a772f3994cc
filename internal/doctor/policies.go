package doctor

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/policies"
	"github.com/fieldwatch/fieldwatch/policies/cluster"
)

func (e *examination) checkPolicies(ctx context.Context, latest heartbeats) {
	e.checkPodsPolicies(latest)
	stored, err := cluster.Read(ctx, e.cluster.Objects)
	switch {
	case apierrors.IsNotFound(err):
		e.say(Fault, "policies", run("kubectl apply --server-side -f manifests/chart/crds"),
			"The CRDs are missing, so no policy can be stored, and the replicas cannot show that the API server reaches them.")
	case err != nil:
		e.say(Unknown, "policies", noRemedy, "Could not read them: %v", err)
	default:
		e.checkStoredPolicies(stored)
	}
}

func (e *examination) checkPodsPolicies(latest heartbeats) {
	for _, pod := range latest.pods() {
		if latest[pod].PoliciesUnreadable {
			e.say(Fault, "policies", e.kubectl("logs "+pod), "%s cannot read its policies, and judges by what it last had.", pod)
		}
	}
	if behind := latest.podsBehind(e.installed.Digest); len(behind) > 0 {
		e.say(Warning, "policies", noRemedy,
			"The chart's policies and users are not in force yet in %s. A pod takes them up within about a minute.", strings.Join(behind, ", "))
	}
}

func (e *examination) checkStoredPolicies(stored policies.File) {
	for _, policy := range stored.Policies {
		e.checkReady("fieldpolicy", policy.Name, policy.Generation, policy.Status)
		if !stored.Binds(policy.Name) {
			e.say(Warning, "policies", noRemedy, "The fieldpolicy %s has no effect, because no FieldPolicyBinding names it.", policy.Name)
		}
	}
	for _, binding := range stored.Bindings {
		e.checkReady("fieldpolicybinding", binding.Name, binding.Generation, binding.Status)
	}
	switch count := len(stored.Policies) + len(stored.Bindings); {
	case e.hasSpokenOf("policies"):
	case count == 0:
		e.say(OK, "policies", noRemedy, "The cluster stores none, so the policies that the chart names judge every object.")
	default:
		e.say(OK, "policies", noRemedy, "Of %s, each is ready.", printable.Count(count, "stored object"))
	}
}

func (e *examination) checkReady(kind, name string, generation int64, status policies.Status) {
	switch ready := meta.FindStatusCondition(status.Conditions, "Ready"); {
	case ready == nil || ready.ObservedGeneration != generation:
		e.say(Fault, "policies", e.kubectl("logs deployment/"+e.name), "No replica has read the latest %s %s.", kind, name)
	case !meta.IsStatusConditionTrue(status.Conditions, "Ready"):
		e.say(Fault, "policies", run("kubectl edit "+kind+" "+name), "The %s %s has no effect. %s: %s", kind, name, ready.Reason, ready.Message)
	}
}
