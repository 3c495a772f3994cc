package outlook

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
)

// TimeText is how evidence and tables give a time.
func TimeText(at time.Time) string {
	if at.IsZero() {
		return "an unknown time"
	}
	return at.UTC().Format(time.RFC3339)
}

func when(step *history.Step) string { return TimeText(step.Time()) }

// scanName dates a saved copy by its version, because the day it was scanned says nothing.
func scanName(scan *history.Step) string {
	switch {
	case !scan.Saved:
		return "scan at " + when(scan)
	case scan.Version == 0:
		return "saved copy"
	default:
		return "saved copy of version " + strconv.FormatUint(scan.Version, 10)
	}
}

// caveats are what a reader should know beside the evidence.
func caveats(c *Case, outlook Outlook) (notes []string) {
	if between := c.otherPartysTurn(); between != nil && outlook != Fight {
		notes = append(notes, "There was a fight over it. "+c.fightStory(between))
	}
	if c.Deletion != nil {
		propagation := cmp.Or(c.Deletion.PropagationPolicy, "unset (the kind's default)")
		notes = append(notes, "Deleted at "+when(c.Deletion)+", with propagation policy "+propagation+
			", and created anew at "+when(c.Write)+".")
	}
	if c.refused != nil && c.refused.Fate != history.Retried {
		notes = append(notes, "A later attempt, at "+when(c.refused)+", does not count as stored.")
	}
	if c.Write == nil && c.User != "" {
		notes = append(notes, c.String()+" created the object.")
	} else if c.Write == nil && !c.isWholeObject() && c.Attribution() == nil {
		notes = append(notes, "No logged write set it, so its user is unknown.")
	}
	if log := c.personsLog(); log != "" {
		notes = append(notes, "That user writes for people, and the person who asked for it is in "+log+".")
	}
	if !outlook.Meaning().Open || !c.isOpen() {
		return notes
	}
	if c.mayBeSetBack() {
		notes = append(notes, "The records do not have its values, so the last write may have set the owner's value back. "+
			"`fieldwatch preview` compares the values.")
	}
	if c.handedOver != nil {
		notes = append(notes, "If the field already has the owner's value, the owner's applies change nothing, and leave no record.")
	}
	if c.wroteUnlogged() {
		notes = append(notes, "That manager wrote to the object again at "+TimeText(c.Sighting.Entry.Time)+
			" with no record, perhaps as another user.")
	}
	if c.Write != nil && c.Write.Reason == analysis.WrongUser {
		notes = append(notes, "The writer borrowed a trusted manager name, so no scan shows this.")
	}
	if c.lacksOwner() {
		notes = append(notes, "No entry of the owner's was found in the object.")
	}
	if c.object.isPaused {
		notes = append(notes, "The object has a pause marker, so the owner may not apply for now.")
	}
	if governors := c.governors(); governors != "" && slices.Contains([]Outlook{Overrides, Stays, RestartsPods}, outlook) {
		notes = append(notes, "This assumes the owner's defaults, which the object's "+governors+" can change. "+
			"`fieldwatch preview` reads it.")
	}
	switch {
	case c.Write == nil || c.Sighting != nil:
	case c.Change == analysis.Removed || c.Change == Deleted:
		notes = append(notes, "It was last seen to be missing at "+when(c.Write)+
			". The owner may have put it back since, which leaves no record.")
	case c.Write.Fate == history.Presumed && !c.isHidden:
		notes = append(notes, "It was last seen at "+when(c.Write)+", and no later scan confirms it.")
	}
	return notes
}

// personsLog is empty unless the writer is the policy's front end.
func (c *Case) personsLog() string {
	if c.object.policy == nil {
		return ""
	}
	return c.object.policy.Spec.Owner.FrontEnd.LogOf(c.User)
}

// governors names the kinds that may tell the owner to apply in another way.
func (c *Case) governors() string {
	if c.object.policy == nil {
		return ""
	}
	var kinds []string
	for _, governor := range c.object.policy.Spec.Owner.GovernedBy {
		kind, _, _ := strings.Cut(string(governor), ".")
		kinds = append(kinds, kind)
	}
	return strings.Join(kinds, " or ")
}

// mayBeSetBack is true for a further write, with no logged value, to a field that had been taken from the owner.
func (c *Case) mayBeSetBack() bool {
	owner := c.owner
	if c.handedOver != nil {
		owner = c.ownerAtHandOver
	}
	taken := cmp.Or(owner.sends, owner.mayRevert)
	return taken != nil && c.Write != nil && c.Write != taken && c.Write.New == nil && c.Change != analysis.Removed && !c.isWholeObject()
}

func (c *Case) wroteUnlogged() bool {
	if c.Write == nil || c.Sighting == nil {
		return false
	}
	last := c.object.lastWrite(c.Sighting.Entry.Name, c.Write)
	return last != nil && c.Sighting.Entry.Time.Sub(last.Time()) > history.MaxSkew
}

func (c *Case) lacksOwner() bool {
	if c.Sighting != nil {
		return !c.Sighting.Scan.OwnerPresent
	}
	return c.Write != nil && c.Write.OwnerAbsent
}
