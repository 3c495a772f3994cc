package outlook

import "github.com/fieldwatch/fieldwatch/analysis"

// inDoubt fits when it is not even known that the write's result is there. It comes before every prediction.
func inDoubt(c *Case) string {
	switch {
	case c.end.kind == objectRewound:
		return "At " + when(c.end.by) +
			", the object was back at an earlier version, as it is after a restore of etcd. That version may have it."
	case !c.isOpen():
		return "The item was removed at " + when(c.end.by) + ". The writer has since claimed a part of a new item of that name."
	case !c.isLanded():
		return "The attempt at " + when(c.Write) + " may not have been stored: other records show the object, or this field, without it."
	case c.perhapsEnded != nil:
		return whoOf(c.perhapsEnded).String() + " tried to change it at " + when(c.perhapsEnded) +
			", and it is not known whether that was stored."
	case c.missingIn != nil && !c.isWholeObject():
		return "The " + scanName(c.missingIn) + " does not show it, but files do not prove that it is gone. Scan the cluster."
	default:
		return ""
	}
}

// unknown fits always.
func unknown(c *Case) string {
	switch {
	case c.Change == Untracked:
		return "It had no managedFields in the " + scanName(c.missingIn) + "."
	case c.Change == Stuck:
		return "It had lost the owner's last manifest in the " + scanName(c.missingIn) + ", and no later scan shows it back."
	case c.Change == Reset && c.Write.ResetCause != "":
		return "Tracking was lost at " + when(c.Write) + ", during a write by " + whoOf(c.Write).String() +
			". The API server may have done that by itself."
	case c.Change == Reset:
		return "No later scan shows the object tracked, and in the owner's hands."
	case c.Change == Deleted && c.object.lifeOf(c.Write).end.kind != objectDeleted:
		return "The object was seen again after the delete, which waits for a finalizer or was refused."
	case c.Change == Deleted:
		return "The owner was not seen to hold any field of it."
	case c.handedOver != nil && c.hasCompany:
		return "It was moved into the owner's entry at " + when(c.handedOver) +
			", but another manager holds it too, which keeps the owner from pruning it."
	case c.handedOver != nil && c.ownerFinishesHandOver():
		return "It was moved into the owner's entry at " + when(c.handedOver) + "."
	case c.handedOver != nil:
		return "It was moved into the owner's entry at " + when(c.handedOver) + ", but a client-side owner does not go by its entry."
	case c.owner.sends != nil:
		return "The owner has applied since it was taken, and no record shows it taken back. " +
			"It may no longer send the field, or records are missing."
	case c.mayBeBackUnseen():
		return "The owner has applied since it was removed. Had that put it back, there would be no record."
	case c.Change == analysis.Removed:
		return "The field is gone. Nothing shows whether its last holder had taken it from the owner."
	default:
		return "Its value stayed when its holder changed, and nothing shows whether the owner sends it."
	}
}
