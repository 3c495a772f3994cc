package runs

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
)

// placing finds the home of each manifest of --desired, by the known objects of its kind and name.
type placing struct {
	isNamespaced func(schema.GroupKind) bool
	// byName has the known objects under their keys without a namespace, and sizes how many each home has.
	byName map[cluster.Key][]*candidate
	sizes  map[home]int
	// votes count how many manifests of each file fit each home, and mostVotes has each file's highest count.
	votes     map[string]map[home]int
	mostVotes map[string]int
	// settled are the homes that a manifest of each file, and of any file, fits better than any other.
	settled    map[string][]home
	allSettled []home
}

func newPlacing(manifests []Manifest, known candidates, isNamespaced func(schema.GroupKind) bool) *placing {
	p := &placing{
		isNamespaced: isNamespaced, byName: map[cluster.Key][]*candidate{}, sizes: map[home]int{},
		votes: map[string]map[home]int{}, mostVotes: map[string]int{}, settled: map[string][]home{},
	}
	for key, c := range known {
		key.Namespace = ""
		p.byName[key] = append(p.byName[key], c)
		p.sizes[c.home]++
	}
	for _, manifest := range manifests {
		p.vote(manifest)
	}
	for _, manifest := range manifests {
		if homes := p.bestFits(manifest); len(homes) == 1 && homes[0].Namespace != "" {
			p.settled[manifest.File] = withHome(p.settled[manifest.File], homes[0])
			p.allSettled = withHome(p.allSettled, homes[0])
		}
	}
	return p
}

func withHome(homes []home, added home) []home {
	if slices.Contains(homes, added) {
		return homes
	}
	return append(homes, added)
}

func (p *placing) vote(manifest Manifest) {
	if p.votes[manifest.File] == nil {
		p.votes[manifest.File] = map[home]int{}
	}
	votes := p.votes[manifest.File]
	for _, fit := range p.fits(manifest) {
		votes[fit]++
		p.mostVotes[manifest.File] = max(p.mostVotes[manifest.File], votes[fit])
	}
}

// fits returns the homes that have an object of the manifest's kind and name.
func (p *placing) fits(manifest Manifest) (homes []home) {
	key := cluster.KeyOf(manifest.Unstructured)
	key.Namespace = ""
	for _, c := range p.byName[key] {
		// An object that a release puts into another namespace has that namespace in its manifest.
		if !p.isNamespaced(key.GroupKind) || c.Namespace == cmp.Or(manifest.GetNamespace(), c.home.Namespace) {
			homes = append(homes, c.home)
		}
	}
	return homes
}

// bestFits returns several homes if nothing tells them apart, as when one chart is installed twice.
func (p *placing) bestFits(manifest Manifest) []home {
	votes, homes := p.votes[manifest.File], p.fits(manifest)
	if manifest.GetNamespace() == "" && p.isNamespaced(manifest.GroupVersionKind().GroupKind()) {
		// An object that is new in one release can have the name of another release's.
		homes = slices.DeleteFunc(homes, func(h home) bool { return votes[h] < p.mostVotes[manifest.File] && 2*votes[h] < p.sizes[h] })
	}
	homes = namedBy(manifest, homes)
	most := 0
	for _, h := range homes {
		most = max(most, votes[h])
	}
	return slices.DeleteFunc(homes, func(h home) bool { return votes[h] < most })
}

// homesOf falls back on the homes of the manifest's file, for an object that is new or gone.
func (p *placing) homesOf(manifest Manifest) []home {
	if homes := p.bestFits(manifest); len(homes) > 0 {
		return homes
	}
	return namedBy(manifest, p.settled[manifest.File])
}

// namedBy keeps the homes that the manifest's instance label, its file or its folder is named after, if there are any.
func namedBy(manifest Manifest, homes []home) []home {
	file := filepath.Base(manifest.File)
	hints := []string{
		manifest.GetLabels()["app.kubernetes.io/instance"],
		strings.TrimSuffix(file, filepath.Ext(file)),
		filepath.Base(filepath.Dir(manifest.File)),
	}
	for _, hint := range hints {
		named := slices.DeleteFunc(slices.Clone(homes), func(h home) bool {
			return hint == "" || (h.Name != hint && h.Namespace != hint)
		})
		if len(named) > 0 {
			homes = named
		}
	}
	return homes
}
