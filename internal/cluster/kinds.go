package cluster

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

// ErrNotServed is for a kind, or a version of one, that the cluster does not have.
var ErrNotServed = errors.New("the cluster does not serve this kind")

// IsAbsent reports whether an error shows that an object does not exist.
func IsAbsent(err error) bool {
	return apierrors.IsNotFound(err) || errors.Is(err, ErrNotServed)
}

// Kinds is what discovery says. Each resource has its Group and its Version.
type Kinds struct {
	// Unanswered are the aggregated APIs that did not say which kinds they have.
	Unanswered map[schema.GroupVersion]error

	served     map[schema.GroupVersionKind]metav1.APIResource
	preferred  map[schema.GroupKind]metav1.APIResource
	withStatus map[schema.GroupVersionKind]bool
}

func discover(discoverer discovery.DiscoveryInterface) (*Kinds, error) {
	groups, lists, err := discoverer.ServerGroupsAndResources()
	unanswered, isPartial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !isPartial {
		return nil, fmt.Errorf("asking the cluster for its kinds: %w", err)
	}
	k := &Kinds{
		Unanswered: unanswered,
		served:     map[schema.GroupVersionKind]metav1.APIResource{},
		preferred:  map[schema.GroupKind]metav1.APIResource{},
		withStatus: map[schema.GroupVersionKind]bool{},
	}
	isPreferred := map[string]bool{}
	for _, group := range groups {
		isPreferred[group.PreferredVersion.GroupVersion] = true
	}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			k.add(schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind), resource, isPreferred[list.GroupVersion])
		}
	}
	return k, nil
}

func (k *Kinds) add(kind schema.GroupVersionKind, resource metav1.APIResource, isPreferred bool) {
	if _, subresource, isSubresource := strings.Cut(resource.Name, "/"); isSubresource {
		k.withStatus[kind] = k.withStatus[kind] || subresource == "status"
		return
	}
	resource.Group, resource.Version = kind.Group, kind.Version
	k.served[kind] = resource
	if _, isKnown := k.preferred[kind.GroupKind()]; isPreferred || !isKnown {
		k.preferred[kind.GroupKind()] = resource
	}
}

// AllPreferred returns each kind in its preferred version.
func (k *Kinds) AllPreferred() []metav1.APIResource {
	return slices.Collect(maps.Values(k.preferred))
}

// AllServed returns each kind in each of its versions.
func (k *Kinds) AllServed() []schema.GroupVersionKind {
	return slices.Collect(maps.Keys(k.served))
}

// Preferred returns a kind in its preferred version, or the zero value if it is not served.
func (k *Kinds) Preferred(kind schema.GroupKind) metav1.APIResource {
	return k.preferred[kind]
}

// Resource returns where a kind is served in an API version, or in the preferred one for an empty apiVersion.
func (k *Kinds) Resource(kind schema.GroupKind, apiVersion string) (schema.GroupVersionResource, error) {
	resource, isServed := k.preferred[kind]
	if apiVersion != "" {
		resource, isServed = k.served[schema.FromAPIVersionAndKind(apiVersion, kind.Kind)]
	}
	if isServed {
		return schema.GroupVersionResource{Group: resource.Group, Version: resource.Version, Resource: resource.Name}, nil
	}
	for version, err := range k.Unanswered {
		if version.Group == kind.Group {
			return schema.GroupVersionResource{}, fmt.Errorf("%s does not answer: %s", version, err.Error())
		}
	}
	return schema.GroupVersionResource{}, ErrNotServed
}

// IsNamespaced is true for a kind that is not served, as most kinds are.
func (k *Kinds) IsNamespaced(kind schema.GroupKind) bool {
	resource, isServed := k.preferred[kind]
	return resource.Namespaced || !isServed
}

// HasStatus reports whether a kind has a status subresource.
func (k *Kinds) HasStatus(kind schema.GroupVersionKind) bool {
	return k.withStatus[kind]
}
