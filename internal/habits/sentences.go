package habits

import "github.com/fieldwatch/fieldwatch/internal/reason"

// Sentences word why any revert leaves a field. They stand here because the library returns them as text.
var Sentences = reason.Sentences{
	reason.NotReconciled:   "The owner does not reconcile this object",
	reason.IsStatus:        "It is status, or was written through a subresource that an apply does not reach",
	reason.OtherVersion:    "Its entry and the owner's are not both of {about}, and paths can differ between versions",
	reason.OthersDepend:    "Another controller may depend on a finalizer or an owner reference",
	reason.IsLastManifest:  "The owner keeps its last manifest in it",
	reason.Allowed:         "The policy allows it",
	reason.AllowedInside:   "The policy allows a field inside it",
	reason.KeptByOther:     "{about} holds it too, or a part of it, and keeps that",
	reason.IsCABundle:      "The API server needs a caBundle to reach a webhook or an API service",
	reason.ProgramsSecret:  "A program put it into a Secret, and may be unable to make it again",
	reason.IsPause:         "It pauses the owner, who would otherwise resume and undo other changes",
	reason.IsReplicaCount:  "The owner is not known to send a replica count, so the count would drop to its default",
	reason.IsDeletionGuard: "It keeps Helm from deleting the object",
	reason.IsRestart:       "It only marks a restart, and to remove it would restart the pods again",
	reason.OwnerKeeps:      "The owner keeps the live value, by design or because it is told to ignore the field",
}
