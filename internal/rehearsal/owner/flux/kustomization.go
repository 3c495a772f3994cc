package flux

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/generic"
	"github.com/fieldwatch/fieldwatch/policies"
)

// prefix starts the keys of the markers that kustomize-controller obeys.
const prefix = "kustomize.toolkit.fluxcd.io/"

type kustomization struct {
	Spec struct {
		Destination     `json:",inline"`
		TargetNamespace string         `json:"targetNamespace"`
		NamePrefix      string         `json:"namePrefix"`
		NameSuffix      string         `json:"nameSuffix"`
		Force           bool           `json:"force"`
		Prune           bool           `json:"prune"`
		Ignore          ignoreRules    `json:"ignore"`
		Suspend         bool           `json:"suspend"`
		DeletionPolicy  string         `json:"deletionPolicy"`
		CommonMetadata  commonMetadata `json:"commonMetadata"`
	} `json:"spec"`
	Status struct {
		Inventory *struct {
			Entries []struct {
				ID string `json:"id"`
			} `json:"entries"`
		} `json:"inventory"`
	} `json:"status"`
}

// inventory reads NAMESPACE_NAME_GROUP_KIND, in whose name a colon is written as two underscores.
// It is nil if there is none for this cluster.
func (k *kustomization) inventory() owner.Inventory {
	if k.Status.Inventory == nil || k.Spec.KubeConfig != nil {
		return nil
	}
	inventory := owner.Inventory{}
	for _, entry := range k.Status.Inventory.Entries {
		if parts := strings.Split(entry.ID, "_"); len(parts) >= 4 {
			last := len(parts) - 1
			name := strings.ReplaceAll(strings.Join(parts[1:last-1], "_"), "__", ":")
			inventory[cluster.Key{GroupKind: schema.GroupKind{Group: parts[last-1], Kind: parts[last]}, Namespace: parts[0], Name: name}] = ""
		}
	}
	return inventory
}

// KustomizeController applies the objects of a Kustomization.
type KustomizeController struct {
	generic.Owner
	// known has what has been worked out of each Kustomization, because each of its objects asks.
	known sync.Map
}

type knownKustomization struct {
	*kustomization
	component owner.Component
	inventory owner.Inventory
}

// read returns the zero value for one that cannot be read. Each object's settings report that.
func (c *KustomizeController) read(ctx context.Context, key cluster.Key) knownKustomization {
	if known, isKnown := c.known.Load(key); isKnown {
		return known.(knownKustomization)
	}
	governor, err := cluster.GetOnce[kustomization](ctx, c.Cluster, key)
	if err != nil {
		return knownKustomization{}
	}
	return c.remember(governor)
}

func (c *KustomizeController) remember(governor *cluster.Decoded[kustomization]) knownKustomization {
	known := knownKustomization{kustomization: &governor.Content, inventory: governor.Content.inventory()}
	known.component = generic.Governed(governor.Metadata.Name, governor.Metadata, known.Spec.TargetNamespace, known.inventory)
	c.known.Store(keyOf(policies.Kustomization, known.component), known)
	return known
}

// Claim takes the objects that name a Kustomization.
func (c *KustomizeController) Claim(ctx context.Context, spec *policies.FieldPolicySpec, object *ownership.Object) (owner.Component, bool) {
	component := generic.ComponentOf(spec, object)
	if !isGovernedBy(policies.Kustomization, spec, object) {
		return component, false
	}
	if known := c.read(ctx, governorOf(policies.Kustomization, object.Labels)); known.inventory != nil {
		component.Namespace, component.Governor = known.component.Namespace, known.component.Governor
	}
	return component, true
}

// Components returns the Kustomizations that have applied something to this cluster.
func (c *KustomizeController) Components(ctx context.Context, namespace string) (components []owner.Component, _ error) {
	all, err := generic.Governors[kustomization](ctx, c.Cluster, policies.Kustomization, namespace)
	for _, governor := range all {
		if known := c.remember(governor); known.inventory != nil {
			components = append(components, known.component)
		}
	}
	return components, err
}

// Inventory has no manifests.
func (c *KustomizeController) Inventory(ctx context.Context, component owner.Component) (owner.Inventory, error) {
	if !component.IsGoverned() {
		return nil, nil
	}
	return c.read(ctx, keyOf(policies.Kustomization, component)).inventory, nil
}

// Mark adds the two labels.
func (*KustomizeController) Mark(component owner.Component, object *unstructured.Unstructured) *unstructured.Unstructured {
	return marked(policies.Kustomization, component, object)
}

