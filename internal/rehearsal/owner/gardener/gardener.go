// Package gardener is Gardener's resource manager, which replaces the objects of a ManagedResource.
package gardener

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/generic"
	"github.com/fieldwatch/fieldwatch/policies"
)

const (
	originKey    = "resources.gardener.cloud/origin"
	recreatesKey = "resources.gardener.cloud/delete-on-invalid-update"
	keepsKey     = "resources.gardener.cloud/keep-object"
	modeKey      = "resources.gardener.cloud/mode"
)

var managedKind = schema.ParseGroupKind(string(policies.ManagedResource))

type managedResource struct {
	Spec struct {
		SecretRefs                   []corev1.LocalObjectReference `json:"secretRefs"`
		InjectLabels                 map[string]string             `json:"injectLabels"`
		ForceOverwriteLabels         bool                          `json:"forceOverwriteLabels"`
		ForceOverwriteAnnotations    bool                          `json:"forceOverwriteAnnotations"`
		DeletePersistentVolumeClaims bool                          `json:"deletePersistentVolumeClaims"`
	} `json:"spec"`
	Status struct {
		Resources           []managedObject `json:"resources"`
		SecretsDataChecksum string          `json:"secretsDataChecksum"`
	} `json:"status"`
}

// managedObject has the labels and annotations of the object's last manifest.
type managedObject struct {
	corev1.ObjectReference `json:",inline"`
	Labels                 map[string]string `json:"labels"`
	Annotations            map[string]string `json:"annotations"`
}

// Owner is the resource manager.
type Owner struct {
	generic.Owner
	// known has a function for each ManagedResource that reads it once.
	known sync.Map
}

// known is what has been read of a ManagedResource and its Secrets.
type known struct {
	manifests
	listed map[cluster.Key]managedObject
	// inventory has what is listed, and what is in the Secrets.
	inventory       owner.Inventory
	component       owner.Component
	unknownSettings []string
	deletesClaims   bool
	err             error
}

// read returns the zero value if the ManagedResource cannot be read. Each object's settings report that.
func (o *Owner) read(ctx context.Context, name types.NamespacedName) known {
	load, _ := o.known.LoadOrStore(name, sync.OnceValue(func() (k known) {
		key := cluster.Key{GroupKind: managedKind, Namespace: name.Namespace, Name: name.Name}
		managed, err := cluster.GetOnce[managedResource](ctx, o.Cluster, key)
		if err != nil {
			return k
		}
		k.manifests, k.err = readManifests(ctx, o.Cluster, managed)
		k.unknownSettings = owner.UnknownFields(managed.Metadata, managedResourceFields)
		k.deletesClaims = managed.Content.Spec.DeletePersistentVolumeClaims
		k.listed, k.inventory = map[cluster.Key]managedObject{}, owner.Inventory{}
		for _, listed := range managed.Content.Status.Resources {
			key := cluster.Key{GroupKind: listed.GroupVersionKind().GroupKind(), Namespace: listed.Namespace, Name: listed.Name}
			k.listed[key], k.inventory[key] = listed, ""
		}
		maps.Copy(k.inventory, k.byKey)
		k.component = generic.Governed("", managed.Metadata, "", k.inventory)
		return k
	}))
	return load.(func() known)()
}

// Claim takes the objects that name their ManagedResource. One without any object here may serve another cluster, and so is no component.
func (o *Owner) Claim(ctx context.Context, spec *policies.FieldPolicySpec, object *ownership.Object) (owner.Component, bool) {
	component := generic.ComponentOf(spec, object)
	key, hasOrigin := originOf(object)
	if !hasOrigin || !slices.Contains(spec.Owner.GovernedBy, policies.ManagedResource) {
		return component, false
	}
	k := o.read(ctx, types.NamespacedName{Namespace: strings.Clone(key.Namespace), Name: strings.Clone(key.Name)})
	if len(k.inventory) > 0 || k.err != nil {
		component.Namespace, component.Governor = k.component.Namespace, k.component.Governor
	}
	return component, true
}

