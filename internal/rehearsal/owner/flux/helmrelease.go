package flux

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/generic"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/helm"
	"github.com/fieldwatch/fieldwatch/policies"
)

const helmManager = "helm-controller"

type helmRelease struct {
	Spec struct {
		Destination      `json:",inline"`
		StorageNamespace string         `json:"storageNamespace"`
		Suspend          bool           `json:"suspend"`
		CommonMetadata   commonMetadata `json:"commonMetadata"`
		Upgrade          struct {
			Force                bool   `json:"force"`
			ServerSideApply      string `json:"serverSideApply"`
			DisableTakeOwnership bool   `json:"disableTakeOwnership"`
			DisableHooks         bool   `json:"disableHooks"`
		} `json:"upgrade"`
		DriftDetection struct {
			Mode   string      `json:"mode"`
			Ignore ignoreRules `json:"ignore"`
		} `json:"driftDetection"`
	} `json:"spec"`
	Status struct {
		StorageNamespace string `json:"storageNamespace"`
		// History has the latest revision first.
		History []struct {
			Name      string `json:"name"`
			Namespace string `json:"namespace"`
		} `json:"history"`
	} `json:"status"`
}

// HelmController upgrades the release of a HelmRelease, and corrects its drift if it is told to.
type HelmController struct{ *helm.Owner }

// read returns the defaults for one that cannot be read, which each object's settings report, or that is for another cluster.
func (c HelmController) read(ctx context.Context, key cluster.Key) *helmRelease {
	if governor, err := cluster.GetOnce[helmRelease](ctx, c.Cluster, key); err == nil && governor.Content.Spec.KubeConfig == nil {
		return &governor.Content
	}
	return &helmRelease{}
}

// Claim takes the objects that name a HelmRelease. Their release is stored where that is, wherever they are.
func (c HelmController) Claim(ctx context.Context, spec *policies.FieldPolicySpec, object *ownership.Object) (owner.Component, bool) {
	if !isGovernedBy(policies.HelmRelease, spec, object) {
		return owner.Component{}, false
	}
	key, release := governorOf(policies.HelmRelease, object.Labels), helm.ReleaseOf(object.Annotations)
	component := c.read(ctx, key).componentOf(types.NamespacedName{Namespace: key.Namespace, Name: key.Name}, release)
	component.Name = strings.Clone(spec.ComponentOf(object))
	component.Namespace = cmp.Or(component.Namespace, strings.Clone(object.Namespace))
	return component, true
}

// componentOf goes by the status if the release is zero, as it is for an object that has lost Helm's annotations.
func (h *helmRelease) componentOf(governor, release types.NamespacedName) owner.Component {
	if release.Name == "" && len(h.Status.History) > 0 {
		release = types.NamespacedName{Namespace: h.Status.History[0].Namespace, Name: h.Status.History[0].Name}
	}
	component := owner.Component{Name: governor.Name, Namespace: release.Namespace, Governor: governor}
	if release.Name != "" {
		component.Record.Namespace = cmp.Or(h.Status.StorageNamespace, h.Spec.StorageNamespace, governor.Namespace)
		component.Record.Name = release.Name
	}
	return component
}

// Components returns the HelmReleases that have installed something in this cluster.
func (c HelmController) Components(ctx context.Context, namespace string) (components []owner.Component, _ error) {
	all, err := generic.Governors[helmRelease](ctx, c.Cluster, policies.HelmRelease, namespace)
	for _, governor := range all {
		name := types.NamespacedName{Namespace: governor.Metadata.Namespace, Name: governor.Metadata.Name}
		component := governor.Content.componentOf(name, types.NamespacedName{})
		if component.HasRecord() && governor.Content.Spec.KubeConfig == nil {
			components = append(components, component)
		}
	}
	return components, err
}

// Mark adds the two labels to Helm's markers.
func (c HelmController) Mark(component owner.Component, object *unstructured.Unstructured) *unstructured.Unstructured {
	return marked(policies.HelmRelease, component, c.Owner.Mark(component, object))
}

// Uninstalls knows that a release goes with its HelmRelease, and also when that gives it another name, place or chart.
func (c HelmController) Uninstalls(ctx context.Context, before, after *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	key := cluster.KeyOf(before)
	if key.GroupKind.String() != string(policies.HelmRelease) || (after != nil && !reinstalls(before, after)) {
		return nil, nil
	}
	governor, err := cluster.GetOnce[helmRelease](ctx, c.Cluster, key)
	if err != nil || governor.Content.Spec.Suspend || governor.Content.Spec.KubeConfig != nil {
		return nil, err
	}
	component := governor.Content.componentOf(types.NamespacedName{Namespace: key.Namespace, Name: key.Name}, types.NamespacedName{})
	release, err := c.Releases.Open(ctx, component.Record)
	if errors.Is(err, helm.ErrNotInstalled) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return c.Existing(ctx, release.Manifests, release.OutlastsUninstall)
}

