package ownership

import (
	"context"
	"time"
)

// ChangeKind is what a write did to a field.
type ChangeKind string

// The kinds of change.
const (
	Added    ChangeKind = "added"
	Modified ChangeKind = "modified"
	Removed  ChangeKind = "removed"
	// Claimed means that the writer gained the field and left its value alone.
	Claimed ChangeKind = "claimed"
	// Reassigned means that the value stayed, and the write changed who else holds it.
	Reassigned ChangeKind = "reassigned"
)

// Change is one field that a write changed, claimed or reassigned.
type Change struct {
	Path Path
	Kind ChangeKind
	// Whole is how many steps of Path name the outermost map that came or went with the field, or 0.
	Whole int
	// APIVersion is set when Path is that of another API version than the write's.
	APIVersion string
	// HeldBefore and HeldAfter are the managers of the field or of anything inside it, sorted.
	HeldBefore, HeldAfter []string
	// SentWholeBy are the appliers that hold a list or map around the field as one value. They may send the field without holding it.
	SentWholeBy []string
	// Old and New are JSON, or empty where the field is absent or unknown. They may be secret.
	Old, New string

	inSecret bool
}

// ValueStays reports whether only the holders changed.
func (c *Change) ValueStays() bool {
	return c.Kind == Claimed || c.Kind == Reassigned
}

// Write is a create or an update, as a validating webhook sees it.
type Write struct {
	// Before is nil for a create.
	Before, After *Object
	// Manager is the request's fieldManager, which most clients leave out.
	Manager     string
	Subresource string
	// Time is when the write was made, or zero. It tells which entries' times cannot be true.
	Time time.Time
}

// Effect is what a write did.
type Effect struct {
	// Manager is the writer's name, or empty when the evidence does not single one out.
	Manager string
	// Changes leaves out what defaulting and mutating webhooks did.
	Changes []Change
	// LostElsewhere has the fields that entries of other API versions lost to
	// Changes. Their paths differ, so the two cannot be matched.
	LostElsewhere []Change
	// Dropped has the fields whose entry of another API version has gone, though
	// their values stayed. The API server does that by itself to a version that it
	// no longer serves.
	Dropped []Change
	// Wiped is true when managedFields was emptied. With ServerMayHaveWiped, that need not be the writer's doing.
	Wiped, ServerMayHaveWiped bool
}

// Analyze attributes a write. It gives up when ctx ends.
func Analyze(ctx context.Context, w Write) (Effect, error) {
	if w.Before == nil {
		w.Before = &Object{}
	}
	differences, err := diff(ctx, w.Before, w.After)
	if err != nil {
		return Effect{}, err
	}
	writer := identify(w, differences)
	effect := Effect{Manager: writer.name, Wiped: writer.wiped, ServerMayHaveWiped: writer.wiped && serverMayWipe(w)}
	effect.Changes, effect.Dropped = writer.changes(differences)
	if !effect.Wiped {
		effect.LostElsewhere, err = lostElsewhere(w)
	}
	return effect, err
}

// Scale is a write to the scale subresource, which shows admission nothing but two numbers.
type Scale struct {
	// Keys lead to the replica count in the parent.
	Keys []string
	// From and To are the counts, as JSON.
	From, To string
}

// Effect attributes the write, given the parent as it was before.
func (s Scale) Effect(parent *Object, manager string) Effect {
	change := Change{
		Kind:       Modified,
		HeldBefore: parent.Holders(s.Keys...),
		HeldAfter:  []string{manager},
		Old:        s.From,
		New:        s.To,
	}
	for _, key := range s.Keys {
		change.Path = append(change.Path, "."+key)
	}
	return Effect{Manager: manager, Changes: []Change{change}}
}
