package revert

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
)

// guardOf returns the tests by which a patch fails on an object that has changed. A resourceVersion would lose to each status write
// on a busy object, so there it tests all but status and the server's own metadata. Whoever adds what is not tested then changes
// managedFields, as a status write does at most once a second.
func guardOf(object *unstructured.Unstructured, isBusy bool) (tests shape.Patch) {
	if !isBusy || !shape.IsTestable(object.Object) {
		return shape.Patch{shape.NewOperation("test", "/metadata/resourceVersion", object.GetResourceVersion())}
	}
	for _, key := range slices.Sorted(maps.Keys(object.Object)) {
		if key != "metadata" && key != "status" {
			tests = append(tests, shape.NewOperation("test", shape.MemberPointer("", key), object.Object[key]))
		}
	}
	metadata, _ := object.Object["metadata"].(shape.Tree)
	for _, key := range []string{"uid", "labels", "annotations", "finalizers", "ownerReferences", "managedFields"} {
		if metadata[key] != nil {
			tests = append(tests, shape.NewOperation("test", "/metadata/"+key, metadata[key]))
		}
	}
	return tests
}
