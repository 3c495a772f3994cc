// Package kubectl is `kubectl apply`, client-side or server-side.
package kubectl

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/generic"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Preset is the policy for the manifests that no other policy manages.
const Preset = "kubectl"

// The names under which kubectl applies.
const (
	clientSide = "kubectl-client-side-apply"
	serverSide = "kubectl"
)

// Owner keeps its last manifest in each object, and has no record of a whole.
type Owner struct{ generic.Owner }

// Claim goes by the owner's name.
func (Owner) Claim(_ context.Context, spec *policies.FieldPolicySpec, object *ownership.Object) (owner.Component, bool) {
	return generic.ComponentOf(spec, object), slices.Contains(spec.Owner.Managers, clientSide)
}

// Run deletes nothing, because kubectl prunes only when it is told to.
func (o Owner) Run(ctx context.Context, reading owner.Reading) *owner.Run {
	steps := owner.NewSteps(reading, owner.Actions{
		Present: func(present *owner.Present) owner.Action { return applyOf(present) },
		Dropped: func(present *owner.Present) owner.Action { return owner.MayDelete{Unchanged: applyOf(present)} },
		Missing: func(create owner.Create) owner.Action {
			create.IsStrict, create.History = true, owner.AsTold
			if create.Method == "" {
				create.Method, create.LastManifestIn = policies.ThreeWay, corev1.LastAppliedConfigAnnotation
			}
			return create
		},
	})
	return owner.NewRun("kubectl apply", reading, steps, owner.Overall{Notes: o.noteOnPruning(ctx, reading)})
}

func applyOf(present *owner.Present) *owner.Apply {
	applies, updates := habits.OwnersEntries(present.Ownership.Object, &present.Ownership.Spec.Owner)
	shown := owner.MethodChoice{Method: policies.ThreeWay, From: owner.FromEntries}
	// A client-side apply after a server-side one takes the annotation back.
	holders := present.Ownership.Object.Holders("metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	if len(applies) > 0 && !slices.Contains(holders, clientSide) {
		shown.Method = policies.ServerSide
	}
	if len(applies)+len(updates) == 0 && overrides(present) {
		// An edit can take all of a server-side apply's fields, and so its entry. One method would reset that edit, and the other fail.
		shown = owner.MethodChoice{}
	}
	choice := present.ChooseMethod(shown)
	settings := owner.Settings{Sender: clientSide, IsStrict: true}
	// The API server keeps the annotation current under a server-side kubectl.
	last, hasLast := owner.Decode(present.Live.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
	if choice.Method.IsServerSide() {
		settings.Sender = serverSide
	}
	if choice.Method.IsServerSide() && hasLast {
		last.SetNamespace(present.Namespace)
		settings.Record = &owner.Record{Last: last, IsRead: true, WasServerSide: true, Mark: (*unstructured.Unstructured).DeepCopy}
	}
	if choice.From == owner.FromFlag {
		settings.Listing = owner.Listed // The user vouches that kubectl applies it.
	}
	return owner.NewApply(present, choice, settings)
}

// overrides reports whether the manifest has another value for a field that the object has.
func overrides(present *owner.Present) bool {
	isReplaced := func(change shape.Change) bool {
		return len(change.Before) > 0 && len(change.After) > 0 && !change.MayBeDefaults()
	}
	return present.Given != nil && slices.ContainsFunc(present.Rehearser.Changes(present.Live, present.Given), isReplaced)
}
