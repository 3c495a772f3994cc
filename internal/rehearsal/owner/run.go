package owner

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
)

// Run is all that an owner does for one component in one go. Nobody changes it once it has been made.
type Run struct {
	// Policy is empty if none manages any of the objects.
	Policy    string
	Component Component
	// Name is what a user of the owner calls the run, such as "helm upgrade".
	Name string
	// Obstacle says why the run would not start, if it would not.
	Obstacle reason.Reason
	// Steps are in the owner's order.
	Steps []Step
	// Assumed says what could not be read, and was made up for by the owner's defaults. Any other gap makes a step Unknown.
	Assumed []reason.Reason
}

// Ref names an object in the API version in which it is read.
type Ref struct {
	cluster.Key
	APIVersion string
}

// Step is what a run does to one object.
type Step struct {
	Ref
	Action Action
}

// Action is a Create, an *Apply, a Delete, a Keep, a MayDelete, a Fail or an Unknown.
type Action interface{ isAction() }

// Create makes an object that does not exist.
type Create struct {
	Manifest *unstructured.Unstructured
	Server   apply.DryRunner
	History  History
}

// History is what the owner's record shows of an object that does not exist.
type History int

// The histories.
const (
	NoRecord History = iota
	NeverSent
	SentBefore
)

// Delete is for an object that the next manifests lack. Unchanged is the apply of its last manifest, which shows others' edits.
type Delete struct{ Unchanged *Apply }

// Keep is for an object that the next manifests lack, and that the owner is told not to delete.
type Keep struct{ Unchanged *Apply }

// MayDelete is for an object that the next manifests lack, if nothing shows whether the owner prunes it.
type MayDelete struct{ Unchanged *Apply }

// Fail is a step on which the owner gives up before it sends anything.
type Fail struct{ Why reason.Reason }

// Unknown is a step that cannot be told.
type Unknown struct{ Why reason.Reason }

func (Create) isAction()    {}
func (*Apply) isAction()    {}
func (Delete) isAction()    {}
func (Keep) isAction()      {}
func (MayDelete) isAction() {}
func (Fail) isAction()      {}
func (Unknown) isAction()   {}
