package scan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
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
	// skipsReleases leaves out the Secrets in which Helm keeps each revision.
	skipsReleases bool
}

func (t target) kind() kind {
	return kind{GroupVersionKind: schema.GroupVersionKind{Group: t.Group, Version: t.Version, Kind: t.Kind}, namespaced: t.Namespaced}
}

func (t target) fieldSelector() string {
	switch {
	case t.only != "":
		return fields.OneTermEqualSelector("metadata.name", t.only).String()
	case t.skipsReleases:
		return "type!=helm.sh/release.v1"
	default:
		return ""
	}
}

func (t target) String() string {
	return strings.TrimSuffix(schema.GroupResource{Group: t.Group, Resource: t.Name}.String()+"/"+t.only, "/")
}

func (t target) answersTo(spelling string) bool {
	return kinds.AnswersTo(t.APIResource, spelling)
}

// listable returns the kinds in a stable order, with the core group first.
func listable(resources []metav1.APIResource) []target {
	var targets []target
	for _, resource := range resources {
		if isStored(resource) {
			targets = append(targets, target{APIResource: resource})
		}
	}
	slices.SortFunc(targets, compareTargets)
	return targets
}

// isStored leaves out what is made up on request. Listing componentstatuses would make
// the API server probe its peers, and OpenShift's projectrequests answers with a Status.
func isStored(resource metav1.APIResource) bool {
	madeUp := resource.Name == "componentstatuses" ||
		(resource.Name == "projectrequests" && resource.Group == "project.openshift.io") ||
		isMetrics(resource.Group)
	return slices.Contains(resource.Verbs, "list") && !madeUp
}

// isMetrics also knows the groups of custom and external metrics.
// Metrics carry their pod's labels, and would pass for untracked managed objects.
func isMetrics(group string) bool {
	return group == "metrics.k8s.io" || strings.HasSuffix(group, ".metrics.k8s.io")
}

func compareTargets(a, b target) int {
	return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
}

// choose returns the targets that the arguments name, and marks those that name none as unreadable.
func (s *scan) choose(known []target, where string) []target {
	if len(s.Targets) == 0 {
		return slices.DeleteFunc(known, func(t target) bool { return s.Namespace != "" && !t.Namespaced })
	}
	var chosen []target
	for _, argument := range withNames(s.Targets, known) {
		spellings, name, _ := strings.Cut(argument, "/")
		for spelling := range strings.SplitSeq(spellings, ",") {
			before := len(chosen)
			for _, t := range known {
				if t.answersTo(spelling) {
					chosen = append(chosen, target{APIResource: t.APIResource, only: name})
				}
			}
			if len(chosen) == before {
				s.unreadable(spelling, fmt.Errorf("no such kind %s", where))
			}
		}
	}
	return chosen
}

// Selects returns a test of whether KIND[/NAME] arguments name an object. With no arguments, they name all.
func Selects(arguments []string, served []metav1.APIResource) func(resource metav1.APIResource, name string) bool {
	var known []target
	for _, resource := range served {
		known = append(known, target{APIResource: resource})
	}
	arguments = withNames(arguments, known)
	return func(resource metav1.APIResource, name string) bool {
		return len(arguments) == 0 || slices.ContainsFunc(arguments, func(argument string) bool {
			spellings, only, _ := strings.Cut(argument, "/")
			return (only == "" || only == name) &&
				slices.ContainsFunc(strings.Split(spellings, ","), target{APIResource: resource}.answersTo)
		})
	}
}

// withNames turns kubectl's "deploy api web" into "deploy/api deploy/web". A list of nothing but kinds stays one.
func withNames(arguments []string, known []target) []string {
	isName := func(argument string) bool {
		first, _, _ := strings.Cut(argument, ",")
		return kinds.BuiltIn(first) == "" && !slices.ContainsFunc(known, func(t target) bool { return t.answersTo(first) })
	}
	if slices.ContainsFunc(arguments, func(argument string) bool { return strings.Contains(argument, "/") }) ||
		len(arguments) < 2 ||
		!isName(arguments[1]) {
		return arguments
	}
	var named []string
	for _, name := range arguments[1:] {
		named = append(named, arguments[0]+"/"+name)
	}
	return named
}
