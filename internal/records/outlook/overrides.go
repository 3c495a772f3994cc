package outlook

import (
	"cmp"
	"strings"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/policies"
)

// overrides fits when the owner sends the field, or removes what this manager adds.
func overrides(c *Case) string {
	sends := c.owner.sends
	switch {
	case !c.isSurelyUndone() && c.Change != Deleted:
		return ""
	case c.Change == Deleted && c.Write.Overlap == analysis.Taken && c.object.lifeOf(c.Write).end.kind == objectDeleted:
		return "The owner held fields of it when it was deleted at " + when(c.Write) + ", so its next apply creates it again."
	case c.handedOver != nil && (!c.ownerFinishesHandOver() || c.mayBeSetBack()):
		return ""
	case c.handedOver != nil:
		return whoOf(c.handedOver).String() + " handed it over to the owner at " + when(c.handedOver) +
			", and no record shows that the owner has changed the object since."
	case sends != nil && !c.object.appliedSince(sends) && sends == c.Write:
		return "Taken from the owner at " + when(sends) + ", and no record shows the owner taking it back."
	case sends != nil && !c.object.appliedSince(sends):
		return whoOf(sends).String() + " took it from the owner at " + when(sends) + ", and no record shows the owner taking it back."
	case c.isRemovedByOwner():
		return "The policy says that the owner removes what " + cmp.Or(c.Manager, "this writer") + " adds."
	default:
		return ""
	}
}

// ownerFinishesHandOver reports whether the owner's next apply changes a field that was moved into its entry.
// A client-side owner does not go by its entry, and resets only what its manifest has.
func (c *Case) ownerFinishesHandOver() bool {
	if c.method() == policies.ThreeWay {
		return c.ownerAtHandOver.sends != nil
	}
	return c.method().IsServerSide() && !c.hasCompany
}

func (c *Case) isRemovedByOwner() bool {
	if c.isWholeObject() || c.owner.shares != nil || c.Change == analysis.Removed || c.isSetBack() {
		return false
	}
	isStatus := strings.HasPrefix(c.Path, ".status.")
	isContent := !isStatus && (!strings.HasPrefix(c.Path, ".metadata.") || strings.HasPrefix(c.Path, ".metadata.ownerReferences"))
	switch c.reach() {
	case policies.Additions:
		return !c.isHidden && !c.hasCompany
	case policies.Content:
		return isContent
	case policies.Everything:
		return !isStatus
	default:
		return false
	}
}
