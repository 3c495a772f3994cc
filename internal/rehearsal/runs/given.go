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
	here := newPlacing(f.options.Desired.manifests, f.known.objects, f.client.IsNamespaced)
	everywhere := sync.OnceValues(func() (*placing, error) { return f.placingWithoutFlags(ctx) })
	f.chosen = candidates{}
	homes, fresh := map[home]bool{}, f.freshRecord()
	for _, name := range f.options.Desired.records() {
		homes[f.homeOfRecord(name)] = true
	}
	for _, manifest := range f.options.Desired.manifests {
		manifest.record = cmp.Or(manifest.record, fresh)
		c, isHook, err := f.candidateOf(ctx, manifest, here, everywhere)
		switch {
		case err != nil:
			return err
		case c == nil || !f.isInScope(c):
		case isHook:
			f.hooks[c.home] = append(f.hooks[c.home], c.given)
		case f.chosen[c.Key] != nil && manifest.record.Name == "" && !apply.SameManifest(f.chosen[c.Key].given, c.given):
			return fmt.Errorf("--desired has two different manifests for %s", c.Key)
		default:
			c.isRepeated = f.chosen[c.Key] != nil // Of two in a release, the last one wins.
			f.chosen[c.Key], homes[c.home] = c, true
		}
	}
	if len(homes)+len(f.hooks) == 0 {
		return errNoneChosen
	}
	for of := range homes {
		if of.Name != "" && (f.options.Scan.Component != "" || len(f.options.Desired.records()) > 0) {
			f.wholes[of] = true
		}
	}
	maps.Copy(f.chosen, f.dropped(ctx, homes))
	return nil
}

// freshRecord is that of a --component of which the cluster has nothing yet, if the manifests show which owner will keep one.
func (f *Finder) freshRecord() types.NamespacedName {
	scope := f.options.Scan
	isKnown := len(f.known.objects) > 0 || len(f.known.recorded) > 0
	isOneName := scope.Component != "" && !strings.Contains(scope.Component, "*")
	if isKnown || !isOneName || len(f.options.Desired.renderings) == 0 {
		return types.NamespacedName{}
	}
	return types.NamespacedName{Namespace: cmp.Or(scope.Namespace, f.options.DefaultNamespace), Name: scope.Component}
}

// candidateOf returns nil for a manifest that the flags leave out.
func (f *Finder) candidateOf(
	ctx context.Context, manifest Manifest, here *placing, everywhere func() (*placing, error),
) (_ *candidate, isHook bool, _ error) {
	homes, isTied := here.homesOf(manifest), len(here.bestFits(manifest)) > 1
	isOneNamed := f.options.Scan.Component != "" && len(f.known.recorded) == 1
	if manifest.record.Name != "" {
		homes, isTied = []home{f.homeOfRecord(manifest.record)}, false
	} else if len(homes) == 0 && isOneNamed && len(here.allSettled) == 0 {
		homes = f.known.recorded // The next version has no object in common with the last.
	}
	isHook = f.isHook(manifest, homes)
	if !f.isTarget(cluster.KeyOf(manifest.Unstructured)) || (isHook && len(homes) != 1) {
		return nil, false, nil
	}
	if isNarrowed := f.options.Scan.Namespace != "" || f.options.Scan.Component != ""; isNarrowed && len(homes) == 0 {
		all, err := everywhere()
		// Only Helm's output can be that of a release elsewhere. Any other manifest without a namespace is for that of -n.
		isElsewhere := func(h home) bool {
			return !h.HasRecord() || f.options.Scan.Component != "" || len(f.options.Desired.renderings) > 0
		}
		if err != nil || (slices.ContainsFunc(all.homesOf(manifest), isElsewhere) && !f.mayExistHere(ctx, manifest)) {
			return nil, false, err
		}
	}
	if len(homes) == 0 {
		homes = namedBy(manifest, here.allSettled)
	}
	c, err := f.place(manifest, homes, isTied)
	return c, isHook, err
}

