package outlook

import (
	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/printable"
)

// fight fits when stored writes to one object have the other party's between them.
func fight(c *Case) string {
	between := c.comeback
	if between == nil {
		return ""
	}
	written := "Written " + printable.Count(c.Writes, "time") + " from " + TimeText(c.First) + " to " + TimeText(c.Last)
	switch {
	case c.Write == nil:
		return "The owner took it back at " + when(between) + ", and had to again."
	case between.Event.Event == analysis.Reclaimed:
		return written + ", and taken back by the owner in between, last at " + when(between) + "."
	case whoOf(between) == c.Who:
		return written + ". The owner applied in between, and had the field again."
	default:
		return written + ", in turns with " + whoOf(between).String() + ", who wrote at " + when(between) + "."
	}
}
