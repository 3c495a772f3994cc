package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// desiredKinds are those of the manifests that can be listed, as a scan's targets.
func (f *Finder) desiredKinds() []string {
	kinds := map[string]bool{}
	for _, manifest := range f.options.Desired.manifests {
		if resource := f.client.Preferred(manifest.GroupVersionKind().GroupKind()); slices.Contains(resource.Verbs, "list") {
			kinds[schema.GroupResource{Group: resource.Group, Resource: resource.Name}.String()] = true
		}
	}
	return slices.Sorted(maps.Keys(kinds))
}

var errNoneChosen = errors.New("none of the manifests is of the kinds, names, namespace or component given")

// chooseDesired takes the objects of the manifests, and those that their component would lose.
func (f *Finder) chooseDesired(ctx context.Context) error {
	here := newLocator(f.options.Desired.manifests, f.known.objects, f.client.IsNamespaced)
	everywhere := sync.OnceValues(func() (*locator, error) { return f.locatorWithoutFlags(ctx) })
	f.chosen = candidates{}
	components, fresh := map[ownedComponent]bool{}, f.freshRecord()
	for _, name := range f.options.Desired.records() {
		components[f.componentOfRecord(name)] = true
	}
	for _, manifest := range f.options.Desired.manifests {
		manifest.record = cmp.Or(manifest.record, fresh)
		c, isHook, err := f.candidateOf(ctx, manifest, here, everywhere)
		switch {
		case err != nil:
			return err
		case c == nil || !f.isInScope(c):
		case isHook:
			f.hooks[c.component] = append(f.hooks[c.component], c.given)
		case f.chosen[c.Key] != nil && manifest.record.Name == "" && !apply.SameManifest(f.chosen[c.Key].given, c.given):
			return fmt.Errorf("--desired has two different manifests for %s", c.Key)
		default:
			c.isRepeated = f.chosen[c.Key] != nil // Of two in a release, the last one wins.
			f.chosen[c.Key], components[c.component] = c, true
		}
	}
	if len(components)+len(f.hooks) == 0 {
		return errNoneChosen
	}
	for of := range components {
		if of.Name != "" && (f.options.Scan.Component != "" || len(f.options.Desired.records()) > 0) {
			f.isGivenWhole[of] = true
		}
	}
	maps.Copy(f.chosen, f.dropped(ctx, components))
	return f.chooseDroppedFromBase(here)
}

// freshRecord is that of a --component of which the cluster has nothing yet, if the manifests show which owner will keep one.
func (f *Finder) freshRecord() types.NamespacedName {
	scope := f.options.Scan
	isKnown := len(f.known.objects) > 0 || len(f.known.recorded) > 0
	isOneName := scope.Component != "" && !strings.Contains(scope.Component, "*")
	if isKnown || !isOneName || !f.options.Desired.isForRecord() {
		return types.NamespacedName{}
	}
	return types.NamespacedName{Namespace: cmp.Or(scope.Namespace, f.options.DefaultNamespace), Name: scope.Component}
}

// candidateOf returns nil for a manifest that the flags leave out.
func (f *Finder) candidateOf(
	ctx context.Context, manifest Manifest, here *locator, everywhere func() (*locator, error),
) (_ *candidate, isHook bool, _ error) {
	components, isTied := here.componentsOf(manifest), len(here.bestFits(manifest)) > 1
	isOneNamed := f.options.Scan.Component != "" && len(f.known.recorded) == 1
	if manifest.record.Name != "" {
		components, isTied = []ownedComponent{f.componentOfRecord(manifest.record)}, false
	} else if len(components) == 0 && isOneNamed && len(here.allSettled) == 0 {
		components = f.known.recorded // The next version has no object in common with the last.
	}
	isHook = f.isHook(manifest, components)
	if !f.isTarget(cluster.KeyOf(manifest.Unstructured)) || (isHook && len(components) != 1) {
		return nil, false, nil
	}
	if isNarrowed := f.options.Scan.Namespace != "" || f.options.Scan.Component != ""; isNarrowed && len(components) == 0 {
		all, err := everywhere()
		// Only manifests for a record can be those of one elsewhere. Any other manifest without a namespace is for that of -n.
		isElsewhere := func(h ownedComponent) bool {
			return !h.HasRecord() || f.options.Scan.Component != "" || f.options.Desired.isForRecord()
		}
		if err != nil || (slices.ContainsFunc(all.componentsOf(manifest), isElsewhere) && !f.mayExistHere(ctx, manifest)) {
			return nil, false, err
		}
	}
	if len(components) == 0 {
		components = namedBy(manifest, here.allSettled)
	}
	c, err := f.place(manifest, components, isTied)
	return c, isHook, err
}

