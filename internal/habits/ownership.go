// Package habits has the rules that the library and the rehearsals share, each once: who holds what under a
// policy, the method that an object's entries show, what an owner keeps, and what a revert leaves. It does no I/O.
package habits

import (
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Survey says whom a policy expects in an object. The spec is the one for that object.
func Survey(object *ownership.Object, spec *policies.FieldPolicySpec) ownership.Survey {
	coverage := map[string]func([]string) bool{}
	return ownership.Survey{
		IsOwner:     spec.Owner.HasManager,
		KeepsStatus: func(manager string) bool { return spec.ExpectsStatusOf(policies.Writer{Manager: manager}) },
		Expected: func(manager string, path ownership.Path) bool {
			if coverage[manager] == nil {
				writer := policies.Writer{Manager: manager, NameOnly: true}
				coverage[manager] = spec.PermitOn(writer, object.GroupKind(), object.Namespace, object.Name).Coverage()
			}
			return coverage[manager](path) || spec.IsOptInLabel(object, path)
		},
	}
}

// Ownership is who holds what in one object, as a policy sees it.
type Ownership struct {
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

// NewOwnership takes the spec that is the one for this object, and the ledger of its entries.
func NewOwnership(object *ownership.Object, spec *policies.FieldPolicySpec, ledger *ownership.Ledger) (*Ownership, error) {
	o := &Ownership{Object: object, Spec: spec, Ledger: ledger, survey: Survey(object, spec)}
	holdings, err := o.survey.Holdings(object)
	for _, holding := range holdings {
		o.Unexpected = append(o.Unexpected, holdsOf(holding, ledger)...)
	}
	return o, err
}

// In lists the fields of one entry as a scan would, even if the entry has the owner's name.
func (o *Ownership) In(entry *ownership.LedgerEntry) []Hold {
	return holdsOf(o.Ledger.HoldingOf(entry), o.Ledger)
}

func holdsOf(holding ownership.Holding, ledger *ownership.Ledger) (holds []Hold) {
	entry := ledger.EntryOf(holding)
	for _, field := range holding.Fields {
		holds = append(holds, Hold{Entry: entry, At: field.At, Whole: field.At[:field.Whole]})
	}
	return holds
}

// IsOwners reports whether an entry has one of the owner's names.
func (o *Ownership) IsOwners(entry *ownership.LedgerEntry) bool {
	return o.Spec.Owner.HasManager(entry.Manager)
}

// HasOwner reports whether the owner has any entry.
func (o *Ownership) HasOwner() bool {
	return o.Object.HeldBy(o.Spec.Owner.HasManager)
}

// Allows reports whether the policy allows an entry's manager to hold a field.
func (o *Ownership) Allows(entry *ownership.LedgerEntry, at fieldpath.Path) bool {
	return o.survey.Expected(entry.Manager, ownership.PathOf(at))
}

// SharedWithOwner reports whether the owner holds a field too, which shows that it sends the same value.
// A Secret is the exception: there, the API server never takes a hold through stringData away.
func (o *Ownership) SharedWithOwner(hold Hold) bool {
	for _, entry := range o.Ledger.Holders(hold.At) {
		if entry != hold.Entry && o.IsOwners(entry) {
			return !entry.HoldsAsStringData(hold.At) && !hold.Entry.HoldsAsStringData(hold.At)
		}
	}
	return false
}

// IsLeftAlone reports whether the policy says that the owner never applies the object.
func (o *Ownership) IsLeftAlone() bool {
	owner := &o.Spec.Owner
	return owner.Applies.Method == policies.NoMethod ||
		owner.Reverts.Reach(o.Object.Labels, o.Object.Annotations, "", "") == policies.Nothing
}

// Leaves returns the field, and what its entry holds inside it.
func (h Hold) Leaves() []fieldpath.Path {
	if h.Entry == nil {
		return []fieldpath.Path{h.At}
	}
	return append(ownership.LeavesAt(h.Entry.Fields, h.At), h.At)
}