// isHook asks the owners of the homes that a manifest may have, or all if nothing shows its home.
func (f *Finder) isHook(manifest Manifest, homes []home) bool {
	isHookOf := func(o owner.Interface) bool { return o.IsHook(manifest.GetAnnotations()) }
	if len(homes) == 0 {
		return slices.ContainsFunc(f.owners, isHookOf)
	}
	return slices.ContainsFunc(homes, func(h home) bool { return isHookOf(h.owner) })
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

// placingWithoutFlags knows the objects that -n and --component leave out, as far as the user may read them.
func (f *Finder) placingWithoutFlags(ctx context.Context) (*placing, error) {
	scope, wanted := f.options.Scan, f.options.Scan.Component
	scope.Namespace, scope.Component, scope.Targets = "", "", f.desiredKinds()
	known, err := f.scanned(ctx, scope)
	if err != nil {
		return nil, err
	}
	// The same chart may well be installed elsewhere too. That does not make the manifests another release's.
	maps.DeleteFunc(known.objects, func(_ cluster.Key, c *candidate) bool { return wanted != "" && c.home.Name == wanted })
	return newPlacing(f.options.Desired.manifests, known.objects, f.client.IsNamespaced), nil
}

// place gives a manifest its namespace. isTied is true if several homes have an object of its name.
func (f *Finder) place(manifest Manifest, homes []home, isTied bool) (*candidate, error) {
	given := manifest.DeepCopy()
	c := &candidate{given: given, home: f.noHome()}
	if len(homes) == 1 {
		c.home = homes[0]
	}
	switch {
	case !f.client.IsNamespaced(given.GroupVersionKind().GroupKind()):
		given.SetNamespace("")
	case given.GetNamespace() != "":
	case isTied:
		return nil, fmt.Errorf("--desired: the manifest of %s names no namespace, and fits %s; give -n or --component",
			cluster.KeyOf(given), listOf(homes))
	default:
		c.namespaceIsGuess = c.home.Namespace == "" && f.options.Scan.Namespace == ""
		given.SetNamespace(cmp.Or(c.home.Namespace, f.options.Scan.Namespace, f.options.DefaultNamespace))
	}
	c.Ref = owner.Ref{Key: cluster.KeyOf(given), APIVersion: given.GetAPIVersion()}
	c.Name = cmp.Or(c.Name, given.GetGenerateName())
	if !c.home.IsGoverned() {
		c.home.Namespace = cmp.Or(c.home.Namespace, c.Namespace)
	}
	return c, nil
}

func listOf(homes []home) string {
	var names []string
	for _, h := range homes {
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
	case c.home.HasRecord():
		return wanted == c.home.Namespace
	default:
		return c.Namespace == ""
	}
}

// dropped returns the objects of the manifests' components that the manifests lack. They get steps only if the manifests are whole.
func (f *Finder) dropped(ctx context.Context, homes map[home]bool) candidates {
	dropped := candidates{}
	var edited []string
	for key, c := range f.known.objects {
		isOfChosen := homes[c.home] && c.home.Name != ""
		if f.chosen[key] != nil || !isOfChosen || !f.isTarget(key) {
			continue
		}
		// An object whose record cannot be read reports that itself.
		inventory, err := c.home.owner.Inventory(ctx, c.home.Component)
		mayBeListed, isEditedWithoutList := err != nil || inventory.Has(key), inventory == nil && c.isDirty
		if c.isDropped = mayBeListed || isEditedWithoutList; c.isDropped {
			dropped[key] = c
		}
		if c.isDropped && c.isDirty {
			edited = append(edited, key.String())
		}
	}
	if len(f.wholes) > 0 || len(dropped) == 0 {
		return dropped
	}
	note := reason.Reason{Code: reason.ManifestsLack, Count: len(dropped)}
	if slices.Sort(edited); len(edited) > 0 {
		note.Code, note.About = reason.ManifestsLackEdited, strings.Join(edited[:min(len(edited), 5)], ", ")
	}
	f.note(note)
	return nil
}
