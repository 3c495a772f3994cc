package foreign

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
)

// HandOver describes the move of some holds into an entry. isChosen picks the managers that may lose a map which the move empties.
func (h *Holds) HandOver(holds []Hold, to *ownership.LedgerEntry, isChosen func(manager string) bool) ownership.HandOver {
	fields := map[*ownership.LedgerEntry][]fieldpath.Path{}
	var moved []fieldpath.Path
	for _, hold := range holds {
		if hold.Entry != nil && hold.Entry != to {
			fields[hold.Entry] = append(fields[hold.Entry], hold.At)
			moved = append(moved, hold.At)
		}
	}
	return ownership.HandOver{
		To:     to.ManagedFieldsEntry,
		Fields: fields,
		Unheld: h.AliasesOf(moved),
		MayRelease: func(entry *ownership.LedgerEntry, emptied fieldpath.Path) bool {
			return !h.IsOwners(entry) && isChosen(entry.Manager) && entry.APIVersion == h.Object.APIVersion && !h.Allows(entry, emptied)
		},
	}
}

// Staying is what each entry keeps after a hand-over.
type Staying map[*ownership.LedgerEntry]*fieldpath.Set

// StayingAfter returns what each entry keeps.
func (h *Holds) StayingAfter(handOver ownership.HandOver) Staying {
	staying := Staying{}
	for entry, leaving := range h.Ledger.Leaving(handOver) {
		staying[entry] = entry.Fields.Difference(leaving)
	}
	return staying
}

// Keeper returns an entry, other than the owner's, that keeps a part in a field, or nil.
// The owner's apply would not remove such a field, or would tear it apart.
func (h *Holds) Keeper(hold Hold, staying Staying) *ownership.LedgerEntry {
	i := slices.IndexFunc(h.Ledger.Entries, func(entry *ownership.LedgerEntry) bool {
		return entry != hold.Entry && !h.IsOwners(entry) && ownership.Touches(staying[entry], hold.At)
	})
	if i < 0 {
		return nil
	}
	return h.Ledger.Entries[i]
}

// KeptBy is the reason for leaving a field that has a Keeper.
func KeptBy(keeper *ownership.LedgerEntry) string {
	return keeper.Manager + " holds it too, or a part of it, and keeps that."
}
