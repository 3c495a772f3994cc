package flux

import (
	"context"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/helm"
	"github.com/fieldwatch/fieldwatch/policies"
)

// helmRelease passes over driftDetection.ignore, which an upgrade does not respect.
type helmRelease struct {
	Spec struct {
		Destination `json:",inline"`
		Upgrade     struct {
			Force           bool   `json:"force"`
			ServerSideApply string `json:"serverSideApply"`
		} `json:"upgrade"`
	} `json:"spec"`
}

// HelmController upgrades the release of a HelmRelease.
type HelmController struct{ *helm.Owner }

// Claim takes the objects that name a HelmRelease.
func (HelmController) Claim(_ context.Context, spec *policies.FieldPolicySpec, object *ownership.Object) (owner.Component, bool) {
	return helm.ComponentOf(spec, object), isGovernedBy(policies.HelmRelease, spec, object)
}

// Components returns none, because Helm lists the releases.
func (HelmController) Components(context.Context, string) ([]owner.Component, error) { return nil, nil }

// Run is an upgrade of the release.
func (c HelmController) Run(ctx context.Context, reading owner.Reading) *owner.Run {
	settingsOf := func(present *owner.Present) owner.Settings { return c.settings(ctx, present) }
	return c.RunBy(ctx, helm.Program{Run: "an upgrade", SettingsOf: settingsOf}, reading)
}

func (c HelmController) settings(ctx context.Context, present *owner.Present) owner.Settings {
	settings := c.Settings(ctx, present)
	key := governorOf(policies.HelmRelease, present.Ownership.Object)
	governor, isRead := owner.ReadGovernor[helmRelease](ctx, c.Cluster, key, present, &settings)
	if !isRead || !governor.Spec.governsHere(&settings) {
		return settings
	}
	applies, _ := habits.OwnersEntries(present.Ownership.Object, &present.Ownership.Spec.Owner)
	switch upgrade := governor.Spec.Upgrade; {
	case upgrade.ServerSideApply == "enabled":
		settings.Recorded = owner.MethodChoice{Method: policies.ServerSideForced, From: owner.FromGovernor}
	case upgrade.Force && len(applies) == 0:
		settings.Recorded = owner.MethodChoice{Method: policies.Replace, From: owner.FromGovernor}
		settings.Overwrites = owner.AllMetadata
	case upgrade.ServerSideApply == "disabled":
		settings.Recorded = owner.MethodChoice{Method: policies.ThreeWay, From: owner.FromGovernor}
	}
	return settings
}
