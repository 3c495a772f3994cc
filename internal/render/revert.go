package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/edit"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/revert"
)

// OutcomeWords has a sentence for each state of an object, with %s for its name.
type OutcomeWords map[revert.State]string

// The words of a revert, and of its undo.
var (
	Reverting = OutcomeWords{
		revert.Done:        "Patched %s.",
		revert.NothingToDo: "%s has been patched already.",
		revert.Unchanged:   "Did not patch %s.",
		revert.Halfway:     "Patched the values of %s, but fieldwatch-plan may still hold them; revert again to hand them over.",
		revert.Unsure:      "%s may or may not have been patched; an undo puts it back if it was.",
	}
	Undoing = OutcomeWords{
		revert.Done:        "Put back %s.",
		revert.NothingToDo: "%s is as it was before the revert.",
		revert.Unchanged:   "Did not put back %s.",
		revert.Halfway:     "Put back the values of %s, but fieldwatch-plan may still hold them; undo again to put back their holders.",
		revert.Unsure:      "%s may or may not have been put back; undo again to find out.",
	}
)

// Line says what became of an object.
func (w OutcomeWords) Line(outcome revert.Outcome) string {
	return printable.Text(strings.TrimSpace(fmt.Sprintf(w[outcome.State], outcome.Key) + " " + Sentence(outcome.Why)))
}

// AfterRevert says what is left to do once some objects have been patched.
func AfterRevert(plans *plan.Plans, isPatched func(cluster.Key) bool) (lines []string) {
	stillFailing, missing, isStillLive := 0, 0, false
	for i := range plans.Plans {
		p := &plans.Plans[i]
		if p.IsUnfinished {
			lines = append(lines, printable.Text("Not all that you asked for was reverted in "+p.Key().String()+". The plan says why."))
		}
		isStillLive = isStillLive || (staysLive(p) && isPatched(p.Key()))
		if p.Fault.IsZero() && p.AfterPatch == preview.Fails {
			stillFailing++
		}
		if p.UID == "" && len(p.Fields) > 0 {
			missing++
		}
	}
	if stillFailing > 0 {
		lines = append(lines, stillFails(stillFailing)+" The plan says why.")
	}
	if missing > 0 {
		lines = append(lines, "A revert creates nothing. The owner's next apply brings back "+printable.Count(missing, "object")+".")
	}
	if isStillLive {
		lines = append(lines, "The values that were handed over are still live. They change when the owner next applies.")
	}
	return lines
}

// UndoText lists what an undo is about.
func UndoText(out io.Writer, folder *revert.Folder) error {
	page := printable.NewPage(out)
	for _, saved := range folder.Saved {
		var paths []string
		for _, value := range saved.Edit.Values {
			if value.Role == edit.Written {
				paths = append(paths, ownership.PathOf(value.At.Steps()).String())
			}
		}
		what := "who holds its fields; no value changes"
		if len(paths) > 0 {
			what = printable.FirstOf(paths, 3)
		}
		page.Line("%s: %s", cluster.KeyOf(saved.Object), what)
	}
	return page.Flush()
}

// OvertakenText warns of an undo in an object whose owner has run since the revert.
func OvertakenText(object cluster.Key) string {
	return "The owner of " + object.String() + " has run since the revert. An undo brings the edit back on top of that run, " +
		"and the owner's next run may then conflict with it, or undo it again."
}
