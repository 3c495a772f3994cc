package analysis

import "github.com/fieldwatch/fieldwatch/internal/fields/ownership"

// Event is the type of a finding.
type Event string

// The events.
const (
	// UnexpectedWrite is a write by someone who is neither the owner nor allowed.
	UnexpectedWrite Event = "unexpected-write"
	// Contested is an allowed writer's taking of the owner's fields, or the owner's moving of an object to another component.
	Contested Event = "contested"
	// Reclaimed is the owner's taking of someone else's fields.
	Reclaimed Event = "reclaimed"
	// TrackingLost is a loss in managedFields that none of the above accounts for.
	TrackingLost Event = "tracking-lost"
	// Paused and Resumed are the coming and going of a pause marker.
	Paused  Event = "paused"
	Resumed Event = "resumed"
	// OptedOut is a namespace or an object that has stopped matching its opt-in selector.
	OptedOut Event = "opted-out"
)

// Reason is why a write was unexpected.
type Reason string

// The reasons, in the order in which they are tried.
const (
	WrongUser       Reason = "wrong-user"
	FieldNotAllowed Reason = "field-not-allowed"
	UnknownUser     Reason = "unknown-user"
	UnknownManager  Reason = "unknown-manager"
)

// Operation is what a write did to the object as a whole.
type Operation string

// The operations.
const (
	Create Operation = "CREATE"
	Update Operation = "UPDATE"
	Delete Operation = "DELETE"
)

// Change is what a write did to a field.
type Change string

// The changes.
const (
	Added    = Change(ownership.Added)
	Modified = Change(ownership.Modified)
	Removed  = Change(ownership.Removed)
	// Claimed means that the writer gained the field and left its value alone.
	Claimed = Change(ownership.Claimed)
	// Reassigned means that the value stayed, and the write changed who holds it.
	Reassigned = Change(ownership.Reassigned)
)

// Overlap is the owner's part in a field.
type Overlap string

// The overlaps, gravest first.
const (
	Taken          Overlap = "taken"
	Shared         Overlap = "shared"
	UnknownOverlap Overlap = "unknown"
	NoOverlap      Overlap = "none"
)

// Gravity is higher for a graver overlap, and 0 for an empty one.
func (o Overlap) Gravity() int {
	switch o {
	case Taken:
		return 4
	case Shared:
		return 3
	case UnknownOverlap:
		return 2
	case NoOverlap:
		return 1
	default:
		return 0
	}
}

func (o *Overlap) raiseTo(other Overlap) {
	if other.Gravity() > o.Gravity() {
		*o = other
	}
}

// Kept says how sure it is that the owner keeps a field's live value.
type Kept string

// The degrees.
const (
	AlwaysKept Kept = "yes"
	// PerhapsKept rests on the manifest or on an autoscaler, neither of which the object shows.
	PerhapsKept Kept = "perhaps"
)

// LiftedBy is how the manager that lifted a pause relates to the one that set it.
type LiftedBy string

// The relations.
const (
	LiftedBySameManager  LiftedBy = "same-manager"
	LiftedByOtherManager LiftedBy = "other-manager"
	LiftedByUnknown      LiftedBy = "unknown"
)

// Status is the verdict on an object.
type Status string

// The verdicts.
const (
	Clean      Status = "clean"
	Unexpected Status = "unexpected"
	// Untracked means that the object has no managedFields.
	Untracked Status = "untracked"
)
