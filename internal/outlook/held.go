package outlook

import "github.com/fieldwatch/fieldwatch/analysis"

// held fits when someone else holds the field, and nothing tells an addition from an overwrite.
func held(c *Case) string {
	const doubt = " Nothing shows whether the owner sends it too."
	switch {
	case c.Change == Created || c.Change == Replaced:
		return "Created at " + when(c.Write) + ", and no later scan shows it in the owner's hands alone."
	case c.Sighting != nil && c.Sighting.Field.Overlap == analysis.UnknownOverlap:
		return "In the " + scanName(c.Sighting.Scan) + ", " + c.Manager + " and the owner both list it. With stringData, that does not show whose value it has."
	case c.Sighting != nil:
		return "In the " + scanName(c.Sighting.Scan) + ", " + c.Sighting.Entry.Name + " holds it." + doubt
	case c.isWholeObject() || c.owner.sends != nil || c.Change == analysis.Removed || c.Change == analysis.Reassigned || c.Write.Field.Released:
		return ""
	default:
		return "The writer has held it since " + when(c.Write) + "." + doubt
	}
}
