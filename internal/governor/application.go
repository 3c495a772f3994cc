package governor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

type application struct {
	Spec struct {
		Destination struct {
			Server string `json:"server"`
			Name   string `json:"name"`
		} `json:"destination"`
		SyncPolicy struct {
			SyncOptions []string `json:"syncOptions"`
		} `json:"syncPolicy"`
		IgnoreDifferences []ignoredDifference `json:"ignoreDifferences"`
	} `json:"spec"`
	Status struct {
		Resources []appliedResource `json:"resources"`
	} `json:"status"`
}

type appliedResource struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// isLocal is false for an Application that deploys to another cluster, whose objects may have the same names as this one's.
func (a *application) isLocal() bool {
	destination := a.Spec.Destination
	return strings.HasPrefix(destination.Server, "https://kubernetes.default.svc") ||
		destination.Server == "" && destination.Name == "in-cluster"
}

// applications are the local ones, by their names in a tracking-id and by the objects that they list.
type applications struct {
	byName   map[string][]*decoded[application]
	byObject map[appliedResource][]*decoded[application]
}

// usualNamespaces are tried for a user who may not list the whole cluster's Applications.
var usualNamespaces = []string{"argocd", "openshift-gitops"}

func readApplications(ctx context.Context, c *Cluster) applications {
	all := list[application](ctx, c, string(policies.Application), "")
	if all.err != nil {
		for _, namespace := range usualNamespaces {
			all.items = append(all.items, list[application](ctx, c, string(policies.Application), namespace).items...)
		}
	}
	found := applications{byName: map[string][]*decoded[application]{}, byObject: map[appliedResource][]*decoded[application]{}}
	for _, app := range all.items {
		if !app.content.isLocal() {
			continue
		}
		// An Application outside Argo CD's own namespace is tracked as NAMESPACE_NAME.
		for _, name := range []string{app.resource.GetName(), app.resource.GetNamespace() + "_" + app.resource.GetName()} {
			found.byName[name] = append(found.byName[name], app)
		}
		for _, resource := range app.content.Status.Resources {
			found.byObject[resource] = append(found.byObject[resource], app)
		}
	}
	return found
}

// of returns nil unless exactly one Application fits. A CRD has no tracking-id, and a person's kubectl apply strips it.
func (a applications) of(object Governed) *decoded[application] {
	live := object.Live
	listing := a.byObject[appliedResource{
		Group:     live.GroupVersionKind().Group,
		Kind:      live.GetKind(),
		Namespace: live.GetNamespace(),
		Name:      live.GetName(),
	}]
	named := a.byName[object.Spec.ComponentOf(&ownership.Object{Labels: live.GetLabels(), Annotations: live.GetAnnotations()})]
	both := slices.DeleteFunc(slices.Clone(named), func(app *decoded[application]) bool { return !slices.Contains(listing, app) })
	for _, candidates := range [][]*decoded[application]{both, listing, named} {
		if len(candidates) == 1 {
			return candidates[0]
		}
	}
	return nil
}

// syncOptions are written as "Name=value".
type syncOptions struct {
	ofObject, ofApplication []string
}

// value lets the object's annotation overrule the Application.
func (o syncOptions) value(name string) string {
	for _, option := range slices.Concat(o.ofObject, o.ofApplication) {
		if value, found := strings.CutPrefix(strings.TrimSpace(option), name+"="); found {
			return value
		}
	}
	return ""
}

func (o syncOptions) isOn(name string) bool {
	return o.value(name) == "true"
}

func applicationTerms(ctx context.Context, c *Cluster, object Governed) (*Terms, *unstructured.Unstructured) {
	app := once(c, "applications", func() applications { return readApplications(ctx, c) }).of(object)
	options := syncOptions{ofObject: strings.Split(object.annotation("argocd.argoproj.io/sync-options"), ",")}
	if app != nil {
		options.ofApplication = app.content.Spec.SyncPolicy.SyncOptions
	}
	terms := &Terms{
		// It first reconciles a binding as kubectl auth reconcile does, which makes it anew for another role.
		Recreates: options.isOn("Force") || strings.HasSuffix(object.Live.GetKind(), "RoleBinding"),
	}
	switch {
	case options.isOn("Replace"):
		terms.Method = policies.Replace
		terms.Manager = "argocd-application-controller"
	case options.isOn("ServerSideApply"):
		terms.Method = policies.ServerSideForced
		terms.Manager = "argocd-controller"
	case app != nil:
		terms.Method, terms.Manager = policies.ThreeWay, "argocd-controller"
	}
	if app == nil {
		return terms, nil
	}
	terms.Component = app.resource.GetName()
	rules := slices.Concat(app.content.Spec.IgnoreDifferences, instanceRules(ctx, c, app.resource.GetNamespace(), object.Live))
	rules = slices.DeleteFunc(rules, func(rule ignoredDifference) bool { return !rule.fits(object.Live) })
	if options.isOn("RespectIgnoreDifferences") {
		respect(rules, object.Live, terms)
	}
	if options.isOn("ApplyOutOfSyncOnly") && (len(rules) > 0 || terms.Method == policies.Replace) {
		terms.Unevaluated = cmp.Or(terms.Unevaluated,
			"Under ApplyOutOfSyncOnly, Argo CD passes over an object whose differences it ignores.")
	}
	return terms, app.resource
}
