// Package foreign lists the fields of an object that managers other than its
// owner hold, and says which of them a revert must leave alone.
package foreign

import (
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Survey says whom a policy expects in an object. The spec is the one for that object.
func Survey(object *ownership.Object, spec *policies.FieldPolicySpec) ownership.Survey {
	coverage := map[string]func([]string) bool{}
	return ownership.Survey{
		IsOwner: spec.Owner.HasManager,
		Expected: func(manager string, path ownership.Path) bool {
			if coverage[manager] == nil {
				writer := policies.Writer{Manager: manager, NameOnly: true}
				coverage[manager] = spec.PermitOn(writer, object.GroupKind(), object.Namespace, object.Name).Coverage()
			}
			return coverage[manager](path)
		},
	}
}

// Holds is who holds what in one object, as a policy sees it.
type Holds struct {
	Object *ownership.Object
	Spec   *policies.FieldPolicySpec
	Ledger *ownership.Ledger
	// Unexpected are the fields that a scan lists.
	Unexpected []Hold

	survey ownership.Survey
}

// Hold is one entry's hold on one field.
type Hold struct {
	Entry *ownership.LedgerEntry
	At    fieldpath.Path
	// Whole, if set, is the outermost map around the field in which only this manager has a part.
	Whole fieldpath.Path
}

// Find takes the spec that is the one for this object, and the ledger of its entries.
func Find(object *ownership.Object, spec *policies.FieldPolicySpec, ledger *ownership.Ledger) (*Holds, error) {
	holds := &Holds{Object: object, Spec: spec, Ledger: ledger, survey: Survey(object, spec)}
	holdings, err := holds.survey.Holdings(object)
	for _, holding := range holdings {
		holds.Unexpected = append(holds.Unexpected, holdsOf(holding, ledger)...)
	}
	return holds, err
}

// In lists the fields of one entry as a scan would, even if the entry has the owner's name.
func (h *Holds) In(entry *ownership.LedgerEntry) []Hold {
	return holdsOf(h.Ledger.HoldingOf(entry), h.Ledger)
}

func holdsOf(holding ownership.Holding, ledger *ownership.Ledger) (holds []Hold) {
	entry := ledger.EntryOf(holding)
	for _, field := range holding.Fields {
		holds = append(holds, Hold{Entry: entry, At: field.At, Whole: field.At[:field.Whole]})
	}
	return holds
}

// IsOwners reports whether an entry has one of the owner's names.
func (h *Holds) IsOwners(entry *ownership.LedgerEntry) bool {
	return h.Spec.Owner.HasManager(entry.Manager)
}

// Allows reports whether the policy allows an entry's manager to hold a field.
func (h *Holds) Allows(entry *ownership.LedgerEntry, at fieldpath.Path) bool {
	return h.survey.Expected(entry.Manager, ownership.PathOf(at))
}

// SharedWithOwner reports whether the owner holds a field too, which shows that it sends the same value.
// A Secret is the exception: there, the API server never takes a hold through stringData away.
func (h *Holds) SharedWithOwner(hold Hold) bool {
	for _, entry := range h.Ledger.Holders(hold.At) {
		if entry != hold.Entry && h.IsOwners(entry) {
			return !entry.HoldsAsStringData(hold.At) && !hold.Entry.HoldsAsStringData(hold.At)
		}
	}
	return false
}
