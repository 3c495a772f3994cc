package owner

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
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
	"PriorityClass", "Namespace", "ResourceQuota", "LimitRange", "ServiceAccount", "Secret", "ConfigMap", "StorageClass",
	apply.DefinitionKind.Kind, "ClusterRole", "Role",
}

func compareSteps(a, b Step) int {
	rank := func(step Step) uint { return uint(slices.Index(prerequisites, step.Kind)) } // Any other kind's wraps around.
	return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Compare(b.Key))
}

// NewSteps puts the prerequisites first and the dropped objects last, and tells each step what those before it make.
func NewSteps(reading Reading, actions Actions) []Step {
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
		action := actions.Missing(missing.creation(model, reading.ChosenMethod))
		steps = append(steps, Step{Ref: missing.Ref, Action: missing.byBase(action)})
	}
	slices.SortFunc(steps, compareSteps)
	for _, dropped := range reading.Dropped {
		steps = append(steps, Step{Ref: dropped.Ref, Action: actions.Dropped(dropped)})
	}
	steps = slices.Concat(actions.Before, steps, actions.After)
	made := madeSoFar{crds: map[schema.GroupKind]*unstructured.Unstructured{}}
	for i, step := range steps {
		steps[i].Action = made.take(step)
	}
	return steps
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

// byBase tells a new object from a deleted one, where the owner's own record does not show that it is new.
func (m Missing) byBase(action Action) Action {
	create, isCreate := action.(Create)
	if !isCreate || !m.Base.IsGiven || create.History == NeverSent {
		return action
	}
	return create.Known(m.Base.Manifest != nil, m.Base.Manifest)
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

// Known returns the creation with what the owner's record shows of the object. last is nil if that has no manifest.
func (c Create) Known(wasSent bool, last *unstructured.Unstructured) Create {
	last = cmp.Or(last, c.Next)
	isJob := c.Server.Key.GroupKind.String() == "Job.batch"
	switch {
	case !wasSent:
		c.History = NeverSent
	case isJob && last == nil:
		c.History = NoRecord
	case isJob && mapAt(last.Object, "spec")["ttlSecondsAfterFinished"] != nil:
		c.History = Expired
	default:
		c.History = SentBefore
	}
	return c
}
