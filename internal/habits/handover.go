package habits

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/reason"
)

// Receiver is the owner's entry, as holds are handed to it.
type Receiver struct {
	*Ownership
	// Entry may not be in the object yet.
	Entry *ownership.LedgerEntry
	// IsChosen picks the managers that may lose a map which a hand-over empties.
	IsChosen func(manager string) bool
}

// LedgerAfter returns who holds what once the holds have been handed over.
func (r Receiver) LedgerAfter(holds []Hold) *ownership.Ledger {
	return r.Ledger.After(r.handOver(holds))
}

// StayingAfter returns what each entry keeps once the holds have been handed over.
func (r Receiver) StayingAfter(holds []Hold) map[*ownership.LedgerEntry]*fieldpath.Set {
	staying := map[*ownership.LedgerEntry]*fieldpath.Set{}
	for entry, leaving := range r.Ledger.Leaving(r.handOver(holds)) {
		staying[entry] = entry.Fields.Difference(leaving)
	}
	return staying
}

func (r Receiver) handOver(holds []Hold) ownership.HandOver {
	fields := map[*ownership.LedgerEntry][]fieldpath.Path{}
	var moved []fieldpath.Path
	for _, hold := range holds {
		if hold.Entry != nil && hold.Entry != r.Entry {
			fields[hold.Entry] = append(fields[hold.Entry], hold.At)
			moved = append(moved, hold.At)
		}
	}
	return ownership.HandOver{To: r.Entry.ManagedFieldsEntry, Fields: fields, Unheld: r.AliasesOf(moved), MayRelease: r.mayRelease}
}

func (r Receiver) mayRelease(entry *ownership.LedgerEntry, emptied fieldpath.Path) bool {
	isInPlan := !r.IsOwners(entry) && r.IsChosen(entry.Manager)
	return isInPlan && entry.APIVersion == r.Object.APIVersion && !r.Allows(entry, emptied)
}

// KeptByOthers returns, by their indices, the holds that must stay because a manager keeps a part in them. The owner's apply
// would not remove such a field, or would tear it apart. To leave one can keep another. isHarmless exempts a hold.
func (r Receiver) KeptByOthers(holds []Hold, isHarmless func(index int) bool) map[int]reason.Reason {
	kept := map[int]reason.Reason{}
	for {
		var moving []Hold
		for i, hold := range holds {
			if kept[i].IsZero() {
				moving = append(moving, hold)
			}
		}
		staying, before := r.StayingAfter(moving), len(kept)
		for i, hold := range holds {
			keeper := slices.IndexFunc(r.Ledger.Entries, func(entry *ownership.LedgerEntry) bool {
				return entry != hold.Entry && !r.IsOwners(entry) && ownership.Touches(staying[entry], hold.At)
			})
			if keeper >= 0 && kept[i].IsZero() && !isHarmless(i) {
				kept[i] = reason.Reason{Code: reason.KeptByOther, About: r.Ledger.Entries[keeper].Manager}
			}
		}
		if len(kept) == before {
			return kept
		}
	}
}
