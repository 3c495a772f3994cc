package flux

import (
	"context"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/generic"
	"github.com/fieldwatch/fieldwatch/policies"
)

type kustomization struct {
	Spec struct {
		Destination `json:",inline"`
		Force       bool         `json:"force"`
		Ignore      []ignoreRule `json:"ignore"`
	} `json:"spec"`
}

// KustomizeController applies the objects of a Kustomization.
type KustomizeController struct{ generic.Owner }

// Claim takes the objects that name a Kustomization.
func (KustomizeController) Claim(_ context.Context, spec *policies.FieldPolicySpec, object *ownership.Object) (owner.Component, bool) {
	return generic.ComponentOf(spec, object), isGovernedBy(policies.Kustomization, spec, object)
}

// Run is a reconcile of the Kustomization.
func (c KustomizeController) Run(ctx context.Context, reading owner.Reading) *owner.Run {
	return generic.RunWith("a reconcile", reading, func(present *owner.Present) owner.Settings { return c.settings(ctx, present) })
}

func (c KustomizeController) settings(ctx context.Context, present *owner.Present) owner.Settings {
	settings := c.Settings(ctx, present)
	settings.Recreates = strings.EqualFold(present.Annotation("kustomize.toolkit.fluxcd.io/force"), "enabled")
	key := governorOf(policies.Kustomization, present.Ownership.Object)
	governor, isRead := owner.ReadGovernor[kustomization](ctx, c.Cluster, key, present, &settings)
	if !isRead || !governor.Spec.governsHere(&settings) {
		return settings
	}
	settings.Recreates = settings.Recreates || governor.Spec.Force
	for _, rule := range governor.Spec.Ignore {
		fits, err := rule.Target.fits(present.Live)
		if err != nil {
			settings.Unevaluated = reason.Reason{Code: reason.UnevaluatedRule, About: "spec.ignore", Message: err.Error()}
		}
		if fits {
			settings.Ignored = append(settings.Ignored, rule.Paths...)
		}
	}
	return settings
}
