package apply

import (
	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// twoWay is client-side Helm on custom kinds. It sends only what differs between
// its two manifests, so an edit stays until the chart itself changes that field.
func twoWay(live *unstructured.Unstructured, intent Intent) (Outcome, error) {
	patch, err := jsonpatch.CreateMergePatch(encode(intent.Last), encode(intent.Next))
	if err != nil {
		return Outcome{}, err
	}
	return mergePatched(live, patch, intent)
}

func mergePatched(live *unstructured.Unstructured, patch []byte, intent Intent) (Outcome, error) {
	result, err := jsonpatch.MergePatch(encode(live), patch)
	if err != nil {
		return Outcome{}, err
	}
	object, err := decode(result)
	return Outcome{Object: object, Request: intent.patching(types.MergePatchType, patch)}, err
}
