package habits

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/policies"
)

// HelmRelease is the annotation that Helm puts on each of its objects, whichever program it is built into.
const HelmRelease = "meta.helm.sh/release-name"

// Evidence is what a policy and an object's entries show of the owner's method.
type Evidence struct {
	// Method is empty if there is a Doubt.
	Method policies.Method
	Doubt  reason.Code
	// IsDeclared is true if the policy says it, and the entries were not asked.
	IsDeclared bool
}

// MethodOf takes the owner of the spec that is the one for this object.
func MethodOf(object *ownership.Object, owner *policies.Owner) Evidence {
	switch {
	case owner.Applies.Method != "":
		return Evidence{Method: owner.Applies.Method, IsDeclared: true}
	case owner.Reverts.WholeObjects:
		return Evidence{Method: policies.Replace, IsDeclared: true}
	case owner.IsReplaced(object):
		return Evidence{Method: policies.Replace}
	default:
		return methodOfEntries(object, owner)
	}
}

func methodOfEntries(object *ownership.Object, owner *policies.Owner) Evidence {
	applies, updates := OwnersEntries(object, owner)
	holds := func(annotation string) bool {
		return slices.ContainsFunc(object.Holders("metadata", "annotations", annotation), owner.HasManager)
	}
	// An owner may keep a finalizer, or reconcile a Role, with plain updates under a name of their own. Helm does neither.
	isRival := func(update ownership.ParsedEntry) bool {
		isNamesake := slices.ContainsFunc(applies, func(entry ownership.ParsedEntry) bool { return entry.Manager == update.Manager })
		return (isNamesake || holds(HelmRelease)) && !update.HoldsOnlyFinalizers()
	}
	switch {
	case len(applies) > 0 && slices.ContainsFunc(updates, isRival):
		return Evidence{Doubt: reason.BothMethods}
	case len(applies) > 0:
		return Evidence{Method: ServerSide(owner)}
	case len(updates) == 0:
		return Evidence{Doubt: reason.NoOwnerEntry}
	case owner.Applies.LastManifestIn != "", holds(corev1.LastAppliedConfigAnnotation):
		return Evidence{Method: policies.ThreeWay}
	case holds(HelmRelease):
		return Evidence{Method: HelmClientSide(schema.ParseGroupKind(object.GroupKind()))}
	default:
		return Evidence{Doubt: reason.OnlyUpdates}
	}
}

// OwnersEntries leaves out those of subresources, which an apply of the object never writes to.
func OwnersEntries(object *ownership.Object, owner *policies.Owner) (applies, updates []ownership.ParsedEntry) {
	for _, entry := range object.Entries {
		switch {
		case entry.Subresource != "" || !owner.HasManager(entry.Manager):
		case entry.Operation == string(metav1.ManagedFieldsOperationApply):
			applies = append(applies, entry)
		default:
			updates = append(updates, entry)
		}
	}
	return applies, updates
}

// ServerSide is an owner's method wherever it applies server-side.
func ServerSide(owner *policies.Owner) policies.Method {
	if owner.Applies.Forces || owner.Applies.Method == policies.ServerSideForced {
		return policies.ServerSideForced
	}
	return policies.ServerSide
}

// HelmClientSide is Helm's method wherever it does not apply server-side. It looks at the live object only if it has the kind's Go type.
func HelmClientSide(kind schema.GroupKind) policies.Method {
	if kinds.IsBuiltIn(kind) {
		return policies.ThreeWay
	}
	return policies.TwoWay
}

// LastManifestKey is the annotation in which a client-side owner keeps its last manifest, if it keeps it in the object.
func LastManifestKey(owner *policies.Owner) string {
	return cmp.Or(owner.Applies.LastManifestIn, corev1.LastAppliedConfigAnnotation)
}
