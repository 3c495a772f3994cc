package generic

import (
	"encoding/base64"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// standIn is a valid value under any type of Secret, a pull secret's too.
var standIn = base64.StdEncoding.EncodeToString([]byte("{}"))

// unmasked gives a Secret's masked keys their live values, so that they are not compared. count is 1 if there are any.
// If someone has edited or removed such a key, nothing shows what the owner would write, and no revert may write the mask.
func unmasked(
	manifest *unstructured.Unstructured, present *owner.Present, isMask func(string) bool,
) (_ *unstructured.Unstructured, count int, doubt reason.Reason) {
	if manifest == nil || isMask == nil || !ownership.IsSecret(manifest) {
		return manifest, 0, doubt
	}
	result := apply.WithStringDataEncoded(manifest).DeepCopy()
	data, _ := result.Object["data"].(shape.Tree)
	for _, key := range slices.Sorted(maps.Keys(data)) {
		text, _ := data[key].(string)
		if decoded, _ := base64.StdEncoding.DecodeString(text); !isMask(text) && !isMask(string(decoded)) {
			continue
		}
		data[key], count = standIn, 1
		if present == nil {
			continue
		}
		live, isThere, _ := unstructured.NestedString(present.Live.Object, "data", key)
		isOthers := func(entry *ownership.LedgerEntry) bool { return !present.Ownership.IsOwners(entry) }
		if data[key] = live; !isThere || slices.ContainsFunc(present.Ownership.Ledger.Holders(fieldpath.MakePathOrDie("data", key)), isOthers) {
			doubt = reason.Reason{Code: reason.MaskedAndChanged, About: key}
		}
	}
	if count == 0 {
		return manifest, 0, doubt
	}
	return result, count, doubt
}
