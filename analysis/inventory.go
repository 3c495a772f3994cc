package analysis

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Inventory is the finding on one object as it stands.
type Inventory struct {
	Policy *policies.FieldPolicy
	Object Object
	Status Status
	// Overlap is the gravest of the fields', and unknown for an untracked object.
	Overlap Overlap
	// OwnerPresent is true when one of the owner's managers holds a field.
	OwnerPresent bool
	// OwnerApplied is a time since which each of the owner's appliers has applied, or zero.
	OwnerApplied time.Time
	Paused       bool
	// Entries are those of managedFields that hold unexpected fields, with those fields alone.
	Entries []Entry
}

// Entry is one item of managedFields.
type Entry struct {
	Manager     string
	Operation   metav1.ManagedFieldsOperationType
	Subresource string
	// Time is zero for an entry that has none.
	Time   time.Time
	Fields []Field
}

// Inspect says who else holds fields of an object. It reads only metadata, so
// a PartialObjectMetadata will do. It returns nil if the policy does not manage the object.
func Inspect(object runtime.Object, policy *policies.FieldPolicy) (*Inventory, error) {
	parsed, err := parse(object)
	spec := &policy.Spec
	if err != nil || !spec.Manages(parsed) {
		return nil, err
	}
	holdings, err := surveyFor(parsed, spec).Holdings(parsed)
	if err != nil {
		return nil, err
	}
	inventory := &Inventory{
		Policy: policy, Object: identify(parsed, policy), Status: Clean, Overlap: NoOverlap,
		OwnerPresent: parsed.HeldBy(spec.Owner.HasManager), OwnerApplied: ownerApplied(parsed, &spec.Owner), Paused: spec.PauseMarker(parsed) != nil,
	}
	if !parsed.Tracked() {
		inventory.Status, inventory.Overlap = Untracked, UnknownOverlap
	}
	for _, holding := range holdings {
		inventory.add(holding)
	}
	return inventory, nil
}

func surveyFor(object *ownership.Object, spec *policies.FieldPolicySpec) ownership.Survey {
	coverage := map[string]func([]string) bool{}
	return ownership.Survey{
		IsOwner: spec.Owner.HasManager,
		Expected: func(manager string, path ownership.Path) bool {
			if coverage[manager] == nil {
				coverage[manager] = spec.PermitFor(policies.Writer{Manager: manager, NameOnly: true}, object.GroupKind()).Coverage()
			}
			return coverage[manager](path)
		},
	}
}

func (i *Inventory) add(holding ownership.Holding) {
	entry := Entry{
		Manager: holding.Entry.Manager, Operation: metav1.ManagedFieldsOperationType(holding.Entry.Operation),
		Subresource: holding.Entry.Subresource, Time: timeOf(holding.Entry),
	}
	for _, held := range holding.Fields {
		field := Field{Path: Path(held.Path), Whole: firstSteps(held.Path, held.Whole), Holders: held.Holders, Overlap: heldOverlap(held, &i.Policy.Spec.Owner)}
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

// ownerApplied takes the oldest apply, because each of the owner's managers may send other fields.
func ownerApplied(object *ownership.Object, owner *policies.Owner) time.Time {
	var times []time.Time
	for _, entry := range object.Entries {
		if owner.HasManager(entry.Manager) && entry.Operation == string(metav1.ManagedFieldsOperationApply) && entry.Subresource == "" {
			times = append(times, timeOf(entry))
		}
	}
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

func timeOf(entry ownership.Entry) time.Time {
	at, _ := time.Parse(time.RFC3339, entry.Time) // Some entries have none.
	return at.UTC()
}
