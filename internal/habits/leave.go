package habits

import (
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Revert is what is known about an intended revert of one hold.
type Revert struct {
	Hold
	// OwnerSends is true if the owner is known to send the field, and OwnerKeeps if it may keep the live value.
	OwnerSends, OwnerKeeps bool
	// Version is the API version of the owner's entry.
	Version string
}

var (
	finalizers      = ownership.Path{".metadata", ".finalizers"}
	ownerReferences = ownership.Path{".metadata", ".ownerReferences"}
	replicas        = ownership.Path{".spec", ".replicas"}
)

// Obstacle returns why no revert may touch a field, if there is a reason.
func (o *Ownership) Obstacle(revert Revert) reason.Reason {
	path, entry := ownership.PathOf(revert.At), revert.Entry
	isHeld := entry != nil
	isOutOfReach := isHeld && entry.Subresource != "" && entry.Subresource != "scale"
	isDependedOn := path.HasPrefix(finalizers) || path.HasPrefix(ownerReferences)
	switch {
	case o.IsLeftAlone():
		return reason.Reason{Code: reason.NotReconciled}
	case path[0] == ".status", isOutOfReach:
		return reason.Reason{Code: reason.IsStatus}
	case isHeld && (entry.APIVersion != o.Object.APIVersion || revert.Version != o.Object.APIVersion):
		return reason.Reason{Code: reason.OtherVersion, About: o.Object.APIVersion}
	case isDependedOn && !revert.OwnerSends:
		return reason.Reason{Code: reason.OthersDepend}
	case path.HasPrefix(annotation(o.Spec.Owner.Applies.LastManifestIn)):
		return reason.Reason{Code: reason.IsLastManifest}
	case isHeld && o.Allows(entry, revert.At):
		return reason.Reason{Code: reason.Allowed}
	case isHeld && slices.ContainsFunc(revert.Leaves(), func(leaf fieldpath.Path) bool { return o.Allows(entry, leaf) }):
		return reason.Reason{Code: reason.AllowedInside}
	default:
		return reason.Reason{}
	}
}

// Protection returns why a field is reverted only if a person names its holder, if there is a reason.
func (o *Ownership) Protection(revert Revert) reason.Reason {
	path, entry := ownership.PathOf(revert.At), revert.Entry
	isPrograms := entry != nil && !strings.HasPrefix(entry.Manager, "kubectl") && !o.IsOwners(entry)
	isCount := slices.Equal(path, replicas) || (entry != nil && entry.Subresource == "scale")
	switch {
	case slices.ContainsFunc(revert.Leaves(), isCABundle):
		return reason.Reason{Code: reason.IsCABundle}
	case isPrograms && o.Object.IsSecret():
		return reason.Reason{Code: reason.ProgramsSecret}
	case o.isPauseMarker(path):
		return reason.Reason{Code: reason.IsPause}
	case isCount && !revert.OwnerSends:
		return reason.Reason{Code: reason.IsReplicaCount}
	case slices.Equal(path, annotation("helm.sh/resource-policy")):
		return reason.Reason{Code: reason.IsDeletionGuard}
	case revert.IsRestart() && !revert.OwnerSends:
		return reason.Reason{Code: reason.IsRestart}
	case revert.OwnerKeeps:
		return reason.Reason{Code: reason.OwnerKeeps}
	default:
		return reason.Reason{}
	}
}

// IsRestart reports whether the field is the time that `kubectl rollout restart` puts into a pod template. That is no drift.
func (h Hold) IsRestart() bool {
	return IsRestartTime(ownership.PathOf(h.At).String())
}

// IsProgramsFinalizer reports whether the field is a controller's request to be told of a deletion, which therefore does not undo it.
func (h Hold) IsProgramsFinalizer() bool {
	return ownership.PathOf(h.At).HasPrefix(finalizers) && !strings.HasPrefix(h.Entry.Manager, "kubectl")
}

func annotation(key string) ownership.Path {
	return ownership.Path{".metadata", ".annotations", "." + key}
}

func isCABundle(path fieldpath.Path) bool {
	last := path[len(path)-1]
	return last.FieldName != nil && *last.FieldName == "caBundle"
}

// isPauseMarker is also true for a map that has a pause marker inside it.
func (o *Ownership) isPauseMarker(path ownership.Path) bool {
	return slices.ContainsFunc(o.Spec.PauseSigns(o.Object), func(sign policies.PauseSign) bool {
		return strings.HasPrefix("."+strings.Join(sign.Keys, ".")+".", path.String()+".")
	})
}

// IsRestartTime reports whether a path is that of the annotation which `kubectl rollout restart` sets.
func IsRestartTime(path string) bool {
	return strings.HasSuffix(path, ".template.metadata.annotations.kubectl.kubernetes.io/restartedAt")
}
