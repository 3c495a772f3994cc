package helm

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/generic"
)

// Program is Helm's own command, or a program that has Helm built in.
type Program struct {
	// Run is what its users call an upgrade.
	Run   string
	Flags Flags
	// IsServerSide, if set, overrules the release's method.
	IsServerSide *bool
	// Source is where those two are known from.
	Source owner.Source
	// Unlocks is true if it upgrades a release that is pending.
	Unlocks bool
	// SettingsOf is what its own resources say about an object.
	SettingsOf func(*owner.Present) owner.Settings
	// Notes say what any run of it rests on.
	Notes []reason.Reason
	// UnknownSettings are those of its own resources.
	UnknownSettings []string
}

// Run is the release's next upgrade, or its install.
func (o *Owner) Run(ctx context.Context, reading owner.Reading) *owner.Run {
	rendering := o.renderingOf(reading.Component)
	program := Program{Run: "helm upgrade", Flags: rendering.Flags, Source: owner.FromCommand}
	program.SettingsOf = func(present *owner.Present) owner.Settings {
		settings := o.Settings(ctx, present)
		if rendering.isOfDryRun() {
			settings.Sender = manager
		}
		return settings
	}
	if rendering.isOfDryRun() {
		program.IsServerSide = new(revision{ApplyMethod: rendering.ApplyMethod}.isServerSide())
	}
	if !reading.IsGate && reading.Component.HasRecord() {
		program.Notes = []reason.Reason{{Code: reason.UnchangedRender}}
	}
	return o.RunBy(ctx, program, reading)
}

// RunBy is Run for any program.
func (o *Owner) RunBy(ctx context.Context, program Program, reading owner.Reading) *owner.Run {
	if !reading.Component.HasRecord() {
		return generic.Controller{Run: program.Run, SettingsOf: program.SettingsOf, Notes: program.Notes}.RunOn(reading)
	}
	u := upgrade{program: program, cluster: o.Cluster, rendering: o.renderingOf(reading.Component), chosen: reading.ChosenMethod}
	u.mark = func(manifest *unstructured.Unstructured) *unstructured.Unstructured {
		return o.Mark(reading.Component, manifest)
	}
	release, err := o.Releases.Open(ctx, reading.Component.Record)
	mayBeInstall := u.rendering.isFromHelm && !u.rendering.isOfDryRun() && reading.IsWhole
	u.isInstall = u.rendering.IsInstall || (mayBeInstall && errors.Is(err, ErrNotInstalled))
	u.release = release
	if u.isInstall || err != nil {
		u.release = &Release{Name: reading.Component.Record, IsServerSide: true, IsDeployed: true}
	}
	u.store = cmp.Or(u.release.basis.Kind, o.Releases.kindOfNew())
	switch {
	case !u.rendering.Failure.IsZero():
		return owner.NewRun(program.Run, reading, nil, u.afterFailedDryRun(ctx))
	case err != nil && !u.isInstall:
		return blindUpgrade{program: program, mark: u.mark}.run(reading, err)
	default:
		return u.run(ctx, reading)
	}
}

// afterFailedDryRun takes a want of permission for a failure only if this user is the one who will run Helm.
func (u upgrade) afterFailedDryRun(ctx context.Context) owner.Overall {
	failure := u.rendering.Failure
	if failure.Code == reason.OwnDryRunForbidden {
		if isRunner, _ := u.tryStoring(ctx); !isRunner || u.rendering.isOfDryRunAccount {
			return owner.Overall{Doubts: []reason.Reason{failure}}
		}
		failure.Code = reason.OwnDryRunFails
	}
	return owner.Overall{Obstacle: cmp.Or(u.release.obstacle(u.cluster.Kinds), failure)}
}
