package outlook

import "github.com/fieldwatch/fieldwatch/analysis"

// resolved fits when the write's result is gone, though the owner was not seen to take it back.
func resolved(c *Case) string {
	switch by := c.end.by; c.end.kind {
	case overwritten, undone:
		verb := "changed it"
		if by.Field.Change == analysis.Removed {
			verb = "removed it"
		} else if c.end.kind == undone {
			verb = "undid it"
		}
		return whoOf(by).String() + " " + verb + " at " + when(by) + "."
	case notInScan:
		return "The " + scanName(by) + " no longer shows it as held by this manager."
	case objectDeleted:
		return by.User + " deleted the object at " + when(by) + "."
	case objectReplaced:
		return "The name now belongs to a new object, with the UID " + by.UID + "."
	case objectGone:
		return "The scan at " + TimeText(c.object.Gone) + " no longer lists the object."
	case restoredUnseen:
		if c.handedOver != nil {
			return whoOf(c.handedOver).String() + " handed it over to the owner at " + when(c.handedOver) + ", and the owner has applied since."
		}
		return "The owner has applied since. That puts back a field that nobody else holds, and leaves no record."
	case trackedAgain:
		return "The " + scanName(by) + " shows the object in the owner's hands."
	default:
		return ""
	}
}
