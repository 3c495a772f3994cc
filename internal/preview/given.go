package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/apply"
	"github.com/fieldwatch/fieldwatch/internal/desired"
	"github.com/fieldwatch/fieldwatch/internal/printable"
)

// desiredKinds are those of the manifests that can be listed, as a scan's targets.
func (s *surveyor) desiredKinds() []string {
	kinds := map[string]bool{}
	for _, manifest := range s.Desired {
		resource := s.Preferred(manifest.GroupVersionKind().GroupKind())
		if slices.Contains(resource.Verbs, "list") {
			kinds[schema.GroupResource{Group: resource.Group, Resource: resource.Name}.String()] = true
		}
	}
	return slices.Sorted(maps.Keys(kinds))
}

// chooseDesired returns the objects of the manifests, and those that their component would lose.
func (s *surveyor) chooseDesired(ctx context.Context) ([]*candidate, error) {
	here := newPlacing(s.Desired, s.known, s.IsNamespaced)
	everywhere := sync.OnceValue(func() *placing { return s.placingWithoutFlags(ctx) })
	chosen, homes := candidates{}, map[home]bool{}
	for _, manifest := range s.Desired {
		if !s.isTarget(desired.KeyOf(manifest.Unstructured)) {
			continue
		}
		found := here.homesOf(manifest)
		if len(found) == 0 && s.isNarrowed() && len(everywhere().homesOf(manifest)) > 0 && !s.existsHere(ctx, manifest) {
			continue
		}
		if len(found) == 0 {
			found = namedBy(manifest, here.allSettled)
		}
		c, err := s.place(manifest, found, len(here.bestFits(manifest)) > 1)
		switch {
		case err != nil:
			return nil, err
		case !s.isInScope(c):
		case chosen[c.Key] != nil && !apply.SameManifest(chosen[c.Key].given, c.given):
			return nil, fmt.Errorf("--desired has two different manifests for %s", c.Key)
		default:
			chosen[c.Key], homes[c.home()] = c, true
		}
	}
	if len(chosen) == 0 {
		return nil, errors.New("none of the manifests is of the kinds, names, namespace or component given")
	}
	return append(slices.Collect(maps.Values(chosen)), s.dropped(ctx, chosen, homes)...), nil
}

// existsHere finds an object without markers in the namespace of -n. Its manifest is not that of a namesake elsewhere.
func (s *surveyor) existsHere(ctx context.Context, manifest desired.Manifest) bool {
	key := desired.KeyOf(manifest.Unstructured)
	if key.Namespace != "" || s.Scan.Component != "" || !s.IsNamespaced(key.GroupKind) {
		return false
	}
	key.Namespace = s.Scan.Namespace
	client := s.client(key, manifest.GetAPIVersion())
	if client == nil {
		return false
	}
	_, err := client.Get(ctx, key.Name, metav1.GetOptions{})
	return err == nil
}

func (s *surveyor) isNarrowed() bool {
	return s.Scan.Namespace != "" || s.Scan.Component != ""
}

// placingWithoutFlags knows the objects that -n and --component leave out, as far as the user may read them.
func (s *surveyor) placingWithoutFlags(ctx context.Context) *placing {
	options := s.Scan
	options.Namespace = ""
	options.Component = ""
	options.Targets = s.desiredKinds()
	known, _, _, _ := s.look(ctx, options) // What it cannot read is taken to be new here.
	// The same chart may well be installed elsewhere too. That does not make the manifests another release's.
	maps.DeleteFunc(known, func(_ desired.Key, c *candidate) bool {
		return c.of.Component == s.Scan.Component && s.Scan.Component != ""
	})
	return newPlacing(s.Desired, known, s.IsNamespaced)
}

// place gives a manifest its namespace. isTied is true if several homes have an object of its name.
func (s *surveyor) place(manifest desired.Manifest, homes []home, isTied bool) (*candidate, error) {
	given := manifest.DeepCopy()
	c := &candidate{given: given, apiVersion: given.GetAPIVersion()}
	if len(homes) == 1 {
		c.of = ComponentName{Component: homes[0].component, Namespace: homes[0].namespace}
		c.helm = homes[0].helm
	}
	switch {
	case !s.IsNamespaced(given.GroupVersionKind().GroupKind()):
		given.SetNamespace("")
	case given.GetNamespace() != "":
	case isTied:
		return nil, fmt.Errorf("--desired: the manifest of %s names no namespace, and fits %s; give -n or --component",
			desired.KeyOf(given), listOf(homes))
	default:
		c.namespaceIsGuess = c.of.Namespace == "" && s.Scan.Namespace == ""
		given.SetNamespace(cmp.Or(c.of.Namespace, s.Scan.Namespace, s.DefaultNamespace))
	}
	c.Key = desired.KeyOf(given)
	c.of.Namespace = cmp.Or(c.of.Namespace, c.Namespace)
	return c, nil
}

func listOf(homes []home) string {
	var names []string
	for _, h := range homes {
		names = append(names, h.component+" in "+h.namespace)
	}
	slices.Sort(names)
	return strings.Join(names[:min(len(names), 3)], " and ")
}

// isInScope applies -n. A release in that namespace brings all its objects, because any one of them can fail its upgrade.
func (s *surveyor) isInScope(c *candidate) bool {
	wanted := s.Scan.Namespace
	return wanted == "" || c.Namespace == wanted || c.helm.Namespace == wanted || c.Namespace == "" && c.helm.Name == ""
}

// dropped returns the objects of the manifests' components that the manifests lack. Only --component says that the manifests are all of it.
func (s *surveyor) dropped(ctx context.Context, chosen candidates, homes map[home]bool) (dropped []*candidate) {
	var edited []string
	for key, c := range s.known {
		if chosen[key] != nil || !homes[c.home()] || c.of.Component == "" || !s.isTarget(key) {
			continue
		}
		release, _ := s.releases.Open(ctx, c.helm) // The release's other objects report a fault.
		if release.Has(key) || release == nil && c.isDirty {
			c.isDropped = true
			dropped = append(dropped, c)
		}
		if c.isDropped && c.isDirty {
			edited = append(edited, key.String())
		}
	}
	if s.Scan.Component != "" || len(dropped) == 0 {
		return dropped
	}
	note := "The manifests lack " + printable.Count(len(dropped), "object") + " of their components"
	slices.Sort(edited)
	if len(edited) > 0 {
		note += ", and others have edited " + strings.Join(edited[:min(len(edited), 5)], ", ")
	}
	s.note("%s. If the manifests are whole, give --component, and `fieldwatch preview` says what their deletion would undo.", note)
	return nil
}