// originOf reads NAMESPACE/NAME, which follows CLUSTER: if the ManagedResource may be in another cluster.
func originOf(object *ownership.Object) (key cluster.Key, found bool) {
	origin := object.Annotations[originKey]
	key.GroupKind = managedKind
	key.Namespace, key.Name, found = strings.Cut(origin[strings.LastIndex(origin, ":")+1:], "/")
	return key, found
}

// Inventory has the manifests too, for a user who may read Secrets.
func (o *Owner) Inventory(ctx context.Context, component owner.Component) (owner.Inventory, error) {
	if !component.IsGoverned() {
		return nil, nil
	}
	k := o.read(ctx, component.Governor)
	return k.inventory, k.err
}

// Mark adds the origin.
func (*Owner) Mark(component owner.Component, object *unstructured.Unstructured) *unstructured.Unstructured {
	marked := object.DeepCopy()
	if component.IsGoverned() && marked.GetAnnotations()[originKey] == "" {
		owner.SetMarker(marked.Object, "annotations", originKey, component.Name)
	}
	return marked
}

// Run is a reconcile of the ManagedResource.
func (o *Owner) Run(ctx context.Context, reading owner.Reading) *owner.Run {
	controller := generic.Controller{Run: "a reconcile", Prunes: prunes}
	var k known
	if reading.Component.IsGoverned() {
		k, controller.Inventory = o.read(ctx, reading.Component.Governor), owner.Inventory{}
	}
	controller.UnknownSettings = append(reading.UnknownAnnotations(annotations), k.unknownSettings...)
	for key := range k.listed {
		controller.Inventory[key] = ""
	}
	reading.Missing = slices.DeleteFunc(slices.Clone(reading.Missing), func(missing owner.Missing) bool {
		return missing.Manifest != nil && missing.Manifest.GetAnnotations()[modeKey] == "Ignore"
	})
	controller.SettingsOf = func(present *owner.Present) owner.Settings {
		settings := o.settings(ctx, present)
		switch stored := k.byKey.Manifest(present.Key); {
		case stored != nil && k.areApplied:
			settings.Record = &owner.Record{Last: stored, IsRead: true, Mark: (*unstructured.Unstructured).DeepCopy}
		case present.Given == nil:
			present.Given = stored
		}
		last := k.listed[present.Key]
		settings.SentBefore = map[string]map[string]string{"labels": last.Labels, "annotations": last.Annotations}
		isOnlyCreated := present.Given == nil && present.Ownership.Spec.Owner.Applies.CreatesOnly.AreOn(nil, last.Annotations)
		if isOnlyCreated || (present.Given != nil && present.Given.GetAnnotations()[modeKey] == "Ignore") {
			settings.Recorded = owner.MethodChoice{Method: policies.NoMethod, From: owner.FromPolicy}
		}
		return settings
	}
	return controller.RunOn(reading)
}

func prunes(present *owner.Present) habits.Answer {
	return habits.Certainly(!isKept(present.Live))
}

func isKept(live *unstructured.Unstructured) bool {
	keeps, _ := strconv.ParseBool(live.GetAnnotations()[keepsKey]) // Gardener takes any other text for false too.
	return keeps
}

// Uninstalls spares an object of another origin, because the ManagedResource may be for another cluster.
func (o *Owner) Uninstalls(ctx context.Context, before, after *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	if cluster.KeyOf(before).GroupKind.String() == "StatefulSet.apps" && after == nil {
		return o.claimsGoneWith(ctx, before)
	}
	keepsAll, _, _ := unstructured.NestedBool(before.Object, "spec", "keepObjects")
	if cluster.KeyOf(before).GroupKind != managedKind || after != nil || keepsAll {
		return nil, nil
	}
	name := types.NamespacedName{Namespace: before.GetNamespace(), Name: before.GetName()}
	return o.Existing(ctx, o.read(ctx, name).inventory, func(live *unstructured.Unstructured) bool {
		return isKept(live) || !strings.HasSuffix(":"+live.GetAnnotations()[originKey], ":"+name.String())
	})
}

func (o *Owner) settings(ctx context.Context, present *owner.Present) owner.Settings {
	settings := o.Settings(ctx, present)
	isToldToRecreate, _ := strconv.ParseBool(present.Annotation(recreatesKey)) // As above.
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
	return settings
}
