package revert

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
)

// guard is how a patch is made to fail on an object that has changed.
type guard int

const (
	byVersion guard = iota
	// byContent is for a busy object, on which a resourceVersion would lose to each status write. It tests all but status and the
	// server's own metadata. Whoever adds what is not tested then changes managedFields, as a status write does at most once a second.
	byContent
)

func (g guard) on(object *unstructured.Unstructured) (tests shape.Patch) {
	if g == byVersion || !shape.IsTestable(object.Object) {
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
