package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
)

const (
	// lookupTimeout is the longest that a scale write waits for its parent.
	lookupTimeout = 500 * time.Millisecond
	definitionTTL = time.Minute
)

var errParentLookup = errors.New("looking up the parent of a scale write")

// scalable is what a Scale does not say about its parent.
type scalable struct {
	kind string
	// replicas are the keys that lead to the replica count.
	replicas []string
}

var builtInScalables = map[schema.GroupResource]string{
	{Resource: "replicationcontrollers"}:      "ReplicationController",
	{Group: "apps", Resource: "deployments"}:  "Deployment",
	{Group: "apps", Resource: "replicasets"}:  "ReplicaSet",
	{Group: "apps", Resource: "statefulsets"}: "StatefulSet",
}

// parents reads the objects behind scale writes. A Scale has neither labels nor managedFields.
type parents struct {
	objects     metadata.Interface
	definitions rest.Interface
	scalables   *cache.Expiring
}

func newParents(config *rest.Config) (*parents, error) {
	if config == nil {
		return &parents{}, nil
	}
	objects, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	definitions, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(config))
	return &parents{objects: objects, definitions: definitions, scalables: cache.NewExpiring()}, err
}

// resolve turns a write to a Scale into one to its parent. It returns nil if the count stays.
func (p *parents) resolve(ctx context.Context, review *review, scale *ownership.Object) (*ownership.Object, *analysis.Scale, error) {
	from, to := replicasOf(review.oldObject), replicasOf(review.object)
	if from == to || review.operation != analysis.Update {
		return nil, nil, nil
	}
	if p.objects == nil {
		return nil, nil, fmt.Errorf("%w: no cluster to ask; give --kubeconfig", errParentLookup)
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	resource := schema.GroupVersionResource{
		Group:    review.resource.Get("group").Str(),
		Version:  review.resource.Get("version").Str(),
		Resource: review.resource.Get("resource").Str(),
	}
	scalable, err := p.describe(ctx, resource)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", errParentLookup, err)
	}
	found, err := p.objects.Resource(resource).Namespace(scale.Namespace).Get(ctx, scale.Name, metav1.GetOptions{})
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", errParentLookup, err)
	}
	parent := ownership.FromMetadata(resource.GroupVersion().WithKind(scalable.kind), &found.ObjectMeta)
	return parent, &analysis.Scale{Keys: scalable.replicas, From: from, To: to}, nil
}

func replicasOf(scale rawjson.Value) int64 {
	count, _ := strconv.ParseInt(scale.Get("spec", "replicas").Text, 10, 64) // A Scale leaves out a count of 0.
	return count
}

// definition is the part of a CustomResourceDefinition that says how its kind scales.
type definition struct {
	Spec struct {
		Names    struct{ Kind string }
		Versions []struct {
			Name         string
			Subresources struct {
				Scale struct{ SpecReplicasPath string }
			}
		}
	}
}

// describe reads a custom kind's definition, because its replica count may have any name.
func (p *parents) describe(ctx context.Context, resource schema.GroupVersionResource) (scalable, error) {
	if kind, found := builtInScalables[resource.GroupResource()]; found {
		return scalable{kind: kind, replicas: []string{"spec", "replicas"}}, nil
	}
	key := resource.String()
	if known, found := p.scalables.Get(key); found {
		return known.(scalable), nil
	}
	encoded, err := p.definitions.Get().AbsPath("/apis/apiextensions.k8s.io/v1").
		Resource("customresourcedefinitions").Name(resource.GroupResource().String()).
		SetHeader("Accept", "application/json").DoRaw(ctx)
	if err != nil {
		return scalable{}, err
	}
	var crd definition
	if err := json.Unmarshal(encoded, &crd); err != nil {
		return scalable{}, err
	}
	for _, version := range crd.Spec.Versions {
		if path := version.Subresources.Scale.SpecReplicasPath; version.Name == resource.Version && path != "" {
			found := scalable{kind: crd.Spec.Names.Kind, replicas: strings.Split(path, ".")[1:]}
			p.scalables.Set(key, found, definitionTTL)
			return found, nil
		}
	}
	return scalable{}, fmt.Errorf("%s has no scale subresource", resource.GroupResource())
}
