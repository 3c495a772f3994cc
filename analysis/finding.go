package analysis

import (
	"slices"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Finding is what one write means under one policy.
type Finding struct {
	Event Event
	// Reason is set for an UnexpectedWrite.
	Reason Reason
	// Alert is empty unless the finding is worth one, and so is Severity.
	Alert    Alert
	Severity Severity
	// MayBeOwner is true for a write with no manager name, by a user who was seen to write under
	// the owner's name, where the policy names no users. Such a finding has no Alert.
	MayBeOwner bool
	// OwnerUnseen is true for any other write with no manager name, while nobody was seen to write under the
	// name of this object's owner. The writer may then be the owner, so the Severity is Warning at most.
	OwnerUnseen bool
	// Policy is nil only for the opting out of something that no policy manages.
	Policy    *policies.FieldPolicy
	Object    Object
	Operation Operation
	// Manager is the writer's name, or empty when the evidence does not single one out.
	Manager string
	// Overlap is the gravest of the fields', or what a delete or a reset cost the owner.
	Overlap Overlap
	// Owner is the owner's part in the object before the write. Its Reach is over this write.
	Owner Owner
	// Fields are sorted by path. A create or a delete has none.
	Fields []Field

	// TrackingReset is true when managedFields was emptied, or when an edit of it left a field of the owner's without any holder.
	TrackingReset bool
	// ResetCauseUnknown is true when the API server may have done that by itself.
	ResetCauseUnknown bool
	// MarkerRemoved is true when the write removed one of the policy's managed markers.
	MarkerRemoved bool
	// PersonIn says where to find the person who asked for the write, if its user is the policy's front end.
	PersonIn string

	// PausedBy are the managers that hold, or held, the pause marker.
	PausedBy []string
	// LiftedBy is set for Resumed.
	LiftedBy LiftedBy
	// MovedTo is set when the owner gave the object to another component. Object.Component is the one that had it.
	MovedTo string
}

// Object identifies the object that a finding is about.
type Object struct {
	APIVersion, Kind, Namespace, Name, UID string
	// ResourceVersion is, for a write, the version that it started from.
	ResourceVersion string
	// Component is the module or release that the object belongs to, if the policy can tell.
	Component string
}

// Owner is the owner's part in an object.
type Owner struct {
	// Present is true when one of the owner's managers holds a field.
	Present bool
	// Applied is a time at or after which each of the owner's appliers has applied, or zero.
	Applied time.Time
	// Reach is what the policy says that the owner undoes.
	Reach policies.Reach
	// Method is how the owner applies, by the policy or by its entries. It is empty for a server-side apply, or if the owner is absent.
	Method policies.Method
	// LastManifestLost is true when the object lacks the annotation that the owner patches from, and Fails when the
	// owner's next apply fails for want of it. For a write, both are about the object as the write leaves it.
	LastManifestLost, Fails bool
}

// UnknownMethod is the Method of an owner that writes by plain updates, in a way that its entries do not show.
const UnknownMethod policies.Method = "unknown"

// Field is one field that a write changed, or that a manager holds.
type Field struct {
	Path Path
	// Whole, if set, is the outermost map around the field that came or went in one piece.
	Whole Path
	// APIVersion is set when Path is that of another API version than the object's.
	APIVersion string
	// Change is empty in an Inventory.
	Change Change
	// Overlap is empty for the owner's own writes.
	Overlap Overlap
	// Holders are the managers that held the field before the write, or that hold it in an Inventory.
	Holders []string
	// HoldersAfter are those that hold it after the write.
	HoldersAfter []string
	// ToOwner is true when a Reassigned field went from other managers to the owner alone.
	ToOwner bool
	// Kept is empty unless the policy says that the owner keeps the field's live value, or may.
	Kept Kept
	// Old and New are JSON. They are empty where the field is absent, where
	// the policy asks for no values, and wherever they may be a Secret's.
	// Of a list item, they have only the members that the policy asks for.
	Old, New string
}

// Path names a field in the notation of kubectl's conflict messages, one step an element:
//
//	Path{".spec", ".containers", `[name="app"]`, ".image"}
type Path []string

func (p Path) String() string {
	return ownership.Path(p).String()
}

func sortByPath(fields []Field) {
	slices.SortStableFunc(fields, func(a, b Field) int { return ownership.Path(a.Path).Compare(ownership.Path(b.Path)) })
}

// firstSteps returns nil for no steps.
func firstSteps(path ownership.Path, steps int) Path {
	if steps == 0 {
		return nil
	}
	return Path(path[:steps:steps])
}
