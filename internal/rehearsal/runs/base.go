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
