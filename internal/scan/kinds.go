package scan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// kind is something listable, and perhaps the one name to list.
type kind struct {
	metav1.APIResource
	only string
}

func (k kind) resource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: k.Group, Version: k.Version, Resource: k.Name}
}

func (k kind) String() string {
	return strings.TrimSuffix(k.resource().GroupResource().String()+"/"+k.only, "/")
}

// answersTo takes any of kubectl's spellings: deploy, Deployment, deployments.apps, deployments.v1.apps, all.
func (k kind) answersTo(spelling string) bool {
	name, qualifier, _ := strings.Cut(strings.ToLower(spelling), ".")
	return slices.Contains([]string{"", k.Group, k.Version + "." + k.Group}, qualifier) && name != "" &&
		slices.Contains(slices.Concat([]string{k.Name, k.SingularName, strings.ToLower(k.Kind)}, k.ShortNames, k.Categories), name)
}

// listable returns the kinds in a stable order, with the core group first.
func listable(lists []*metav1.APIResourceList) []kind {
	var kinds []kind
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		for _, resource := range list.APIResources {
			resource.Group, resource.Version = version.Group, version.Version
			// Nobody writes componentstatuses, and listing them makes the API server probe its peers.
			if err == nil && slices.Contains(resource.Verbs, "list") && !strings.Contains(resource.Name, "/") && resource.Name != "componentstatuses" {
				kinds = append(kinds, kind{APIResource: resource})
			}
		}
	}
	slices.SortFunc(kinds, compareKinds)
	return kinds
}

func compareKinds(a, b kind) int {
	return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
}

// choose returns the kinds that the targets name, and marks the targets that name none as unreadable.
func (s *scan) choose(kinds []kind, where string) []kind {
	if len(s.Targets) == 0 {
		return slices.DeleteFunc(kinds, func(k kind) bool { return s.Namespace != "" && !k.Namespaced })
	}
	var chosen []kind
	for _, target := range s.Targets {
		spellings, name, _ := strings.Cut(target, "/")
		for spelling := range strings.SplitSeq(spellings, ",") {
			before := len(chosen)
			for _, k := range kinds {
				if k.answersTo(spelling) {
					chosen = append(chosen, kind{k.APIResource, name})
				}
			}
			if len(chosen) == before {
				s.unreadable(spelling, fmt.Errorf("no such kind %s; name an object as KIND/NAME", where))
			}
		}
	}
	return chosen
}
