package runs

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// baseManifests are those of --base, under the namespaces that they name. It is nil without that flag.
type baseManifests map[cluster.Key]*unstructured.Unstructured

func (f *Finder) indexBase() baseManifests {
	if f.options.Base == nil {
		return nil
	}
	index := baseManifests{}
	for _, manifest := range f.options.Base.manifests {
		key := cluster.KeyOf(manifest.Unstructured)
		if !f.client.IsNamespaced(key.GroupKind) {
			key.Namespace = ""
		}
		index[key] = manifest.Unstructured
	}
	return index
}

// of takes a manifest without a namespace for that of an object in any.
func (b baseManifests) of(ref owner.Ref) owner.Base {
	found := cmp.Or(b[ref.Key], b[cluster.Key{GroupKind: ref.GroupKind, Name: ref.Name}])
	if found == nil {
		return owner.Base{IsGiven: b != nil}
	}
	manifest := found.DeepCopy()
	manifest.SetNamespace(ref.Namespace)
	manifest.SetAPIVersion(cmp.Or(ref.APIVersion, manifest.GetAPIVersion()))
	return owner.Base{IsGiven: true, Manifest: manifest}
}

// chooseDroppedFromBase takes the objects that the base has and the next manifests lack, also where no owner lists its objects.
func (f *Finder) chooseDroppedFromBase(here *locator) error {
	if f.options.Base == nil || f.options.Base == f.options.Desired {
		return nil
	}
	for _, manifest := range f.options.Base.manifests {
		components := here.componentsOf(manifest)
		c, err := f.place(manifest, components, false)
		if err != nil {
			return err
		}
		isHook := f.isHook(manifest, components)
		if known := f.known.objects[c.Key]; known != nil {
			c.component = known.component
		}
		if f.chosen[c.Key] == nil && !isHook && f.isTarget(c.Key) && f.isInScope(c) {
			c.given, c.isDropped = nil, true
			f.chosen[c.Key] = c
		}
	}
	return nil
}
