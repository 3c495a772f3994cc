package foreign

import (
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Revert is what is known about an intended revert of one hold.
type Revert struct {
	Hold
	// OwnerSends is true when the owner is known to send the field.
	OwnerSends bool
	// Version is the API version of the owner's entry.
	Version string
}

// Obstacle returns why no revert may touch a field, or "".
func (h *Holds) Obstacle(revert Revert) string {
	path, entry := ownership.PathOf(revert.At), revert.Entry
	switch {
	case path[0] == ".status" || entry != nil && entry.Subresource != "" && entry.Subresource != "scale":
		return "It is status, or was written through a subresource that an apply does not reach."
	case entry != nil && (entry.APIVersion != h.Object.APIVersion || revert.Version != h.Object.APIVersion):
		return "Its entry and the owner's are not both of " + h.Object.APIVersion + ", and paths can differ between versions."
	case !revert.OwnerSends && (path.HasPrefix(finalizers) || path.HasPrefix(ownerReferences)):
		return "Another controller may depend on a finalizer or an owner reference."
	case path.HasPrefix(annotation(h.Spec.Owner.Applies.LastManifestIn)):
		return KeepsLastManifest
	case entry != nil && h.Allows(entry, revert.At):
		return "The policy allows it."
	case entry != nil && slices.ContainsFunc(revert.leaves(), func(leaf fieldpath.Path) bool { return h.Allows(entry, leaf) }):
		return "The policy allows a field inside it."
	default:
		return ""
	}
}

// KeepsLastManifest is the obstacle of an annotation without which the owner no longer prunes, or no longer applies at all.
const KeepsLastManifest = "The owner keeps its last manifest in it."

// Protection returns why a field is reverted only if a person names its holder, or "".
func (h *Holds) Protection(revert Revert) string {
	path := ownership.PathOf(revert.At)
	switch {
	case slices.ContainsFunc(revert.leaves(), isCABundle):
		return "The API server needs a caBundle to reach a webhook or an API service."
	case h.Object.IsSecret() && revert.Entry != nil && !strings.HasPrefix(revert.Entry.Manager, "kubectl") && !h.IsOwners(revert.Entry):
		return "A program put it into a Secret, and may be unable to make it again."
	case h.isPauseMarker(path):
		return "It pauses the owner, who would otherwise resume and undo other changes."
	case !revert.OwnerSends && (slices.Equal(path, replicas) || revert.Entry != nil && revert.Entry.Subresource == "scale"):
		return "The owner is not known to send a replica count, so the count would drop to its default."
	case slices.Equal(path, annotation("helm.sh/resource-policy")):
		return "It keeps Helm from deleting the object."
	default:
		return ""
	}
}

var (
	finalizers      = ownership.Path{".metadata", ".finalizers"}
	ownerReferences = ownership.Path{".metadata", ".ownerReferences"}
	replicas        = ownership.Path{".spec", ".replicas"}
)

func annotation(key string) ownership.Path {
	return ownership.Path{".metadata", ".annotations", "." + key}
}

// leaves returns the field and what its entry holds inside it.
func (r Revert) leaves() []fieldpath.Path {
	if r.Entry == nil {
		return []fieldpath.Path{r.At}
	}
	return append(ownership.LeavesAt(r.Entry.Fields, r.At), r.At)
}

func isCABundle(path fieldpath.Path) bool {
	last := path[len(path)-1]
	return last.FieldName != nil && *last.FieldName == "caBundle"
}

// isPauseMarker is also true for a map that has a pause marker inside it.
func (h *Holds) isPauseMarker(path ownership.Path) bool {
	return slices.ContainsFunc(h.Spec.PauseSigns(h.Object), func(sign policies.PauseSign) bool {
		return strings.HasPrefix("."+strings.Join(sign.Keys, ".")+".", path.String()+".")
	})
}
