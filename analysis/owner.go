package analysis

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/kinds"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

func ownerOf(object *ownership.Object, owner *policies.Owner) Owner {
	var applies, updates []ownership.ParsedEntry
	for _, entry := range object.Entries {
		switch {
		case entry.Subresource != "" || !owner.HasManager(entry.Manager):
		case entry.Operation == string(metav1.ManagedFieldsOperationApply):
			applies = append(applies, entry)
		default:
			updates = append(updates, entry)
		}
	}
	result := Owner{Present: object.HeldBy(owner.HasManager), Applied: oldest(applies), Method: methodOf(object, owner, applies, updates)}
	result.LastManifestLost, result.Fails = owner.HasLostLastManifest(object)
	// Only these two compare the whole object with their manifest when they update it.
	if result.Method == policies.ThreeWay || result.Method == policies.Replace {
		result.Applied = oldest(slices.Concat(applies, updates))
	}
	return result
}

func methodOf(object *ownership.Object, owner *policies.Owner, applies, updates []ownership.ParsedEntry) policies.Method {
	holds := func(annotation string) bool {
		return slices.ContainsFunc(object.Holders("metadata", "annotations", annotation), owner.HasManager)
	}
	// Either entry may be left over from an earlier method.
	isRival := func(update ownership.ParsedEntry) bool {
		return slices.ContainsFunc(applies, func(entry ownership.ParsedEntry) bool { return entry.Manager == update.Manager }) &&
			!update.HoldsOnlyFinalizers()
	}
	switch declared := owner.Applies.Method; {
	case declared.IsServerSide(), len(updates) == 0 && declared == "":
		return ""
	case declared != "":
		return declared
	case owner.Reverts.WholeObjects, owner.IsReplaced(object):
		return policies.Replace
	case slices.ContainsFunc(updates, isRival):
		return UnknownMethod
	case len(applies) > 0:
		return ""
	case holds(cmp.Or(owner.Applies.LastManifestIn, corev1.LastAppliedConfigAnnotation)):
		return policies.ThreeWay
	case !holds("meta.helm.sh/release-name"):
		return UnknownMethod
	case kinds.IsBuiltIn(schema.ParseGroupKind(object.GroupKind())):
		return policies.ThreeWay
	default:
		return policies.TwoWay
	}
}

// oldest takes the oldest time, because each of the owner's managers may send other fields.
func oldest(entries []ownership.ParsedEntry) time.Time {
	if len(entries) == 0 {
		return time.Time{}
	}
	return timeOf(slices.MinFunc(entries, func(a, b ownership.ParsedEntry) int { return cmp.Compare(a.Time, b.Time) }))
}
