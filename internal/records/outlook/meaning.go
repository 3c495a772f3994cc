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
	{
		Outlook: Fight,
		Open:    true,
		Claim:   "the writer and another party undo each other",
		Advice:  "Stop the writer, or have the owner stop sending the field, before you revert anything.",
	},
	{
		Outlook: Overrides,
		Open:    true,
		Claim:   "the owner's next apply undoes it, or fails on a conflict",
		Advice:  "If the change is needed, make it in the owner's source before the owner applies again.",
	},
	{
		Outlook: RestartsPods,
		Open:    true,
		Claim:   "the owner's next apply leaves it, and it is in a pod template",
		Advice:  "Ask the writer why it is there, and revert it when pods may restart.",
	},
	{
		Outlook: Shared,
		Open:    true,
		Claim:   "it has the owner's value, and the owner can no longer prune it",
		Advice:  "Have the other manager stop applying it.",
	},
	{
		Outlook: Stays,
		Open:    true,
		Claim:   "the owner's next apply leaves it",
		Advice:  "Ask the writer whether it is still needed, because only a person will undo it.",
	},
	{
		Outlook: Held,
		Open:    true,
		Claim:   "someone else holds it, as an addition or as an overwrite",
		Advice:  "Look in the owner's source, or scan again after the owner's next upgrade.",
	},
	{Outlook: Unknown, Open: true, Claim: "the records do not say", Advice: "Read the evidence, and scan again."},
	{
		Outlook: Reclaimed,
		Open:    false,
		Claim:   "the owner took it back",
		Advice:  "Tell the writer, who may not know that the change was lost.",
	},
	{
		Outlook: Resolved,
		Open:    false,
		Claim:   "it is gone, though the owner was not seen to take it back",
		Advice:  "Nothing is left to revert.",
	},
	{Outlook: NotStored, Open: false, Claim: "the write never landed", Advice: "Nothing is left to revert, but someone tried."},
}

// Rank is the outlook's place among the Meanings, or -1.
func (o Outlook) Rank() int {
	return slices.IndexFunc(Meanings, func(m Meaning) bool { return m.Outlook == o })
}

// Meaning is for the outlooks of this package only.
func (o Outlook) Meaning() Meaning {
	return Meanings[o.Rank()]
}
