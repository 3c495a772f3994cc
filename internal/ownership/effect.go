package ownership

// ChangeKind is what a write did to a field.
type ChangeKind string

// The kinds of change.
const (
	Added    ChangeKind = "added"
	Modified ChangeKind = "modified"
	Removed  ChangeKind = "removed"
	// Claimed means that the writer gained the field and left its value alone.
	Claimed ChangeKind = "claimed"
)

// Change is one field that the writer changed or claimed.
type Change struct {
	Path Path
	Kind ChangeKind
	// HeldBefore and HeldAfter are the managers of the field or of anything inside it, sorted.
	HeldBefore, HeldAfter []string
	// Old and New are JSON, or empty where the field is absent. They may be secret.
	Old, New string
}

// Write is a create or an update, as a validating webhook sees it.
type Write struct {
	// Before is nil for a create.
	Before, After *Object
	// Manager is the request's fieldManager, which most clients leave out.
	Manager     string
	Subresource string
}

// Effect is what a write did.
type Effect struct {
	// Manager is the writer's name, or empty when the evidence does not single one out.
	Manager string
	// Changes leaves out what defaulting and mutating webhooks did.
	Changes []Change
	// Wiped is true when the write emptied managedFields.
	Wiped bool
	// Stripped lists the managers that lost fields to an edit of managedFields itself.
	Stripped []string
	// LostElsewhere lists the managers that lost fields under the paths of
	// another API version, which cannot be matched with Changes.
	LostElsewhere []string
}

// Analyze attributes a write.
func Analyze(w Write) (Effect, error) {
	if w.Before == nil {
		w.Before = &Object{}
	}
	differences, err := diff(w.Before, w.After)
	if err != nil {
		return Effect{}, err
	}
	effect := Effect{Wiped: wiped(w, differences)}
	writer := identify(w, differences)
	writer.untracked = effect.Wiped || !w.Before.Tracked() && !w.After.Tracked()
	effect.Manager = writer.name
	effect.Changes = writer.changes(differences)
	effect.Stripped = stripped(w, effect, differences)
	effect.LostElsewhere, err = lostElsewhere(w, differences)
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
		Old:        s.From,
		New:        s.To,
	}
	for _, key := range s.Keys {
		change.Path = append(change.Path, "."+key)
	}
	return Effect{Manager: manager, Changes: []Change{change}}
}
