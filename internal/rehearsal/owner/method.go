package owner

import (
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Source is where the knowledge of a method comes from.
type Source string

// The sources, the best first.
const (
	FromFlag     Source = "flag"
	FromCommand  Source = "command"
	FromGovernor Source = "governor"
	FromRelease  Source = "release"
	FromPolicy   Source = "policy"
	FromEntries  Source = "entries"
)

// MethodChoice is a method, and the evidence for it.
type MethodChoice struct {
	// Method is empty if there is a Doubt.
	Method policies.Method
	From   Source
	Doubt  reason.Reason
	// MayForce is true for a server-side owner of which nobody has said whether it forces conflicts.
	MayForce bool
}

// ChooseMethod takes the best evidence that there is. recorded is what the owner's own resources say, which may be nothing.
func (p *Present) ChooseMethod(recorded MethodChoice) MethodChoice {
	applies := &p.Ownership.Spec.Owner.Applies
	// The owner never looks for these markers on the live object.
	isOnlyCreated := p.Given != nil && applies.CreatesOnly.AreOn(p.Given.GetLabels(), p.Given.GetAnnotations())
	switch {
	case recorded.Method == policies.NoMethod:
		return recorded
	case isOnlyCreated, p.Ownership.IsLeftAlone():
		return MethodChoice{Method: policies.NoMethod, From: FromPolicy}
	case !recorded.Doubt.IsZero():
		return recorded
	case p.ChosenMethod != "":
		return MethodChoice{Method: p.ChosenMethod, From: FromFlag}
	case recorded.Method != "":
		return recorded
	}
	switch evidence := habits.MethodOf(p.Ownership.Object, &p.Ownership.Spec.Owner); {
	case evidence.Doubt != "":
		return MethodChoice{Doubt: reason.Reason{Code: evidence.Doubt}}
	case evidence.IsDeclared:
		return MethodChoice{Method: evidence.Method, From: FromPolicy}
	default:
		return MethodChoice{Method: evidence.Method, From: FromEntries, MayForce: evidence.Method == policies.ServerSide}
	}
}
