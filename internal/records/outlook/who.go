package outlook

import (
	"cmp"

	"github.com/fieldwatch/fieldwatch/internal/records/history"
)

// unknownName stands for a manager or a user that the records do not name.
const unknownName = "unknown"

// Who is a writer. Either part is empty when it is not known, until Spelled has been called.
type Who struct {
	Manager string `json:"manager"`
	User    string `json:"user"`
}

// WhoWrote returns the writer of an event.
func WhoWrote(event *history.Event) Who {
	return Who{Manager: event.Manager, User: event.User}
}

func whoOf(step *history.Step) Who {
	return WhoWrote(step.Event)
}

// ownerIn names the writer of a step that is the owner's, or may be.
func ownerIn(step *history.Step) string {
	if step.MayBeOwner {
		return step.User + ", who may be the owner"
	}
	return "the owner, " + whoOf(step).String()
}

// Spelled has "unknown" in place of an empty part, as output does.
func (w Who) Spelled() Who {
	return Who{Manager: cmp.Or(w.Manager, unknownName), User: cmp.Or(w.User, unknownName)}
}

// CompareWho orders by manager, and then by user.
func CompareWho(a, b Who) int {
	return cmp.Or(cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.User, b.User))
}

func (w Who) String() string {
	spelled := w.Spelled()
	if spelled.User == unknownName {
		spelled.User = "an unknown user"
	}
	return spelled.User + " (" + ManagerText(spelled.Manager) + ")"
}

// ManagerText words a spelled manager for people.
func ManagerText(manager string) string {
	if manager == unknownName {
		return "no manager name"
	}
	return manager
}