func reinstalls(before, after *unstructured.Unstructured) bool {
	was, _, _ := unstructured.NestedString(before.Object, "spec", "chart", "spec", "chart")
	is, _, _ := unstructured.NestedString(after.Object, "spec", "chart", "spec", "chart")
	strategy, _, _ := unstructured.NestedString(after.Object, "spec", "upgrade", "chartNameChangeStrategy")
	// In a git repository a chart has a path, which ends in its name.
	isOtherChart := was != "" && is != "" && path.Base(was) != path.Base(is) && strategy != "InPlaceUpdate"
	return isOtherChart || releaseOf(before) != releaseOf(after)
}

// releaseOf returns the name of a HelmRelease's release, its namespace, and that of its record.
func releaseOf(resource *unstructured.Unstructured) [3]string {
	setting := func(key string) string {
		text, _, _ := unstructured.NestedString(resource.Object, "spec", key)
		return text
	}
	target := setting("targetNamespace")
	return [3]string{
		cmp.Or(setting("releaseName"), strings.TrimPrefix(target+"-"+resource.GetName(), "-")),
		cmp.Or(target, resource.GetNamespace()), cmp.Or(setting("storageNamespace"), resource.GetNamespace()),
	}
}

// Run is a reconcile if that corrects drift and there are no next manifests. Otherwise it is an upgrade.
func (c HelmController) Run(ctx context.Context, reading owner.Reading) *owner.Run {
	key := keyOf(policies.HelmRelease, reading.Component)
	content := c.read(ctx, key)
	upgrade, drift := content.Spec.Upgrade, content.Spec.DriftDetection
	program := helm.Program{
		Run: "an upgrade", Source: owner.FromGovernor, Unlocks: true,
		Flags: helm.Flags{TakesOwnership: !upgrade.DisableTakeOwnership, SkipsHooks: upgrade.DisableHooks},
		UnknownSettings: append(reading.UnknownAnnotations(helmAnnotations),
			unknownFieldsOf[helmRelease](ctx, c.Cluster, key, helmReleaseFields)...),
	}
	release, err := c.Releases.Open(ctx, reading.Component.Record)
	isServerSide := err != nil || release.IsServerSide
	if upgrade.ServerSideApply == "enabled" || upgrade.ServerSideApply == "disabled" {
		isServerSide = upgrade.ServerSideApply == "enabled"
		program.IsServerSide = &isServerSide
	}
	program.Flags.Replaces = upgrade.Force && !isServerSide && !reading.ChosenMethod.IsServerSide()
	isAboutUpgrade, isDeployed := reading.IsGate || reading.ChosenMethod != "", err == nil && release.Status == "deployed"
	corrects := drift.Mode == "enabled" && isDeployed && !isAboutUpgrade
	start := printable.Command("flux", "reconcile", "helmrelease", key.Name, "-n", key.Namespace)
	switch {
	case corrects:
		program.Run, program.Flags = "a reconcile", helm.Flags{SkipsHooks: true}
	case drift.Mode == "enabled" || drift.Mode == "warn":
		start = "change its chart or its values" // While it sees drift, it passes over a forced upgrade.
	default:
		start += " --force"
	}
	program.SettingsOf = func(present *owner.Present) owner.Settings {
		settings := c.Settings(ctx, present)
		governor, isRead := owner.ReadGovernor[helmRelease](ctx, c.Cluster, key, present, &settings)
		if isRead && governor.Spec.governsHere(&settings) {
			settings.Governor.Run, settings.Governor.Start = program.Run, start
		}
		if corrects {
			correctDrift(&settings, present, drift.Ignore)
		}
		return settings
	}
	// In a release, the labels are a part of each manifest.
	reading = reading.WithManifests(func(manifest *unstructured.Unstructured) *unstructured.Unstructured {
		return content.Spec.CommonMetadata.on(marked(policies.HelmRelease, reading.Component, manifest))
	})
	return c.RunBy(ctx, program, reading)
}

// correctDrift describes a reconcile. It patches in what the dry run of a forced apply shows, under either method of the release.
func correctDrift(settings *owner.Settings, present *owner.Present, ignored ignoreRules) {
	settings.Recorded = owner.MethodChoice{Method: policies.ServerSideForced, From: owner.FromGovernor}
	settings.Sender, settings.IsPatchedIn = helmManager, true
	ignored.addTo(settings, present.Live)
	if hasMarker(present.Live, "helm.toolkit.fluxcd.io/driftDetection", "disabled") || slices.Contains(settings.Ignored, "") {
		settings.Recorded.Method, settings.Ignored = policies.NoMethod, nil
	}
}
