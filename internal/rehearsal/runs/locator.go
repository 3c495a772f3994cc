package runs

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
)

// locator finds the component of each manifest of --desired, by the known objects of its kind and name.
type locator struct {
	isNamespaced func(schema.GroupKind) bool
	// byName has the known objects under their keys without a namespace, and sizes how many each component has.
	byName map[cluster.Key][]*candidate
	sizes  map[ownedComponent]int
	// votes count how many manifests of each file fit each component, and mostVotes has each file's highest count.
	votes     map[string]map[ownedComponent]int
	mostVotes map[string]int
	// settled are the components that a manifest of each file, and of any file, fits better than any other.
	settled    map[string][]ownedComponent
	allSettled []ownedComponent
}

func newLocator(manifests []Manifest, known candidates, isNamespaced func(schema.GroupKind) bool) *locator {
	p := &locator{
		isNamespaced: isNamespaced, byName: map[cluster.Key][]*candidate{}, sizes: map[ownedComponent]int{},
		votes: map[string]map[ownedComponent]int{}, mostVotes: map[string]int{}, settled: map[string][]ownedComponent{},
	}
	for key, c := range known {
		key.Namespace = ""
		p.byName[key] = append(p.byName[key], c)
		p.sizes[c.component]++
	}
	for _, manifest := range manifests {
		p.vote(manifest)
	}
	for _, manifest := range manifests {
		if components := p.bestFits(manifest); len(components) == 1 && components[0].Namespace != "" {
			p.settled[manifest.File] = withComponent(p.settled[manifest.File], components[0])
			p.allSettled = withComponent(p.allSettled, components[0])
		}
	}
	return p
}

func withComponent(components []ownedComponent, added ownedComponent) []ownedComponent {
	if slices.Contains(components, added) {
		return components
	}
	return append(components, added)
}

func (p *locator) vote(manifest Manifest) {
	if p.votes[manifest.File] == nil {
		p.votes[manifest.File] = map[ownedComponent]int{}
	}
	votes := p.votes[manifest.File]
	for _, fit := range p.fits(manifest) {
		votes[fit]++
		p.mostVotes[manifest.File] = max(p.mostVotes[manifest.File], votes[fit])
	}
}

// fits returns the components that have an object of the manifest's kind and name.
func (p *locator) fits(manifest Manifest) (components []ownedComponent) {
	key := cluster.KeyOf(manifest.Unstructured)
	key.Namespace = ""
	for _, c := range p.byName[key] {
		// An object that a release puts into another namespace has that namespace in its manifest.
		if !p.isNamespaced(key.GroupKind) || c.Namespace == cmp.Or(manifest.GetNamespace(), c.component.Namespace) {
			components = append(components, c.component)
		}
	}
	return components
}

// bestFits returns several components if nothing tells them apart, as when one chart is installed twice.
func (p *locator) bestFits(manifest Manifest) []ownedComponent {
	votes, components := p.votes[manifest.File], p.fits(manifest)
	if manifest.GetNamespace() == "" && p.isNamespaced(manifest.GroupVersionKind().GroupKind()) {
		// An object that is new in one release can have the name of another release's.
		components = slices.DeleteFunc(components, func(h ownedComponent) bool {
			return votes[h] < p.mostVotes[manifest.File] && 2*votes[h] < p.sizes[h]
		})
	}
	components = namedBy(manifest, components)
	most := 0
	for _, h := range components {
		most = max(most, votes[h])
	}
	return slices.DeleteFunc(components, func(h ownedComponent) bool { return votes[h] < most })
}

// componentsOf falls back on the components of the manifest's file, for an object that is new or gone.
func (p *locator) componentsOf(manifest Manifest) []ownedComponent {
	if components := p.bestFits(manifest); len(components) > 0 {
		return components
	}
	return namedBy(manifest, p.settled[manifest.File])
}

// namedBy keeps the components that the manifest's instance label, its file or its folder is named after, if there are any.
func namedBy(manifest Manifest, components []ownedComponent) []ownedComponent {
	file := filepath.Base(manifest.File)
	hints := []string{
		manifest.GetLabels()["app.kubernetes.io/instance"],
		strings.TrimSuffix(file, filepath.Ext(file)),
		filepath.Base(filepath.Dir(manifest.File)),
	}
	for _, hint := range hints {
		named := slices.DeleteFunc(slices.Clone(components), func(h ownedComponent) bool {
			return hint == "" || (h.Name != hint && h.Namespace != hint)
		})
		if len(named) > 0 {
			components = named
		}
	}
	return components
}
