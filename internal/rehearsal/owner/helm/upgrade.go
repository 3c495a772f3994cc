package helm

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/generic"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Run is the release's next upgrade.
func (o *Owner) Run(ctx context.Context, reading owner.Reading) *owner.Run {
	return o.RunWith(ctx, "helm upgrade", reading, func(present *owner.Present) owner.Settings { return o.Settings(ctx, present) })
}

// RunWith is Run for a program whose own resources say more about each object.
func (o *Owner) RunWith(
	ctx context.Context, name string, reading owner.Reading, settingsOf func(*owner.Present) owner.Settings,
) *owner.Run {
	if !reading.Component.HasRecord() {
		return generic.RunWith(name, reading, settingsOf)
	}
	mark := func(manifest *unstructured.Unstructured) *unstructured.Unstructured {
		return o.Mark(reading.Component, manifest)
	}
	release, err := o.Releases.Open(ctx, reading.Component.Record)
	if err != nil {
		return blindUpgrade{settingsOf: settingsOf, mark: mark}.run(name, reading)
	}
	u := upgrade{release: release, settingsOf: settingsOf, mark: mark}
	run := owner.NewRun(name, reading, owner.Actions{Present: u.update, Dropped: u.drop, Missing: u.create})
	run.Obstacle = release.obstacle(o.Cluster.Kinds)
	return run
}

// obstacle is what Helm checks before it looks at any object.
func (r *Release) obstacle(kinds *cluster.Kinds) reason.Reason {
	if r.Pending != "" {
		return reason.Reason{Code: reason.Pending, About: r.Pending}
	}
	for _, kind := range r.kinds {
		if _, err := kinds.Resource(kind.GroupKind(), kind.GroupVersion().String()); errors.Is(err, cluster.ErrNotServed) {
			return reason.Reason{Code: reason.RecordNotServed, About: kind.GroupVersion().String() + " " + kind.Kind}
		}
	}
	return reason.Reason{}
}

// upgrade is one of a release that has been read.
type upgrade struct {
	release    *Release
	settingsOf func(*owner.Present) owner.Settings
	mark       func(*unstructured.Unstructured) *unstructured.Unstructured
}

func (u upgrade) create(missing owner.Missing) owner.Action {
	history := owner.NeverSent
	if u.release.Manifests.Has(missing.Key) {
		history = owner.SentBefore
	}
	return owner.Create{Manifest: missing.Manifest, Server: missing.Server, History: history}
}

func (u upgrade) update(present *owner.Present) owner.Action {
	isNewInChart := present.Given != nil && !u.release.Manifests.Has(present.Key)
	switch {
	case !isNewInChart || u.release.mayAdopt(present.Live):
		return u.apply(present)
	case present.Kind == "CustomResourceDefinition":
		return owner.Unknown{Why: reason.Reason{Code: reason.MayBeFromCRDs}}
	default:
		return owner.Fail{Why: reason.Reason{Code: reason.NotAdoptable}}
	}
}

func (r *Release) mayAdopt(live *unstructured.Unstructured) bool {
	return live.GetLabels()[managedByKey] == "Helm" && ReleaseOf(live.GetAnnotations()) == r.Name
}

func (u upgrade) drop(present *owner.Present) owner.Action {
	if present.Live.GetAnnotations()["helm.sh/resource-policy"] == "keep" {
		return owner.Keep{Unchanged: u.apply(present)}
	}
	return owner.Delete{Unchanged: u.apply(present)}
}

func (u upgrade) apply(present *owner.Present) *owner.Apply {
	settings := u.settingsOf(present)
	settings.Record = &owner.Record{Last: u.release.Manifests.Manifest(present.Key), Mark: u.mark, WasServerSide: u.release.WasServerSide}
	recorded := owner.MethodChoice{Method: policies.ThreeWay, From: owner.FromRelease}
	if u.release.IsServerSide {
		recorded.Method = habits.ServerSide(&present.Ownership.Spec.Owner)
	}
	recorded = cmp.Or(settings.Recorded, recorded)
	if present.Given == nil && settings.Record.Last == nil {
		// An earlier revision left it behind, or it is a copy.
		recorded = owner.MethodChoice{Method: policies.NoMethod, From: owner.FromRelease}
	}
	return owner.NewApply(present, chooseMethod(present, recorded), settings)
}

// chooseMethod knows that Helm forces only when it is told to, and has its own way with custom kinds.
func chooseMethod(present *owner.Present, recorded owner.MethodChoice) owner.MethodChoice {
	choice := present.ChooseMethod(recorded)
	choice.MayForce = false
	if choice.Method == policies.ThreeWay {
		choice.Method = habits.HelmClientSide(present.GroupKind)
	}
	return choice
}
