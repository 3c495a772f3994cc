// Package argocd is Argo CD's application controller, which syncs the objects of an Application.
package argocd

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/generic"
	"github.com/fieldwatch/fieldwatch/policies"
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
	component := generic.ComponentOf(spec, object)
	if component.Name != "" {
		return component, true
	}
	if app, err := o.applicationOf(spec, object); err == nil { // The run reports a failure.
		component.Name = app.Metadata.Name
	}
	return component, true
}

// IsHook takes Helm's hooks too, which Argo CD runs as its own.
func (*Owner) IsHook(annotations map[string]string) bool {
	helmHook := annotations["helm.sh/hook"]
	return annotations["argocd.argoproj.io/hook"] != "" || (helmHook != "" && helmHook != "crd-install")
}

// Run is a sync of the Application.
func (o *Owner) Run(ctx context.Context, reading owner.Reading) *owner.Run {
	return generic.RunWith("a sync", reading, func(present *owner.Present) owner.Settings { return o.settings(ctx, present) })
}

func (o *Owner) settings(ctx context.Context, present *owner.Present) owner.Settings {
	settings := o.Settings(ctx, present)
	options := syncOptions(strings.Split(present.Annotation("argocd.argoproj.io/sync-options"), ","))
	app, err := o.applicationOf(present.Ownership.Spec, present.Ownership.Object)
	if err != nil {
		options.set(&settings, present)
		settings.MissGovernor("Application", "the Applications", err)
		return settings
	}
	settings.SetGovernor(app.Metadata, present)
	settings.Recorded, settings.Manager = fromGovernor(policies.ThreeWay), "argocd-controller"
	options = append(options, app.Content.Spec.SyncPolicy.SyncOptions...)
	options.set(&settings, present)
	o.addIgnored(ctx, &settings, app, options, present.Live)
	return settings
}

// syncOptions are written as "Name=value". The object's own come first, and overrule the Application's.
type syncOptions []string

func (s syncOptions) isOn(name string) bool {
	for _, option := range s {
		if value, found := strings.CutPrefix(strings.TrimSpace(option), name+"="); found {
			return value == "true"
		}
	}
	return false
}

func (s syncOptions) set(settings *owner.Settings, present *owner.Present) {
	// It first reconciles a binding as kubectl auth reconcile does, which makes it anew for another role.
	settings.Recreates = s.isOn("Force") || strings.HasSuffix(present.Kind, "RoleBinding")
	switch {
	case s.isOn("Replace"):
		settings.Recorded, settings.Manager = fromGovernor(policies.Replace), "argocd-application-controller"
	case s.isOn("ServerSideApply"):
		settings.Recorded, settings.Manager = fromGovernor(policies.ServerSideForced), "argocd-controller"
	}
}

func fromGovernor(method policies.Method) owner.MethodChoice {
	return owner.MethodChoice{Method: method, From: owner.FromGovernor}
}
