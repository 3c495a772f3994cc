package analysis

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Inventory is the finding on one object as it stands.
type Inventory struct {
	Policy *policies.FieldPolicy
	Object Object
	Status Status
	// Overlap is the gravest of the fields', and unknown for an untracked object.
	Overlap Overlap
	// Owner's Reach is over a manager that the policy does not name.
	Owner  Owner
	Paused bool
	// Entries are those of managedFields that hold unexpected fields, with those fields alone.
	Entries []Entry
}

// Entry is one item of managedFields.
type Entry struct {
	Manager     string
	Operation   metav1.ManagedFieldsOperationType
	Subresource string
	// Time is zero for an entry that has none.
	Time time.Time
	// Reach is what the policy says that the owner undoes of this entry.
	Reach  policies.Reach
	Fields []Field
}

// Inspect says who else holds fields of an object. A PartialObjectMetadata will do,
// except that it hides a pause by a field such as spec.suspend. It returns nil if the policy does not manage the object.
func Inspect(object runtime.Object, policy *policies.FieldPolicy) (*Inventory, error) {
	parsed, err := kinds.Parse(object)
	spec := &policy.Resolved().Spec
	if err != nil || !spec.Manages(parsed) {
		return nil, err
	}
	spec = spec.On(parsed)
	holdings, err := habits.Survey(parsed, spec).Holdings(parsed)
	if err != nil {
		return nil, err
	}
	inventory := &Inventory{
		Policy: policy, Object: identify(parsed, spec), Status: Clean, Overlap: NoOverlap,
		Owner: ownerOf(parsed, &spec.Owner), Paused: spec.PauseMarker(parsed) != nil,
	}
	inventory.Owner.Reach = spec.Owner.ReachOn(parsed, inventory.Owner.Method, "", "")
	if inventory.Owner.Fails {
		inventory.Status = Unexpected
	}
	if !parsed.Tracked() {
		inventory.Status, inventory.Overlap = Untracked, UnknownOverlap
	}
	for _, holding := range holdings {
		inventory.add(holding, parsed, &spec.Owner)
	}
	return inventory, nil
}

func (i *Inventory) add(holding ownership.Holding, object *ownership.Object, owner *policies.Owner) {
	entry := Entry{
		Manager: holding.Entry.Manager, Operation: metav1.ManagedFieldsOperationType(holding.Entry.Operation),
		Subresource: holding.Entry.Subresource, Time: timeOf(holding.Entry),
		Reach: owner.ReachOn(object, i.Owner.Method, holding.Entry.Manager, holding.Entry.Subresource),
	}
	keeping := habits.NewKeeping(object, owner, habits.Perhaps)
	for _, held := range holding.Fields {
		field := Field{
			Path:    Path(held.Path),
			Whole:   firstSteps(held.Path, held.Whole),
			Holders: held.Holders,
			Overlap: heldOverlap(held, owner),
		}
		field.Kept = keptOf(keeping, held.Path, true)
		i.Overlap.raiseTo(field.Overlap)
		entry.Fields = append(entry.Fields, field)
	}
	i.Status, i.Entries = Unexpected, append(i.Entries, entry)
}

func heldOverlap(held ownership.HeldField, owner *policies.Owner) Overlap {
	switch {
	case !slices.ContainsFunc(held.Holders, owner.HasManager):
		return NoOverlap
	case len(held.ViaStringData) > 0:
		return UnknownOverlap // Both are listed whether or not their values agree.
	default:
		return Shared
	}
}
