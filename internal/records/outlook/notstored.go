package outlook

import (
	"strconv"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
)

// notStored fits when the object outlasted the write at the version that the write started from.
func notStored(c *Case) string {
	switch {
	case c.Write == nil || c.Write.Fate != history.NotStored:
		return ""
	case c.Write.Operation == analysis.Create:
		return "A minute or more after the attempt at " + when(c.Write) + ", the name still belonged to an older object."
	default:
		return "A minute or more after the attempt at " + when(c.Write) +
			", the object was still at version " + strconv.FormatUint(c.Write.Version, 10) + "."
	}
}
