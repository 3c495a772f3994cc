// Package argocd is Argo CD's application controller, which syncs the objects of an Application.
package argocd

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/generic"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/helm"
	"github.com/fieldwatch/fieldwatch/policies"
)

const (
	manager      = "argocd-controller"
	trackingKey  = "argocd.argoproj.io/tracking-id"
	optionsKey   = "argocd.argoproj.io/sync-options"
	migrationKey = "argocd.argoproj.io/client-side-apply-migration-manager"
)

// Owner is the application controller.
type Owner struct {
	generic.Owner
	applications func() (applications, error)
}

// New reads the Applications when it first needs them.
func New(ctx context.Context, base generic.Owner) *Owner {
	return &Owner{Owner: base, applications: sync.OnceValues(func() (applications, error) { return readApplications(ctx, base.Cluster) })}
}

// Claim takes all that the policy manages. An object that has lost its tracking-id belongs to the Application that lists it.
func (o *Owner) Claim(_ context.Context, spec *policies.FieldPolicySpec, object *ownership.Object) (owner.Component, bool) {
	if !slices.Contains(spec.Owner.GovernedBy, policies.Application) {
		return owner.Component{}, false
	}
	if app := o.applicationOf(spec, object); app != nil {
		return app.component, true
	}
	return generic.ComponentOf(spec, object), true
}

// Components returns the Applications of this cluster.
func (o *Owner) Components(context.Context, string) (components []owner.Component, _ error) {
	all, _ := o.applications() // Each of their objects reports a failure.
	for _, app := range all.byGovernor {
		components = append(components, app.component)
	}
	return components, nil
}

// Inventory has no manifests.
func (o *Owner) Inventory(_ context.Context, component owner.Component) (owner.Inventory, error) {
	if app, err := o.applicationAt(component.Governor); err == nil { // The run reports a failure.
		return app.inventory, nil
	}
	return nil, nil
}

// Mark adds as much of a tracking-id as names the Application.
func (*Owner) Mark(component owner.Component, object *unstructured.Unstructured) *unstructured.Unstructured {
	marked := object.DeepCopy()
	if component.IsGoverned() && marked.GetAnnotations()[trackingKey] == "" {
		owner.SetMarker(marked.Object, "annotations", trackingKey, component.Name+":")
	}
	return marked
}

// Uninstalls knows that only a finalizer makes an Application's objects go with it.
func (o *Owner) Uninstalls(ctx context.Context, before, after *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	if cluster.KeyOf(before).GroupKind == applicationSetKind && after != nil {
		return o.droppedApplications(ctx, before, after)
	}
	cascades := func(finalizer string) bool {
		return strings.HasPrefix(finalizer, "resources-finalizer.argocd.argoproj.io")
	}
	if cluster.KeyOf(before).GroupKind != applicationKind || after != nil || !slices.ContainsFunc(before.GetFinalizers(), cascades) {
		return nil, nil
	}
	all, err := o.applications()
	app := all.byGovernor[types.NamespacedName{Namespace: before.GetNamespace(), Name: before.GetName()}]
	if app == nil {
		return nil, err
	}
	return o.Existing(ctx, app.inventory, func(live *unstructured.Unstructured) bool {
		isSpared := slices.Concat(optionsOf(live), app.Content.Spec.SyncPolicy.SyncOptions).value("Delete") == "false"
		return isSpared || helm.IsKept(live) || cluster.KeyOf(live).GroupKind == apply.DefinitionKind
	})
}

// Run is a sync of the Application.
func (o *Owner) Run(ctx context.Context, reading owner.Reading) *owner.Run {
	app, unread := o.applicationAt(reading.Component.Governor)
	controller := generic.Controller{
		Run: "a sync", Prunes: app.prunes,
		SettingsOf: func(present *owner.Present) owner.Settings { return o.settings(ctx, present, app, unread) },
		IsMask:     func(value string) bool { return len(value) >= len("++++++++") && strings.Trim(value, "+") == "" },
	}
	controller.UnknownSettings = unknownSettings(app, reading)
	controller.Before, controller.After = o.hooks(ctx, reading.Hooks)
	if app != nil {
		// An Application lists what its newest revision has, also before it has synced that.
		if app.Content.hasSyncedItsRevision() {
			controller.Inventory = app.inventory
		}
		reading = app.withLeftovers(reading)
		controller.Before = append(o.namespaceStep(ctx, app), controller.Before...)
	}
	return controller.RunOn(reading)
}

