package argocd

import (
	"cmp"
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/generic"
	"github.com/fieldwatch/fieldwatch/policies"
)

// application is one of this cluster.
type application struct {
	*cluster.Decoded[applicationContent]
	component owner.Component
	inventory owner.Inventory
	// leftovers exist, and are no longer in git.
	leftovers map[cluster.Key]bool
}

type applicationContent struct {
	Spec struct {
		Destination struct {
			Server    string `json:"server"`
			Name      string `json:"name"`
			Namespace string `json:"namespace"`
		} `json:"destination"`
		SyncPolicy struct {
			SyncOptions syncOptions `json:"syncOptions"`
			Automated   *struct {
				Prune bool `json:"prune"`
			} `json:"automated"`
		} `json:"syncPolicy"`
		IgnoreDifferences []ignoredDifference `json:"ignoreDifferences"`
	} `json:"spec"`
	Status struct {
		ControllerNamespace string            `json:"controllerNamespace"`
		Resources           []appliedResource `json:"resources"`
		Sync                revision          `json:"sync"`
		History             []revision        `json:"history"`
	} `json:"status"`
}

// revision is that of an Application's one source, or those of its several.
type revision struct {
	Revision  string   `json:"revision"`
	Revisions []string `json:"revisions"`
}

type appliedResource struct {
	Group           string `json:"group"`
	Kind            string `json:"kind"`
	Namespace       string `json:"namespace"`
	Name            string `json:"name"`
	Hook            bool   `json:"hook"`
	RequiresPruning bool   `json:"requiresPruning"`
}

// isLocal is false for an Application that deploys to another cluster, whose objects may have the same names as this one's.
func (a *applicationContent) isLocal(host string) bool {
	destination := a.Spec.Destination
	if destination.Server == "" {
		return destination.Name == "in-cluster"
	}
	plain := func(url string) string { return strings.TrimSuffix(strings.TrimSuffix(url, "/"), ":443") }
	return strings.HasPrefix(destination.Server, "https://kubernetes.default.svc") || plain(destination.Server) == plain(host)
}

func (a *applicationContent) hasSyncedItsRevision() bool {
	var last revision
	if count := len(a.Status.History); count > 0 {
		last = a.Status.History[count-1]
	}
	return last.Revision == a.Status.Sync.Revision && slices.Equal(last.Revisions, a.Status.Sync.Revisions)
}

func newApplication(decoded *cluster.Decoded[applicationContent]) *application {
	app := &application{Decoded: decoded, inventory: owner.Inventory{}, leftovers: map[cluster.Key]bool{}}
	for _, listed := range app.Content.Status.Resources {
		key := cluster.Key{GroupKind: schema.GroupKind{Group: listed.Group, Kind: listed.Kind}, Namespace: listed.Namespace, Name: listed.Name}
		if !listed.Hook {
			app.inventory[key], app.leftovers[key] = "", listed.RequiresPruning
		}
	}
	// An Application outside Argo CD's own namespace is tracked as NAMESPACE_NAME.
	name := app.Metadata.Name
	if app.controllerNamespace() != app.Metadata.Namespace {
		name = app.Metadata.Namespace + "_" + name
	}
	app.component = generic.Governed(name, app.Metadata, app.Content.Spec.Destination.Namespace, app.inventory)
	return app
}

func (a *application) controllerNamespace() string {
	return cmp.Or(a.Content.Status.ControllerNamespace, a.Metadata.Namespace)
}

// withLeftovers counts them as dropped, unless the next manifests have them again.
func (a *application) withLeftovers(reading owner.Reading) owner.Reading {
	present := reading.Present
	reading.Present, reading.Dropped = nil, slices.Clone(reading.Dropped)
	for _, object := range present {
		if a.leftovers[object.Key] && object.Given == nil {
			reading.Dropped = append(reading.Dropped, object)
		} else {
			reading.Present = append(reading.Present, object)
		}
	}
	// An object that has turned into a hook is still in git.
	reading.Dropped = slices.DeleteFunc(reading.Dropped, func(object *owner.Present) bool {
		return slices.ContainsFunc(reading.Hooks, func(hook *unstructured.Unstructured) bool { return cluster.KeyOf(hook) == object.Key })
	})
	isPruned := func(m owner.Missing) bool { return a.leftovers[m.Key] && m.Manifest == nil }
	reading.Missing = slices.DeleteFunc(slices.Clone(reading.Missing), isPruned)
	return reading
}

// applications are the local ones, by their own names, by those in a tracking-id, and by the objects that they list.
type applications struct {
	byGovernor map[types.NamespacedName]*application
	byName     map[string][]*application
	byObject   map[cluster.Key][]*application
}

var applicationKind = schema.ParseGroupKind(string(policies.Application))

// usualNamespaces are tried for a user who may not list the whole cluster's Applications.
var usualNamespaces = []string{"argocd", "openshift-gitops"}

func listApplications(ctx context.Context, c *cluster.Client) ([]*cluster.Decoded[applicationContent], error) {
	all, err := cluster.ListOnce[applicationContent](ctx, c, applicationKind, "")
	if !apierrors.IsForbidden(err) {
		return all, err
	}
	for _, namespace := range usualNamespaces {
		some, err := cluster.ListOnce[applicationContent](ctx, c, applicationKind, namespace)
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}

func readApplications(ctx context.Context, c *cluster.Client) (applications, error) {
	all, err := listApplications(ctx, c)
	found := applications{
		byGovernor: map[types.NamespacedName]*application{}, byName: map[string][]*application{}, byObject: map[cluster.Key][]*application{},
	}
	for _, decoded := range all {
		if !decoded.Content.isLocal(c.Host) {
			continue
		}
		app := newApplication(decoded)
		found.byGovernor[app.component.Governor] = app
		for _, name := range []string{app.Metadata.Name, app.Metadata.Namespace + "_" + app.Metadata.Name} {
			found.byName[name] = append(found.byName[name], app)
		}
		for key := range app.inventory {
			found.byObject[key] = append(found.byObject[key], app)
		}
	}
	return found, err
}

// applicationOf needs exactly one Application to fit. A CRD has no tracking-id, and a person's kubectl apply strips it.
func (o *Owner) applicationOf(spec *policies.FieldPolicySpec, object *ownership.Object) *application {
	all, _ := o.applications() // The run reports a failure.
	listing := all.byObject[cluster.Key{GroupKind: schema.ParseGroupKind(object.GroupKind()), Namespace: object.Namespace, Name: object.Name}]
	named := all.byName[spec.ComponentOf(object)]
	both := slices.DeleteFunc(slices.Clone(named), func(app *application) bool { return !slices.Contains(listing, app) })
	for _, candidates := range [][]*application{both, listing, named} {
		if len(candidates) == 1 {
			return candidates[0]
		}
	}
	return nil
}

func (o *Owner) applicationAt(name types.NamespacedName) (*application, error) {
	all, err := o.applications()
	if app := all.byGovernor[name]; app != nil || err != nil {
		return app, err
	}
	return nil, apierrors.NewNotFound(schema.GroupResource{Group: applicationKind.Group, Resource: "applications"}, name.Name)
}
