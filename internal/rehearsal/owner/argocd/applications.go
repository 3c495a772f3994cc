package argocd

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

type application = cluster.Decoded[applicationContent]

type applicationContent struct {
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
func (a *applicationContent) isLocal() bool {
	destination := a.Spec.Destination
	if destination.Server == "" {
		return destination.Name == "in-cluster"
	}
	return strings.HasPrefix(destination.Server, "https://kubernetes.default.svc")
}

// applications are the local ones, by their names in a tracking-id and by the objects that they list.
type applications struct {
	byName   map[string][]*application
	byObject map[cluster.Key][]*application
}

var applicationKind = schema.ParseGroupKind(string(policies.Application))

// usualNamespaces are tried for a user who may not list the whole cluster's Applications.
var usualNamespaces = []string{"argocd", "openshift-gitops"}

func listApplications(ctx context.Context, c *cluster.Client) ([]*application, error) {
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
	found := applications{byName: map[string][]*application{}, byObject: map[cluster.Key][]*application{}}
	for _, app := range all {
		if !app.Content.isLocal() {
			continue
		}
		// An Application outside Argo CD's own namespace is tracked as NAMESPACE_NAME.
		for _, name := range []string{app.Metadata.Name, app.Metadata.Namespace + "_" + app.Metadata.Name} {
			found.byName[name] = append(found.byName[name], app)
		}
		for _, listed := range app.Content.Status.Resources {
			key := cluster.Key{GroupKind: schema.GroupKind{Group: listed.Group, Kind: listed.Kind}, Namespace: listed.Namespace, Name: listed.Name}
			found.byObject[key] = append(found.byObject[key], app)
		}
	}
	return found, err
}

// applicationOf needs exactly one Application to fit. A CRD has no tracking-id, and a person's kubectl apply strips it.
func (o *Owner) applicationOf(spec *policies.FieldPolicySpec, object *ownership.Object) (*application, error) {
	all, err := o.applications()
	if err != nil {
		return nil, err
	}
	listing := all.byObject[cluster.Key{GroupKind: schema.ParseGroupKind(object.GroupKind()), Namespace: object.Namespace, Name: object.Name}]
	named := all.byName[spec.ComponentOf(object)]
	both := slices.DeleteFunc(slices.Clone(named), func(app *application) bool { return !slices.Contains(listing, app) })
	for _, candidates := range [][]*application{both, listing, named} {
		if len(candidates) == 1 {
			return candidates[0], nil
		}
	}
	return nil, apierrors.NewNotFound(schema.GroupResource{Group: applicationKind.Group, Resource: "applications"}, spec.ComponentOf(object))
}
