package outlook

import "slices"

// Meaning is an outlook in words. The text, the page and the docs all take them from here.
type Meaning struct {
	Outlook Outlook
	// Open is false when nothing is left to do.
	Open          bool
	Claim, Advice string
}

// Meanings are in the order in which they need attention.
var Meanings = []Meaning{
	{Fight, true, "the writer and another party undo each other", "Stop the writer, or have the owner stop sending the field, before you revert anything."},
	{Overrides, true, "the owner's next apply undoes it, or fails on a conflict", "If the change is needed, make it in the owner's source before the owner applies again."},
	{RestartsPods, true, "the owner's next apply leaves it, and it is in a pod template", "Ask the writer why it is there, and revert it when pods may restart."},
	{Shared, true, "it has the owner's value, and the owner can no longer prune it", "Have the other manager stop applying it."},
	{Stays, true, "the owner's next apply leaves it", "Ask the writer whether it is still needed, because only a person will undo it."},
	{Held, true, "someone else holds it, as an addition or as an overwrite", "Look in the owner's source, or scan again after the owner's next upgrade."},
	{Unknown, true, "the records do not say", "Read the evidence, and scan again."},
	{Reclaimed, false, "the owner took it back", "Tell the writer, who may not know that the change was lost."},
	{Resolved, false, "it is gone, though the owner was not seen to take it back", "Nothing is left to revert."},
	{NotStored, false, "the write never landed", "Nothing is left to revert, but someone tried."},
}

// Rank is the outlook's place among the Meanings, or -1.
func (o Outlook) Rank() int {
	return slices.IndexFunc(Meanings, func(m Meaning) bool { return m.Outlook == o })
}

// Meaning is for the outlooks of this package only.
func (o Outlook) Meaning() Meaning {
	return Meanings[o.Rank()]
}