// Run is a reconcile of the Kustomization.
func (c *KustomizeController) Run(ctx context.Context, reading owner.Reading) *owner.Run {
	var known knownKustomization
	if reading.Component.IsGoverned() {
		known = c.read(ctx, keyOf(policies.Kustomization, reading.Component))
	}
	reading = reading.WithManifests(func(manifest *unstructured.Unstructured) *unstructured.Unstructured {
		return known.asSent(c.Mark(reading.Component, manifest))
	})
	return generic.Controller{
		Run: "a reconcile", Inventory: known.inventory, IsMask: isMask,
		UnknownSettings: append(reading.UnknownAnnotations(kustomizeAnnotations),
			unknownFieldsOf[kustomization](ctx, c.Cluster, keyOf(policies.Kustomization, reading.Component), kustomizationFields)...),
		SettingsOf: func(present *owner.Present) owner.Settings { return c.settings(ctx, present) },
		Prunes:     func(present *owner.Present) habits.Answer { return c.prunes(ctx, present) },
	}.RunOn(reading)
}

// isMask knows what `flux build` prints for a value of SOPS's, and that value as it is in git.
func isMask(value string) bool {
	return strings.Contains(value, "**SOPS**") || strings.HasPrefix(value, "ENC[")
}

// asSent does to a manifest what the controller does. The Kustomization may be nil.
func (k *kustomization) asSent(manifest *unstructured.Unstructured) *unstructured.Unstructured {
	sent := apply.WithoutUnknownFields(apply.WithStringDataEncoded(manifest))
	delete(sent.Object, "sops")
	if k == nil {
		return sent
	}
	return k.Spec.CommonMetadata.on(sent)
}

func isKept(live *unstructured.Unstructured) bool {
	return hasMarker(live, prefix+"prune", "disabled") || hasMarker(live, prefix+"reconcile", "disabled") ||
		hasMarker(live, prefix+"ssa", "Ignore")
}

// Uninstalls knows what goes with a Kustomization, and what it prunes because its spec gives that another name or namespace.
func (c *KustomizeController) Uninstalls(
	ctx context.Context, before, after *unstructured.Unstructured,
) ([]*unstructured.Unstructured, error) {
	if cluster.KeyOf(before).GroupKind.String() != string(policies.Kustomization) {
		return nil, nil
	}
	was := apply.Typed[kustomization](before)
	inventory := was.inventory()
	if after != nil {
		is := apply.Typed[kustomization](after)
		maps.DeleteFunc(inventory, func(key cluster.Key, _ string) bool { return !is.prunesAsMoved(key, &was) })
	} else if !was.takesObjectsAlong() {
		return nil, nil
	}
	return c.Existing(ctx, inventory, isKept)
}

// takesObjectsAlong goes by the deletion policy, whose default is to do as spec.prune says.
func (k *kustomization) takesObjectsAlong() bool {
	if policy := cmp.Or(k.Spec.DeletionPolicy, "MirrorPrune"); policy != "MirrorPrune" {
		return policy != "Orphan" && !k.Spec.Suspend
	}
	return k.Spec.Prune && !k.Spec.Suspend
}

// prunesAsMoved knows that Kustomize gives no prefix or suffix to a Namespace or a CRD, and renames a Namespace to the target.
func (k *kustomization) prunesAsMoved(key cluster.Key, earlier *kustomization) bool {
	isNamespace, place := key == cluster.NamespaceKey(key.Name), key.Namespace
	if isNamespace {
		place = key.Name
	}
	target := k.Spec.TargetNamespace
	isMoved := target != earlier.Spec.TargetNamespace && !slices.Contains([]string{place, ""}, target) && place != ""
	isRenamed := k.Spec.NamePrefix != earlier.Spec.NamePrefix || k.Spec.NameSuffix != earlier.Spec.NameSuffix
	keepsName := isNamespace || key.GroupKind == apply.DefinitionKind
	return k.Spec.Prune && (isMoved || (isRenamed && !keepsName))
}

func (c *KustomizeController) prunes(ctx context.Context, present *owner.Present) habits.Answer {
	known := c.read(ctx, governorOf(policies.Kustomization, present.Labels()))
	switch {
	case isKept(present.Live), present.Live.GetLabels()[prefix+"name"] == "": // It prunes only what has its labels.
		return habits.No
	case known.kustomization == nil || known.Spec.KubeConfig != nil:
		return habits.Perhaps
	default:
		return habits.Certainly(known.Spec.Prune)
	}
}

func (c *KustomizeController) settings(ctx context.Context, present *owner.Present) owner.Settings {
	settings := c.Settings(ctx, present)
	settings.TriesFirst = true
	settings.Recreates = hasMarker(present.Live, prefix+"force", "enabled") || hasMarker(present.Given, prefix+"force", "enabled")
	key := governorOf(policies.Kustomization, present.Labels())
	governor, isRead := owner.ReadGovernor[kustomization](ctx, c.Cluster, key, present, &settings)
	if isRead && governor.Spec.governsHere(&settings) {
		settings.Recorded = owner.MethodChoice{Method: policies.ServerSideForced, From: owner.FromGovernor}
		settings.Manager = "kustomize-controller"
		settings.Recreates = settings.Recreates || governor.Spec.Force
		governor.Spec.Ignore.addTo(&settings, present.Live)
	}
	return settings
}
