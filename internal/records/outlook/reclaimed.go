package outlook

import (
	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/policies"
)

// reclaimed fits when a reclaimed record follows the write.
func reclaimed(c *Case) string {
	switch by := c.end.by; {
	case c.end.kind != takenBack || !c.isLanded():
		return ""
	case by.MayBeOwner:
		return "It was removed at " + when(by) + " by " + ownerIn(by) + "."
	case by.Relation == history.Within:
		return "The owner took back " + by.Field.Path + " at " + when(by) + "."
	case by.Field.Change == analysis.Reassigned:
		return "The owner moved it into its own entry at " + when(by) + "."
	default:
		return "The owner took it back at " + when(by) + "."
	}
}

// Write names one write to one field, by its event's index.
type Write struct {
	Index int
	Path  string
}

// TakenBack returns the step in which the owner took back each write that it did, also those that their writers followed with another.
func TakenBack(source *history.ObjectHistory, policy *policies.FieldPolicy) map[Write]*history.Step {
	o, steps := newObject(source, policy), map[Write]*history.Step{}
	for _, field := range o.Fields {
		for _, s := range o.fold(field) {
			for _, m := range s.ended {
				if s.ending == takenBack && m.Write != nil && m.isLanded() {
					steps[Write{Index: m.Write.Index, Path: field.Path}] = s.step
				}
			}
		}
	}
	return steps
}
