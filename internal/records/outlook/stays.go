package outlook

import (
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/policies"
)

// stays fits when the owner is known not to send the field.
func stays(c *Case) string {
	switch proof := c.owner.doesNotSend; {
	case c.isWholeObject(), c.isSetBack():
		return ""
	case c.handedOver != nil:
		return "" // The owner may have changed it since, which leaves no record for a field of its own.
	case c.ownerLeavesObject():
		return "The object has a marker under which the owner creates it, and then leaves it alone."
	case c.kept() == analysis.AlwaysKept:
		return "The policy says that the owner keeps this field's live value."
	case c.method() == policies.TwoWay && !isHelmsMarker(c.Path):
		return "On a custom kind, client-side Helm sends only what its chart changes, and never looks at the live object."
	case proof == nil || c.mayBePrunedAsOwners() || c.mayBeBackUnseen():
		return ""
	case proof.IsScan():
		return "The " + scanName(proof) + " shows that the owner has applied since the manager last wrote, and left it."
	default:
		return "The owner did not hold it at " + when(proof) + ", and nobody had taken it from the owner."
	}
}

// mayBePrunedAsOwners is true for a field in the owner's own entry, for one that the owner would
// remove but for another holder, and for a removal from an object that the owner replaces.
func (c *Case) mayBePrunedAsOwners() bool {
	borrowed := c.Write != nil && c.Write.Reason == analysis.WrongUser
	// A client-side patch replaces a custom kind's list whole.
	isInWholeList := !c.method().IsServerSide() && !c.object.isBuiltIn() && strings.Contains(c.Path, "[")
	isRemovalFromReplaced := c.Change == analysis.Removed && c.replacesContent()
	return borrowed ||
		isInWholeList ||
		isRemovalFromReplaced ||
		(c.hasCompany && c.reach() == policies.Additions) ||
		c.isInItemThatOwnerRemoves()
}

// isInItemThatOwnerRemoves reports whether a scan shows the item as another manager's, whose additions the owner removes.
func (c *Case) isInItemThatOwnerRemoves() bool {
	return c.Sighting != nil && slices.ContainsFunc(c.Sighting.Scan.Listings, func(listing history.Listing) bool {
		return listing.Entry.OwnerReverts == policies.Additions &&
			listing.Entry.Name != c.Manager &&
			strings.HasSuffix(listing.Field.Path, "]")
	})
}

// mayBeBackUnseen is true for a removal after which the owner has changed the object.
// It may have begun to send the field, which leaves no record.
func (c *Case) mayBeBackUnseen() bool {
	return c.Change == analysis.Removed && c.object.appliedSince(c.Write)
}

// restartsPods is stays in a pod template.
func restartsPods(c *Case) string {
	if evidence := stays(c); evidence != "" && c.RestartsPods() && c.Change != analysis.Claimed {
		return evidence + " It is in the pod template, so a change rolls out new pods."
	}
	return ""
}
