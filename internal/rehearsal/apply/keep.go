package apply

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
)

// withLiveValues returns a manifest that has the live object's values at the paths, and none where that has none.
// A path inside an item that only one of the two has is passed over: the item comes or goes whole.
func (k *Kind) withLiveValues(manifest, live *unstructured.Unstructured, paths []fieldpath.Path) (*unstructured.Unstructured, error) {
	sent, current := manifest.DeepCopy(), k.Open(live.Object)
	var reachable []fieldpath.Path
	for _, path := range paths {
		if current.Has(path) && k.Open(sent.Object).MakeWay(path) {
			reachable = append(reachable, path)
		} else if !current.Has(path) && current.Has(path[:len(path)-1]) {
			reachable = append(reachable, path)
		}
	}
	kept, err := shape.Towards(k.Open(sent.Object), current, reachable).On(sent)
	if err != nil {
		return nil, errors.New("the fields that the owner keeps do not fit its manifest") // The patch's error may quote a value.
	}
	return kept, nil
}
