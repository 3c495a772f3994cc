// Package gardener is Gardener's resource manager, which replaces the objects of a ManagedResource.
package gardener

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/generic"
	"github.com/fieldwatch/fieldwatch/policies"
)

const (
	originKey    = "resources.gardener.cloud/origin"
	recreatesKey = "resources.gardener.cloud/delete-on-invalid-update"
)

type managedResource struct {
	Spec struct {
		InjectLabels              map[string]string `json:"injectLabels"`
		ForceOverwriteLabels      bool              `json:"forceOverwriteLabels"`
		ForceOverwriteAnnotations bool              `json:"forceOverwriteAnnotations"`
	} `json:"spec"`
	Status struct {
		Resources []managedObject `json:"resources"`
	} `json:"status"`
}

// managedObject has the annotations of the object's last manifest.
type managedObject struct {
	Kind        string            `json:"kind"`
	Namespace   string            `json:"namespace"`
	Name        string            `json:"name"`
	Annotations map[string]string `json:"annotations"`
}

// Owner is the resource manager.
type Owner struct{ generic.Owner }

// Claim takes the objects that name their ManagedResource.
func (Owner) Claim(_ context.Context, spec *policies.FieldPolicySpec, object *ownership.Object) (owner.Component, bool) {
	_, hasOrigin := originOf(object)
	return generic.ComponentOf(spec, object), hasOrigin && slices.Contains(spec.Owner.GovernedBy, policies.ManagedResource)
}

// originOf reads NAMESPACE/NAME, which follows CLUSTER: if the ManagedResource may be in another cluster.
func originOf(object *ownership.Object) (key cluster.Key, found bool) {
	origin := object.Annotations[originKey]
	key.GroupKind = schema.ParseGroupKind(string(policies.ManagedResource))
	key.Namespace, key.Name, found = strings.Cut(origin[strings.LastIndex(origin, ":")+1:], "/")
	return key, found
}

// Run is a reconcile of the ManagedResource.
func (o Owner) Run(ctx context.Context, reading owner.Reading) *owner.Run {
	return generic.RunWith("a reconcile", reading, func(present *owner.Present) owner.Settings { return o.settings(ctx, present) })
}

func (o Owner) settings(ctx context.Context, present *owner.Present) owner.Settings {
	settings := o.Settings(ctx, present)
	isToldToRecreate, _ := strconv.ParseBool(present.Annotation(recreatesKey)) // Gardener takes any other text for false too.
	settings.Recreates = isToldToRecreate || present.Live.Object["immutable"] == true

	key, _ := originOf(present.Ownership.Object)
	managed, isRead := owner.ReadGovernor[managedResource](ctx, o.Cluster, key, present, &settings)
	if !isRead {
		return settings
	}
	settings.AddedLabels = managed.Spec.InjectLabels
	if managed.Spec.ForceOverwriteLabels {
		settings.Overwrites = append(settings.Overwrites, "labels")
	}
	if managed.Spec.ForceOverwriteAnnotations {
		settings.Overwrites = append(settings.Overwrites, "annotations")
	}
	if present.Given == nil && managed.onlyCreated(present) {
		settings.Recorded = owner.MethodChoice{Method: policies.NoMethod, From: owner.FromPolicy}
	}
	return settings
}

// onlyCreated reports whether the object's last manifest told the resource manager to leave it alone.
func (m *managedResource) onlyCreated(present *owner.Present) bool {
	return slices.ContainsFunc(m.Status.Resources, func(listed managedObject) bool {
		isThis := listed.Kind == present.Kind && listed.Namespace == present.Namespace && listed.Name == present.Name
		return isThis && present.Ownership.Spec.Owner.Applies.CreatesOnly.AreOn(nil, listed.Annotations)
	})
}
