package generic

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
)

// standIn is a valid value under any type of Secret, a pull secret's too.
var standIn = base64.StdEncoding.EncodeToString([]byte("{}"))

// unmasked gives a Secret's masked keys their live values, so that they are not compared, and returns those keys.
// The manifest and the live object may be nil.
func unmasked(manifest, live *unstructured.Unstructured, isMask func(string) bool) (_ *unstructured.Unstructured, keys []string) {
	if manifest == nil || isMask == nil || !ownership.IsSecret(manifest) {
		return manifest, nil
	}
	result := apply.WithStringDataEncoded(manifest).DeepCopy()
	data, _ := result.Object["data"].(shape.Tree)
	stored, _ := cmp.Or(live, &unstructured.Unstructured{}).Object["data"].(shape.Tree)
	for _, key := range slices.Sorted(maps.Keys(data)) {
		text, _ := data[key].(string)
		if decoded, _ := base64.StdEncoding.DecodeString(text); isMask(text) || isMask(string(decoded)) {
			data[key] = cmp.Or[any](stored[key], standIn)
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return manifest, nil
	}
	return result, keys
}
