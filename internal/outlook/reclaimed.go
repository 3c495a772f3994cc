package outlook

import (
	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/history"
)

// reclaimed fits when a reclaimed record follows the write.
func reclaimed(c *Case) string {
	switch by := c.end.by; {
	case c.end.kind != takenBack:
		return ""
	case by.Relation == history.Within:
		return "The owner took back " + by.Field.Path + " at " + when(by) + "."
	case by.Field.Change == analysis.Reassigned:
		return "The owner moved it into its own entry at " + when(by) + "."
	default:
		return "The owner took it back at " + when(by) + "."
	}
}