// namespaceStep is empty unless the Application makes its destination, and that does not exist.
func (o *Owner) namespaceStep(ctx context.Context, app *application) []owner.Step {
	spec := &app.Content.Spec
	if !spec.SyncPolicy.SyncOptions.isOn("CreateNamespace") || spec.Destination.Namespace == "" {
		return nil
	}
	if _, err := o.Cluster.Get(ctx, cluster.NamespaceKey(spec.Destination.Namespace), "v1"); !apierrors.IsNotFound(err) {
		return nil // The objects' own dry runs show any other fault.
	}
	ref, create := owner.NewCreate(o.Cluster, owner.Stub("Namespace", "", spec.Destination.Namespace))
	create.Manager = manager
	return []owner.Step{{Ref: ref, Action: create}}
}

// prunes is in doubt for a sync by hand, which prunes if the person says so. The Application may be nil.
func (a *application) prunes(present *owner.Present) habits.Answer {
	options := optionsOf(present.Live)
	if a != nil {
		options = append(options, a.Content.Spec.SyncPolicy.SyncOptions...)
	}
	switch {
	case options.value("Prune") == "false":
		return habits.No
	case a == nil || a.Content.Spec.SyncPolicy.Automated == nil || options.value("Prune") == "confirm":
		return habits.Perhaps
	default:
		return habits.Certainly(a.Content.Spec.SyncPolicy.Automated.Prune)
	}
}

func (o *Owner) settings(ctx context.Context, present *owner.Present, app *application, unread error) owner.Settings {
	settings := o.Settings(ctx, present)
	if unread != nil {
		setMethod(&settings, present, nil)
		settings.MissGovernor("Application", "the Applications", unread)
		return settings
	}
	settings.SetGovernor(app.Metadata, present)
	settings.Recorded, settings.Manager = fromGovernor(policies.ThreeWay), manager
	options := app.Content.Spec.SyncPolicy.SyncOptions
	setMethod(&settings, present, options)
	if options.value("ClientSideApplyMigration") != "false" {
		settings.TakesOver = app.Metadata.Annotations[migrationKey]
	}
	o.addIgnored(ctx, &settings, app, options, present.Live)
	return settings
}

// syncOptions are written as "Name=value".
type syncOptions []string

// optionsOf returns those of an object, which may be nil.
func optionsOf(object *unstructured.Unstructured) syncOptions {
	if object == nil {
		return nil
	}
	return strings.Split(object.GetAnnotations()[optionsKey], ",")
}

// value returns the first that is given.
func (s syncOptions) value(name string) string {
	for _, option := range s {
		if value, found := strings.CutPrefix(strings.TrimSpace(option), name+"="); found {
			return value
		}
	}
	return ""
}

// isOn is true if any says so, whatever the others say.
func (s syncOptions) isOn(name string) bool {
	return slices.ContainsFunc(s, func(option string) bool { return strings.TrimSpace(option) == name+"=true" })
}

func setMethod(settings *owner.Settings, present *owner.Present, ofApplication syncOptions) {
	ofObject := slices.Concat(optionsOf(present.Given), optionsOf(present.Live))
	// It first reconciles a binding as kubectl auth reconcile does, which makes it anew for another role.
	settings.Recreates = ofObject.isOn("Force") || (present.Group == rbacv1.GroupName && strings.HasSuffix(present.Kind, "RoleBinding"))
	switch {
	case slices.Concat(ofObject, ofApplication).isOn("Replace"):
		settings.Recorded, settings.Manager = fromGovernor(policies.Replace), "argocd-application-controller"
		// It never deletes these two to replace them.
		isUpdated := present.GroupKind == apply.DefinitionKind || present.Key == cluster.NamespaceKey(present.Name)
		settings.Remakes = ofObject.isOn("Force") && !isUpdated
	case slices.Concat(optionsOf(cmp.Or(present.Given, present.Live)), ofApplication).value("ServerSideApply") == "true":
		settings.Recorded, settings.Manager = fromGovernor(policies.ServerSideForced), manager
		settings.Recreates = false
	}
}

func fromGovernor(method policies.Method) owner.MethodChoice {
	return owner.MethodChoice{Method: method, From: owner.FromGovernor}
}
