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
	run := o.RunBy(ctx, program, reading)
	if !reading.IsGate && reading.Component.HasRecord() {
		run.Notes = append(run.Notes, reason.Reason{Code: reason.UnchangedRender})
	}
	return run
}

// RunBy is Run for any program.
func (o *Owner) RunBy(ctx context.Context, program Program, reading owner.Reading) *owner.Run {
	if !reading.Component.HasRecord() {
		return generic.Controller{Run: program.Run, SettingsOf: program.SettingsOf}.RunOn(reading)
	}
	u := upgrade{program: program, cluster: o.Cluster, rendering: o.renderingOf(reading.Component), chosen: reading.ChosenMethod}
	u.mark = func(manifest *unstructured.Unstructured) *unstructured.Unstructured {
		return o.Mark(reading.Component, manifest)
	}
	release, err := o.Releases.Open(ctx, reading.Component.Record)
	mayBeInstall := u.rendering.isFromHelm && !u.rendering.isOfDryRun() && reading.IsWhole
	u.isInstall = u.rendering.IsInstall || (mayBeInstall && errors.Is(err, ErrNotInstalled))
	switch {
	case u.rendering.Failure != "":
		run := owner.NewRun(program.Run, reading, owner.Actions{})
		if err == nil {
			run.Obstacle = release.obstacle(o.Cluster.Kinds)
		}
		run.Obstacle.Code, run.Obstacle.Message = cmp.Or(run.Obstacle.Code, reason.OwnDryRunFails), u.rendering.Failure
		return run
	case u.isInstall:
		u.release = &Release{Name: reading.Component.Record, IsServerSide: true, IsDeployed: true}
	case err != nil:
		return blindUpgrade{program: program, mark: u.mark}.run(reading, err)
	default:
		u.release = release
	}
	return u.run(ctx, reading)
}
