package argocd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

var (
	applicationSetKind = schema.GroupKind{Group: applicationKind.Group, Kind: "ApplicationSet"}
	// placeholder is one in either of a template's syntaxes. Only a plain one has a key.
	placeholder = regexp.MustCompile(`\{\{-?\s*(?:\.?([\w.-]+)|.*?)\s*-?\}\}`)
	// narrowing is a setting of a generator's that takes Applications away when it is added.
	narrowing = regexp.MustCompile(`(?i)selector|exclude=true|filters`)

	errGenerators = errors.New("its generators change, and only its controller can tell which Applications it then deletes")
)

// generated is what an ApplicationSet's manifest shows of its Applications.
type generated struct {
	// names has a pattern for each element of a list generator. It has no wildcard if the element alone gives the name.
	names []string
	// settings are the generators' other values, as PATH=VALUE.
	settings []string
}

func generatedBy(set *unstructured.Unstructured) (g generated) {
	name, _, _ := unstructured.NestedString(set.Object, "spec", "template", "metadata", "name")
	generators, _, _ := unstructured.NestedFieldNoCopy(set.Object, "spec", "generators")
	g.add(name, "", generators)
	if len(g.names) == 0 {
		g.settings = append(g.settings, "name="+name)
	}
	return g
}

func (g *generated) add(name, path string, value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			g.add(name, path, item)
		}
	case map[string]any:
		if strings.HasSuffix(path, ".list.elements") {
			g.names = append(g.names, patternOf(name, value))
			return
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if !slices.Contains([]string{"requeueAfterSeconds", "template", "values"}, key) {
				g.add(name, path+"."+key, value[key])
			}
		}
	default:
		g.settings = append(g.settings, fmt.Sprint(path, "=", value))
	}
}

// patternOf fills an element's values into the template of a name.
func patternOf(name string, element map[string]any) string {
	return placeholder.ReplaceAllStringFunc(name, func(found string) string {
		value, isThere, _ := unstructured.NestedFieldNoCopy(element, strings.Split(placeholder.FindStringSubmatch(found)[1], ".")...)
		if !isThere {
			return "*"
		}
		return fmt.Sprint(value)
	})
}

// droppedApplications returns those that an ApplicationSet's next manifest no longer generates.
func (o *Owner) droppedApplications(ctx context.Context, before, after *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	policy, _, _ := unstructured.NestedString(after.Object, "spec", "syncPolicy", "applicationsSync")
	if policy == "create-only" || policy == "create-update" {
		return nil, nil
	}
	was, is := generatedBy(before), generatedBy(after)
	lost := slices.DeleteFunc(slices.Clone(was.names), func(name string) bool { return slices.Contains(is.names, name) })
	isLost := func(setting string) bool { return !slices.Contains(is.settings, setting) }
	narrows := func(setting string) bool {
		return !slices.Contains(was.settings, setting) && narrowing.MatchString(setting)
	}
	losesUnnamed := len(lost) == 0 && len(is.names) < len(was.names)
	if losesUnnamed || slices.ContainsFunc(was.settings, isLost) || slices.ContainsFunc(is.settings, narrows) {
		return nil, errGenerators
	}
	if len(lost) == 0 {
		return nil, nil
	}
	all, err := cluster.ListOnce[metav1.PartialObjectMetadata](ctx, o.Cluster, applicationKind, before.GetNamespace())
	if err != nil {
		return nil, err
	}
	dropped := owner.Inventory{}
	isSet := func(reference metav1.OwnerReference) bool { return reference.UID == before.GetUID() }
	for _, app := range all {
		name := app.Content.Name
		if slices.ContainsFunc(app.Content.OwnerReferences, isSet) && pattern.Admits(lost, name) && !slices.Contains(is.names, name) {
			dropped[cluster.Key{GroupKind: applicationKind, Namespace: app.Content.Namespace, Name: name}] = ""
		}
	}
	return o.Existing(ctx, dropped, func(*unstructured.Unstructured) bool { return false })
}
