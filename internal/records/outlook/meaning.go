package outlook

import (
	"slices"

	"github.com/fieldwatch/fieldwatch/analysis"
)

// Meaning is an outlook in words. The text, the page and the docs all take them from here.
type Meaning struct {
	Outlook Outlook
	// Open is false when nothing is left to do.
	Open bool
	// Label stands for the outlook where a table has no room for the Claim.
	Label         string
	Claim, Advice string
}

// Meanings are in the order in which they need attention.
var Meanings = []Meaning{
	{
		Outlook: Fight,
		Open:    true,
		Label:   "fight",
		Claim:   "the writer and another party undo each other",
		Advice:  "Stop the writer, or have the owner stop sending the field, before you revert anything.",
	},
	{
		Outlook: Overrides,
		Open:    true,
		Label:   "against the owner",
		Claim:   "the owner's next apply undoes it, or fails on a conflict",
		Advice:  "If the change is needed, make it in the owner's source before the owner applies again.",
	},
	{
		Outlook: RestartsPods,
		Open:    true,
		Label:   "stays in template",
		Claim:   "the owner's next apply leaves it, and a revert would restart the pods",
		Advice:  "Ask the writer why it is there, and revert it when pods may restart.",
	},
	{
		Outlook: Shared,
		Open:    true,
		Label:   "shared",
		Claim:   "it has the owner's value, and the owner can no longer prune it",
		Advice:  "Revert it, or have the other manager stop applying it.",
	},
	{
		Outlook: Stays,
		Open:    true,
		Label:   "stays",
		Claim:   "the owner's next apply leaves it",
		Advice:  "Ask the writer whether it is still needed, because only a person will undo it.",
	},
	{
		Outlook: Held,
		Open:    true,
		Label:   "held",
		Claim:   "someone else holds it, and the records do not show whether the owner would change it",
		Advice:  "Run `fieldwatch preview`, which compares it with the owner's manifest.",
	},
	{
		Outlook: Unknown,
		Open:    true,
		Label:   "unknown",
		Claim:   "the records do not say what will become of it",
		Advice:  "Run `fieldwatch preview`, which rehearses the owner's next apply.",
	},
	{
		Outlook: Reclaimed,
		Open:    false,
		Label:   "taken back",
		Claim:   "the owner took it back",
		Advice:  "Tell the writer, who may not know that the change was lost.",
	},
	{
		Outlook: Resolved,
		Open:    false,
		Label:   "resolved",
		Claim:   "nothing of it is left to revert",
		Advice:  "You need do nothing.",
	},
	{
		Outlook: NotStored,
		Open:    false,
		Label:   "not stored",
		Claim:   "the write never landed",
		Advice:  "Nothing is left to revert, but someone tried.",
	},
}

// Rank is the outlook's place among the Meanings, or -1.
func (o Outlook) Rank() int {
	return slices.IndexFunc(Meanings, func(m Meaning) bool { return m.Outlook == o })
}

// Meaning is for the outlooks of this package only.
func (o Outlook) Meaning() Meaning {
	return Meanings[o.Rank()]
}

// ClaimAbout is the Claim, in the words that fit a change.
func (o Outlook) ClaimAbout(change analysis.Change) string {
	if o == Overrides && change == Deleted {
		return "the owner's next apply will create it again"
	}
	return o.Meaning().Claim
}
