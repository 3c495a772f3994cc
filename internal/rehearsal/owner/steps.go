package owner

import (
	"cmp"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Actions says what one owner does with each sort of object.
type Actions struct {
	Present, Dropped func(*Present) Action
	// Missing is given the creation as the owner's other objects suggest it.
	Missing func(Create) Action
	// Before and After are steps around those, such as hooks.
	Before, After []Step
}

// prerequisites are the kinds that other objects may need, in the order in which owners send them.
var prerequisites = []string{
	"PriorityClass", "Namespace", "ResourceQuota", "ServiceAccount", "Secret", "ConfigMap", "StorageClass",
	apply.DefinitionKind.Kind, "ClusterRole", "Role",
}

func compareSteps(a, b Step) int {
	rank := func(step Step) uint { return uint(slices.Index(prerequisites, step.Kind)) } // Any other kind's wraps around.
	return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Compare(b.Key))
}

// NewRun puts the prerequisites first and the dropped objects last, and tells each step what those before it make.
func NewRun(name string, reading Reading, actions Actions) *Run {
	steps := slices.Clone(reading.Unread)
	var model *Apply
	for _, present := range reading.Present {
		step := Step{Ref: present.Ref, Action: actions.Present(present)}
		if applied, isApply := step.Action.(*Apply); isApply && applied.Doubt.IsZero() && !applied.IsLeftAlone() {
			model = cmp.Or(model, applied)
		}
		steps = append(steps, step)
	}
	for _, missing := range reading.Missing {
		steps = append(steps, Step{Ref: missing.Ref, Action: actions.Missing(missing.creation(model, reading.ChosenMethod))})
	}
	slices.SortFunc(steps, compareSteps)
	for _, dropped := range reading.Dropped {
		steps = append(steps, Step{Ref: dropped.Ref, Action: actions.Dropped(dropped)})
	}
	run := &Run{Policy: reading.Policy, Component: reading.Component, Name: name, Steps: slices.Concat(actions.Before, steps, actions.After)}
	made := madeSoFar{crds: map[schema.GroupKind]*unstructured.Unstructured{}, quotas: map[string][]string{}}
	for i, step := range run.Steps {
		run.Steps[i].Action = made.take(step)
		if step.Hook != "" {
			run.Notes = append(run.Notes, reason.Reason{Code: reason.HooksNotPreviewed, Count: 1})
		}
		if applied, isApply := step.Action.(*Apply); isApply && applied.Governor.IsAssumed() {
			run.Notes = append(run.Notes, reason.Reason{Code: reason.GovernorUnread, About: applied.Governor.Kind, Count: 1})
		}
	}
	return run
}

// creation sends a manifest as the owner sends another of its objects, if there is one to go by.
func (m Missing) creation(model *Apply, chosen policies.Method) Create {
	create := Create{Server: m.Server, Intent: apply.Intent{Method: chosen, Manager: ownership.PlanManager, Next: withoutStatus(m.Manifest)}}
	create.IsRepeated = m.IsRepeated
	if model != nil && create.Next != nil {
		create.Method, create.Manager, create.IsStrict, create.LastManifestIn = model.Method, model.Manager, model.IsStrict, model.LastManifestIn
		model.copyMarkers(markerKeysOf(model.Ownership.Spec, nil), create.Next.Object, model.Live.Object)
	}
	return create
}

// NewCreate is for an object that is no part of the component, such as a hook, and so gets no marker.
func NewCreate(client *cluster.Client, manifest *unstructured.Unstructured) (Ref, Create) {
	ref := Ref{Key: cluster.KeyOf(manifest), APIVersion: manifest.GetAPIVersion()}
	return ref, Create{Intent: apply.Intent{Next: manifest}, Server: apply.NewServer(client, ref.Key, ref.APIVersion), History: NeverSent}
}

// Stub returns an object of the core group that has only a name.
func Stub(kind, namespace, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind))
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

// Known returns the creation with what the owner's record shows of the object.
func (c Create) Known(wasSent bool) Create {
	isJob := c.Server.Key.GroupKind.String() == "Job.batch"
	switch {
	case !wasSent:
		c.History = NeverSent
	case isJob && c.Next == nil:
		c.History = NoRecord
	case isJob && mapAt(c.Next.Object, "spec")["ttlSecondsAfterFinished"] != nil:
		c.History = Expired
	default:
		c.History = SentBefore
	}
	return c
}

// madeSoFar is what a run's first steps leave for the next.
type madeSoFar struct {
	created []cluster.Key
	// crds are the manifests that make or change a kind's schema.
	crds map[schema.GroupKind]*unstructured.Unstructured
	// quotas has each namespace's whose limits change.
	quotas map[string][]string
}

// take returns a step's action with the knowledge of the steps before it, and notes what it makes.
func (m *madeSoFar) take(step Step) Action {
	earlier := apply.Earlier{Created: slices.Clip(m.created), Quotas: m.quotas[step.Namespace]}
	var err error
	if crd := m.crds[step.GroupKind]; crd != nil {
		// Any other fault of the CRD's fails its own step.
		earlier.Definition, err = apply.NewDefinition(crd, schema.FromAPIVersionAndKind(step.APIVersion, step.Kind))
	}
	switch action := step.Action.(type) {
	case Create:
		action.Server.Earlier, m.created = earlier, append(m.created, step.Key)
		step.Action = action
		m.noteDefinition(step, action.Next, nil)
	case *Apply:
		action.Rehearser.Server.Earlier = earlier
		if earlier.Definition != nil {
			action.Rehearser.Kind = earlier.Definition.Kind
		}
		m.noteDefinition(step, action.Given, action.Live)
		if action.changesQuota() {
			m.quotas[step.Namespace] = append(m.quotas[step.Namespace], step.Name)
		}
	default:
		return action
	}
	if errors.Is(err, cluster.ErrNotServed) {
		return Fail{Why: reason.Reason{Code: reason.NotServed, About: step.APIVersion}}
	}
	return step.Action
}

func (m *madeSoFar) noteDefinition(step Step, manifest, live *unstructured.Unstructured) {
	if step.GroupKind != apply.DefinitionKind || manifest == nil {
		return
	}
	if kind, isChanged := apply.Redefines(manifest, live); isChanged {
		m.crds[kind] = manifest
	}
}

func (a *Apply) changesQuota() bool {
	if a.GroupKind != apply.QuotaKind || a.Next == nil {
		return false
	}
	was, is := apply.Typed[corev1.ResourceQuota](a.Live), apply.Typed[corev1.ResourceQuota](a.Next)
	return !equality.Semantic.DeepEqual(was.Spec, is.Spec)
}
