package apply

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
)

var errUnknownField = errors.New("it has a field that is newer than this build of fieldwatch")

var directives = []string{"$patch", "$retainKeys", "$setElementOrder", "$deleteFromPrimitiveList"}

// threeWay is kubectl's client-side apply, and Helm's on built-in kinds. It sets what the next
// manifest has, removes what only the last one has, and leaves the rest of the live object alone.
func (k *Kind) threeWay(live *unstructured.Unstructured, intent Intent) (Outcome, error) {
	last, next := encode(intent.Last), encode(intent.Next)
	if key := intent.LastManifestIn; key != "" {
		// The owner trusts the annotation, whoever wrote it. Without one it removes nothing.
		last = []byte(live.GetAnnotations()[key])
		next = encode(withManifestIn(key, intent.Next, live))
	}
	typed := builtIn(k.kind)
	if typed == nil {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(last, next, encode(live))
		if err != nil {
			return Outcome{Refusal: err}, nil //nolint:nilerr // The owner fails likewise.
		}
		return mergePatched(live, patch, intent)
	}
	patch, result, err := strategicallyPatched(last, next, encode(live), typed)
	switch {
	case err == nil:
		object, err := decode(result)
		if err == nil {
			dropDirectives(object.Object)
		}
		return Outcome{Object: object, Request: intent.patching(types.StrategicMergePatchType, patch)}, err
	case strings.Contains(err.Error(), "unable to find api field"): // The library has no type for this error.
		return Outcome{}, errUnknownField
	default:
		return Outcome{Refusal: err}, nil
	}
}

// strategicallyPatched makes the patch as the owner does, and applies it as the API server does.
func strategicallyPatched(last, next, live []byte, typed any) (patch, result []byte, err error) {
	strategies, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return nil, nil, err
	}
	patch, err = strategicpatch.CreateThreeWayMergePatch(last, next, live, strategies, true)
	if err != nil {
		return nil, nil, err
	}
	result, err = strategicpatch.StrategicMergePatchUsingLookupPatchMeta(live, patch, strategies)
	return patch, result, err
}

// dropDirectives takes a patch's own keys out of the list items that it added whole. The API server drops them as unknown fields,
// so an order to delete a variable from a container that is not there leaves a variable with nothing but a name.
func dropDirectives(value any) {
	switch value := value.(type) {
	case shape.Tree:
		for key, member := range value {
			name, _, _ := strings.Cut(key, "/")
			if slices.Contains(directives, name) {
				delete(value, key)
			} else {
				dropDirectives(member)
			}
		}
	case []any:
		for _, item := range value {
			dropDirectives(item)
		}
	}
}

// withManifestIn returns a manifest that has itself in an annotation. It keeps the live annotation's spelling if that says the same.
func withManifestIn(key string, manifest, live *unstructured.Unstructured) *unstructured.Unstructured {
	text := string(encode(manifest)) + "\n"
	var stored unstructured.Unstructured
	if stored.UnmarshalJSON([]byte(live.GetAnnotations()[key])) == nil && SameManifest(&stored, manifest) {
		text = live.GetAnnotations()[key]
	}
	annotations := map[string]string{}
	maps.Copy(annotations, manifest.GetAnnotations())
	annotations[key] = text
	annotated := manifest.DeepCopy()
	annotated.SetAnnotations(annotations)
	return annotated
}

// SameManifest reports whether two manifests ask for the same.
func SameManifest(a, b *unstructured.Unstructured) bool {
	return reflect.DeepEqual(contentOf(a), contentOf(b))
}

func encode(object *unstructured.Unstructured) []byte {
	encoded, _ := json.Marshal(object.Object) // It was decoded from JSON.
	return encoded
}

func decode(text []byte) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	if object.UnmarshalJSON(text) != nil {
		return nil, errors.New("the write does not give an object") // The decoder's error would quote it.
	}
	return object, nil
}
