package policies

import "github.com/fieldwatch/fieldwatch/internal/fields/pattern"

// Reach is how much of one manager's changes to one object its owner undoes.
type Reach string

// The reaches. An empty one means OwnFields under a policy that says nothing else.
const (
	// Nothing means that the owner leaves the object alone.
	Nothing Reach = "nothing"
	// OwnFields means that it resets the fields that it sends.
	OwnFields Reach = "own-fields"
	// Content means that it also removes additions outside metadata and status.
	Content Reach = "content"
	// Additions means that it also removes all of this manager's additions.
	Additions Reach = "additions"
	// Everything means that it removes everyone's additions outside status.
	Everything Reach = "everything"
	// UnknownReach means that it may have been told to leave the object alone.
	UnknownReach Reach = "unknown"
)

// Reach says what the owner undoes of what a manager wrote, through a subresource or not, to an object with these labels and annotations.
func (r *Reverts) Reach(labels, annotations map[string]string, manager, subresource string) Reach {
	switch {
	case r.isZero():
		return ""
	case r.NothingOn.find(labels, annotations) != nil:
		return Nothing
	case r.NoAdditionsOn.find(labels, annotations) != nil:
		return OwnFields
	case subresource == "" && pattern.Any(r.AdditionsOf, manager):
		return Additions
	case r.WholeObjects:
		return Content
	default:
		return OwnFields
	}
}

func (r *Reverts) isZero() bool {
	return len(r.AdditionsOf) == 0 && !r.WholeObjects && r.NothingOn.isZero()
}