// isHook asks the owners of the components that a manifest may have, or all if nothing shows its component.
func (f *Finder) isHook(manifest Manifest, components []ownedComponent) bool {
	isHookOf := func(o owner.Interface) bool { return !manifest.isNeverHook && o.IsHook(manifest.GetAnnotations()) }
	if len(components) == 0 {
		return slices.ContainsFunc(f.owners, isHookOf)
	}
	return slices.ContainsFunc(components, func(h ownedComponent) bool { return isHookOf(h.owner) })
}

// mayExistHere finds an object without markers in the namespace of -n. Its manifest is not that of a namesake elsewhere.
func (f *Finder) mayExistHere(ctx context.Context, manifest Manifest) bool {
	key := cluster.KeyOf(manifest.Unstructured)
	if key.Namespace != "" || f.options.Scan.Component != "" || !f.client.IsNamespaced(key.GroupKind) {
		return false
	}
	key.Namespace = f.options.Scan.Namespace
	_, err := f.client.Get(ctx, key, manifest.GetAPIVersion())
	return !cluster.IsAbsent(err)
}

// locatorWithoutFlags knows the objects that -n and --component leave out, as far as the user may read them.
func (f *Finder) locatorWithoutFlags(ctx context.Context) (*locator, error) {
	scope, wanted := f.options.Scan, f.options.Scan.Component
	scope.Namespace, scope.Component, scope.Targets = "", "", f.desiredKinds()
	known, err := f.scanned(ctx, scope)
	if err != nil {
		return nil, err
	}
	// The same chart may well be installed elsewhere too. That does not make the manifests another release's.
	maps.DeleteFunc(known.objects, func(_ cluster.Key, c *candidate) bool { return wanted != "" && c.component.Name == wanted })
	return newLocator(f.options.Desired.manifests, known.objects, f.client.IsNamespaced), nil
}

// place gives a manifest its namespace. isTied is true if several components have an object of its name.
func (f *Finder) place(manifest Manifest, components []ownedComponent, isTied bool) (*candidate, error) {
	given := manifest.DeepCopy()
	c := &candidate{given: given, component: f.noComponent()}
	if len(components) == 1 {
		c.component = components[0]
	}
	switch {
	case !f.client.IsNamespaced(given.GroupVersionKind().GroupKind()):
		given.SetNamespace("")
	case given.GetNamespace() != "":
	case isTied:
		return nil, fmt.Errorf("--desired: the manifest of %s names no namespace, and fits %s; give -n or --component",
			cluster.KeyOf(given), listOf(components))
	default:
		c.namespaceIsGuess = c.component.Namespace == "" && f.options.Scan.Namespace == ""
		given.SetNamespace(cmp.Or(c.component.Namespace, f.options.Scan.Namespace, f.options.DefaultNamespace))
	}
	c.Ref = owner.Ref{Key: cluster.KeyOf(given), APIVersion: given.GetAPIVersion()}
	c.Name = cmp.Or(c.Name, given.GetGenerateName())
	if !c.component.IsGoverned() {
		c.component.Namespace = cmp.Or(c.component.Namespace, c.Namespace)
	}
	return c, nil
}

func listOf(components []ownedComponent) string {
	var names []string
	for _, h := range components {
		names = append(names, h.Name+" in "+h.Namespace)
	}
	slices.Sort(names)
	return strings.Join(names[:min(len(names), 3)], " and ")
}

// isInScope applies -n. A record in that namespace brings all its objects, because any one of them can fail the run.
func (f *Finder) isInScope(c *candidate) bool {
	wanted := f.options.Scan.Namespace
	switch {
	case wanted == "" || wanted == c.Namespace:
		return true
	case c.component.HasRecord():
		return wanted == c.component.Namespace
	default:
		return c.Namespace == ""
	}
}

// dropped returns the objects of the manifests' components that the manifests lack. They get steps only if the manifests are whole.
func (f *Finder) dropped(ctx context.Context, components map[ownedComponent]bool) candidates {
	dropped := candidates{}
	var edited []string
	for key, c := range f.known.objects {
		isOfChosen := components[c.component] && c.component.Name != ""
		if f.chosen[key] != nil || !isOfChosen || !f.isTarget(key) {
			continue
		}
		// An object whose record cannot be read reports that itself.
		inventory, err := c.component.owner.Inventory(ctx, c.component.Component)
		mayBeListed, isEditedWithoutList := err != nil || inventory.Has(key), inventory == nil && c.isDirty
		if c.isDropped = mayBeListed || isEditedWithoutList; c.isDropped {
			dropped[key] = c
		}
		if c.isDropped && c.isDirty {
			edited = append(edited, key.String())
		}
	}
	if len(f.isGivenWhole) > 0 || len(dropped) == 0 {
		return dropped
	}
	note := reason.Reason{Code: reason.ManifestsLack, Count: len(dropped)}
	if slices.Sort(edited); len(edited) > 0 {
		note.Code, note.About = reason.ManifestsLackEdited, strings.Join(edited[:min(len(edited), 5)], ", ")
	}
	f.note(note)
	return nil
}
