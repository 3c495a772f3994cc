package outlook

import (
	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
)

// held fits when someone else holds the field, and nothing tells an addition from an overwrite.
func held(c *Case) string {
	doubt := " Nothing shows whether the owner sends it too."
	if taken := c.owner.mayRevert; taken != nil && taken.Fate.Counts() && taken.Relation == history.Same {
		doubt = " The owner held it, but an owner that writes by update also holds defaults that it never sends. " +
			"`fieldwatch preview` tells which this is."
	}
	switch {
	case c.Change == Created || c.Change == Replaced:
		return "Created at " + when(c.Write) + ", and no later scan shows it in the owner's hands alone."
	case c.Sighting != nil && c.isSetBack():
		evidence := "It was set back to its earlier value at " + when(c.Write) + ", but in the " + scanName(c.Sighting.Scan) + ", " +
			c.Manager + " still holds it."
		if c.method().IsServerSide() {
			evidence += " The owner's apply may meet a conflict if it sends another value."
		}
		return evidence
	case c.Sighting != nil && c.Sighting.Field.Overlap == analysis.UnknownOverlap:
		return "In the " + scanName(c.Sighting.Scan) + ", " + c.Manager +
			" and the owner both list it. With stringData, that does not show whose value it has."
	case c.Sighting != nil:
		return "In the " + scanName(c.Sighting.Scan) + ", " + c.Sighting.Entry.Name + " holds it." + doubt
	case c.isWholeObject() || c.isHidden || c.owner.sends != nil:
		return ""
	default:
		return "The writer has held it since " + when(c.Write) + "." + doubt
	}
}
