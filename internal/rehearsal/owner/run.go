package owner

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/freetext"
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
	// IsGate is true if the next manifests were given.
	IsGate bool
	// Steps are in the owner's order.
	Steps []Step
	Overall
}

// Overall is what is known about a run beyond its steps.
type Overall struct {
	// Obstacle says why the run would not start, if it would not.
	Obstacle reason.Reason
	// Undoing says what it undoes as a whole, such as a rollback.
	Undoing reason.Reason
	// Doubts say why the steps may not be all that the run does.
	Doubts []reason.Reason
	// UnknownSettings are the keys that the owner has been given, and of which nothing is known. Each may be there several times.
	UnknownSettings []string
	// Basis is zero unless the last manifests come from a record that each run writes to.
	Basis Basis
	// Records make what the owner stores about the run beforehand. They get no verdict, and count against a quota.
	Records []Step
	// Notes say what the run rests on, such as the owner's defaults for a resource that could not be read.
	// Any other gap is a doubt, or makes a step Unknown.
	Notes []reason.Reason
}

// NewRun adds the notes that the steps call for.
func NewRun(name string, reading Reading, steps []Step, overall Overall) *Run {
	overall.Notes = slices.Clip(overall.Notes)
	for _, step := range steps {
		if step.Hook != "" {
			overall.Notes = append(overall.Notes, reason.Reason{Code: reason.HooksNotPreviewed, Count: 1})
		}
		if applied, isApply := step.Action.(*Apply); isApply && applied.Governor.IsAssumed() {
			overall.Notes = append(overall.Notes, reason.Reason{Code: reason.GovernorUnread, About: applied.Governor.Kind, Count: 1})
		}
	}
	return &Run{Policy: reading.Policy, Component: reading.Component, Name: name, IsGate: reading.IsGate, Steps: steps, Overall: overall}
}

// Basis is one version of an object of the core group.
type Basis struct {
	Kind            string `json:"kind"`
	Namespace       string `json:"namespace"`
	Name            string `json:"name"`
	ResourceVersion string `json:"resourceVersion"`
	// Successor is the name of the record that the owner's next run starts by making.
	Successor string `json:"successor,omitzero"`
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
	// Hook names the moment at which the owner runs the object as a hook, such as pre-upgrade. It is empty for any other step.
	Hook string
}

// Sent returns the manifest that a step creates or applies, or nil, and where it goes.
func (s Step) Sent() (*unstructured.Unstructured, apply.Server) {
	if create, isCreate := s.Action.(Create); isCreate {
		return create.Next, create.Server
	}
	if remake, isRemake := s.Action.(Remake); isRemake {
		return remake.Unchanged.Next, remake.Unchanged.Rehearser.Server
	}
	if applied, isApply := s.Action.(*Apply); isApply && !applied.IsLeftAlone() {
		return applied.Next, applied.Rehearser.Server
	}
	return nil, apply.Server{}
}

// Live returns the object that a step meets, or nil.
func (s Step) Live() *unstructured.Unstructured {
	if versions := s.Action.objects(); len(versions) > 0 {
		return versions[0]
	}
	return nil
}

// Action is a Create, an *Apply, a Remake, a Delete, a Keep, a MayDelete, a Fail or an Unknown.
//
//sumtype:decl
type Action interface {
	// objects are the versions of the object that it has, the live one first. Each may be nil.
	objects() objects
}

type objects = []*unstructured.Unstructured

// Create makes an object. Its Next is nil if only the object's name is known.
type Create struct {
	apply.Intent
	Server  apply.Server
	History History
	// IsRepeated is true if the manifests have the object twice.
	IsRepeated bool
	// Replaces is the object of that name that the owner deletes first, if there is one.
	Replaces *unstructured.Unstructured
}

// History is what the owner's record shows of an object that does not exist.
type History int

// The histories.
const (
	NoRecord History = iota
	NeverSent
	SentBefore
	// Expired is for an object that was sent before, and that Kubernetes deletes by itself.
	Expired
	// AsTold is for an owner that keeps no record, and creates only what a person has just asked for.
	AsTold
)

// Delete is for an object that the next manifests lack. Unchanged is the apply of its last manifest, which shows others' edits.
type Delete struct {
	Unchanged *Apply
	// IfRefused is DeleteRefused, DeleteSkipped or DeleteMayBeSkipped, by what the owner makes of a refusal.
	IfRefused reason.Code
	// KeptBy, if set, is the annotation, as KEY=VALUE, that makes the owner leave the live object.
	KeptBy string
}

// Remake is for an object that the owner deletes and creates at every run.
type Remake struct{ Unchanged *Apply }

// Keep is for an object that the next manifests lack, and that the owner is told not to delete.
type Keep struct{ Unchanged *Apply }

// MayDelete is for an object that the next manifests lack, if nothing shows whether the owner prunes it.
type MayDelete struct{ Unchanged *Apply }

// Fail is a step on which the owner gives up before it sends anything.
type Fail struct{ Why reason.Reason }

// Unknown is a step that cannot be told.
type Unknown struct{ Why reason.Reason }

func (c Create) objects() objects    { return objects{c.Replaces, c.Next} }
func (a *Apply) objects() objects    { return append(objects{a.Live, a.Next, a.Last}, a.Attempted...) }
func (d Delete) objects() objects    { return d.Unchanged.objects() }
func (r Remake) objects() objects    { return r.Unchanged.objects() }
func (k Keep) objects() objects      { return k.Unchanged.objects() }
func (m MayDelete) objects() objects { return m.Unchanged.objects() }
func (Fail) objects() objects        { return nil }
func (Unknown) objects() objects     { return nil }

// Scrubbed returns a reason whose message quotes none of the free text in the step's objects.
func (s Step) Scrubbed(why reason.Reason) reason.Reason {
	if why.Message != "" {
		why.Message = freetext.Of(s.Action.objects()...).Scrub(why.Message)
	}
	return why
}
