package scan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// kind is a type of object.
type kind struct {
	schema.GroupVersionKind
	namespaced bool
}

// target is something listable, and perhaps the one name to list.
type target struct {
	metav1.APIResource
	only string
}

func (t target) kind() kind {
	return kind{schema.GroupVersionKind{Group: t.Group, Version: t.Version, Kind: t.Kind}, t.Namespaced}
}

func (t target) fieldSelector() string {
	if t.only == "" {
		return ""
	}
	return fields.OneTermEqualSelector("metadata.name", t.only).String()
}

func (t target) String() string {
	return strings.TrimSuffix(schema.GroupResource{Group: t.Group, Resource: t.Name}.String()+"/"+t.only, "/")
}

// answersTo takes any of kubectl's spellings: deploy, Deployment, deployments.apps, deployments.v1.apps, all.
func (t target) answersTo(spelling string) bool {
	name, qualifier, _ := strings.Cut(strings.ToLower(spelling), ".")
	return slices.Contains([]string{"", t.Group, t.Version + "." + t.Group}, qualifier) && name != "" &&
		slices.Contains(slices.Concat([]string{t.Name, t.SingularName, strings.ToLower(t.Kind)}, t.ShortNames, t.Categories), name)
}

// listable returns the kinds in a stable order, with the core group first.
func listable(lists []*metav1.APIResourceList) []target {
	var kinds []target
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		for _, resource := range list.APIResources {
			resource.Group, resource.Version = version.Group, version.Version
			// Nobody writes componentstatuses, and listing them makes the API server probe its peers.
			if err == nil && slices.Contains(resource.Verbs, "list") && !strings.Contains(resource.Name, "/") && resource.Name != "componentstatuses" {
				kinds = append(kinds, target{APIResource: resource})
			}
		}
	}
	slices.SortFunc(kinds, compareTargets)
	return kinds
}

func compareTargets(a, b target) int {
	return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
}

// choose returns the kinds that the targets name, and marks the targets that name none as unreadable.
func (s *scan) choose(kinds []target, where string) []target {
	if len(s.Targets) == 0 {
		return slices.DeleteFunc(kinds, func(t target) bool { return s.Namespace != "" && !t.Namespaced })
	}
	var chosen []target
	for _, argument := range s.Targets {
		spellings, name, _ := strings.Cut(argument, "/")
		for spelling := range strings.SplitSeq(spellings, ",") {
			before := len(chosen)
			for _, t := range kinds {
				if t.answersTo(spelling) {
					chosen = append(chosen, target{t.APIResource, name})
				}
			}
			if len(chosen) == before {
				s.unreadable(spelling, fmt.Errorf("no such kind %s; name an object as KIND/NAME", where))
			}
		}
	}
	return chosen
}
