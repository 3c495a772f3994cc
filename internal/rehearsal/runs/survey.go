package runs

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/cluster/scan"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/policies"
)

// candidate is an object that may get a step.
type candidate struct {
	owner.Ref
	// component is where the scan, an owner's record or the other manifests place it.
	component ownedComponent
	given     *unstructured.Unstructured
	// isDirty and hasLastManifest are from the scan.
	isDirty, hasLastManifest bool
	// isUnseen is true if a record lists it, and the scan did not find it.
	isUnseen                                bool
	isDropped, isRepeated, namespaceIsGuess bool
}

type candidates map[cluster.Key]*candidate

// survey is what a scan and the owners' records show.
type survey struct {
	scan    *scan.Result
	objects candidates
	// policyOf has the policy of each component's objects, for those that do not exist.
	policyOf map[ownedComponent]*policies.FieldPolicy
	// recorded are the components whose records have been read.
	recorded []ownedComponent
	gaps     []string
	// otherName is that of a component whose record has the name that was asked for.
	otherName string

	claimedComponent func(*policies.FieldPolicySpec, *ownership.Object) ownedComponent
}

func (f *Finder) scanned(ctx context.Context, scope scan.Options) (*survey, error) {
	known := &survey{objects: candidates{}, policyOf: map[ownedComponent]*policies.FieldPolicy{}}
	known.claimedComponent = func(spec *policies.FieldPolicySpec, object *ownership.Object) ownedComponent {
		return f.claimedComponent(ctx, spec, object)
	}
	scope.Output, scope.IsSurvey = known, true
	var err error
	known.scan, err = scan.Cluster(ctx, f.client, scope)
	return known, err
}

// addRecords adds the objects in the owners' records, also those that are gone or have lost their markers.
func (f *Finder) addRecords(ctx context.Context, scope scan.Options) {
	for _, listing := range f.recordedComponents(ctx, scope) {
		inventory, err := listing.owner.Inventory(ctx, listing.Component)
		f.known.addGap(err)
		if f.known.addInventory(listing, inventory, scope.Namespace) || listing.HasRecord() {
			f.known.recorded = append(f.known.recorded, listing)
		}
	}
}

func (f *Finder) recordedComponents(ctx context.Context, scope scan.Options) (components []ownedComponent) {
	for _, name := range f.options.Desired.records() {
		components = append(components, f.componentOfRecord(name))
	}
	if len(components) > 0 {
		return components
	}
	all := slices.Collect(maps.Keys(f.known.policyOf))
	for _, o := range f.owners {
		components, err := o.Components(ctx, scope.Namespace)
		f.known.addGap(err)
		for _, component := range components {
			all = append(all, ownedComponent{owner: o, Component: component})
		}
	}
	// The first to name a record has it: an object's own owner, or else one that has another built in.
	isTaken := map[ownedComponent]bool{}
	return slices.DeleteFunc(all, func(h ownedComponent) bool {
		record := ownedComponent{owner: h.owner, Component: owner.Component{Governor: h.Governor}}
		if h.HasRecord() {
			record = ownedComponent{Component: owner.Component{Record: h.Record}}
		}
		isElsewhere := h.HasRecord() && scope.Namespace != "" && h.Namespace != scope.Namespace
		isOpen := h.IsListed() && !isTaken[record] && !isElsewhere
		isNamedByRecord := h.HasRecord() && h.Record.Name == scope.Component && h.Name != scope.Component
		if isOpen && isNamedByRecord {
			f.known.otherName = h.Name
		}
		isTaken[record] = true
		return !isOpen || !scope.AdmitsComponent(h.Name)
	})
}

func (k *survey) addGap(err error) {
	if err != nil {
		k.gaps = append(k.gaps, "Could not read "+err.Error())
	}
}

// addInventory leaves an object to the component that it is marked with, because two records can list it.
// Only a release brings its objects from outside the namespace.
func (k *survey) addInventory(listing ownedComponent, inventory owner.Inventory, namespace string) (hasAny bool) {
	for key, manifest := range inventory {
		if namespace != "" && key.Namespace != namespace && !listing.HasRecord() {
			continue
		}
		if hasAny = true; k.objects[key] == nil {
			k.objects[key] = &candidate{Ref: owner.Ref{Key: key}, isUnseen: true}
		}
		c := k.objects[key]
		if c.component.Name == "" {
			c.component = listing
		}
		c.hasLastManifest = c.hasLastManifest || manifest != ""
	}
	return hasAny
}

// Add makes the survey a scan's Output. It copies the scan's texts, which would keep all of each object's JSON in memory.
func (k *survey) Add(_ *scan.Result, m scan.Managed) error {
	found := k.claimedComponent(&m.Policy.Spec, m.Source)
	if found.owner.IsHook(m.Annotations) {
		return nil
	}
	kind := schema.GroupKind{Group: m.Resource.Group, Kind: strings.Clone(m.Object.Kind)}
	key := cluster.Key{GroupKind: kind, Namespace: strings.Clone(m.Object.Namespace), Name: strings.Clone(m.Object.Name)}
	isDirtyUnderAnother := k.objects[key] != nil && k.objects[key].isDirty
	k.objects[key] = &candidate{
		Ref:             owner.Ref{Key: key, APIVersion: m.Resource.GroupVersion().String()},
		component:       found,
		isDirty:         m.Status != analysis.Clean || m.Owner.LastManifestLost || isDirtyUnderAnother,
		hasLastManifest: m.Annotations[habits.LastManifestKey(&m.Policy.Spec.Owner)] != "",
	}
	if earlier := k.policyOf[found]; earlier == nil || earlier.Name < m.Policy.Name {
		k.policyOf[found] = m.Policy
	}
	return nil
}

// Finish has nothing to write.
func (*survey) Finish(*scan.Result) error { return nil }
