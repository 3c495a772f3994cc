package owner

import (
	"cmp"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
)

// madeSoFar is what a run's first steps leave for the next.
type madeSoFar struct {
	created []cluster.Key
	// crds are the manifests that make or change a kind's schema.
	crds  map[schema.GroupKind]*unstructured.Unstructured
	rules []ruleChange
	// gone has the Namespaces that are deleted, and each kind whose CRD is, as a key without a name.
	gone  []cluster.Key
	hooks hooksSoFar
}

// take returns a step's action with the knowledge of the steps before it, and notes what it makes.
func (m *madeSoFar) take(step Step) Action {
	earlier, err := m.before(step)
	switch action := step.Action.(type) {
	case Create:
		if slices.Contains(m.gone, cluster.NamespaceKey(step.Namespace)) || slices.Contains(m.gone, cluster.Key{GroupKind: step.GroupKind}) {
			return Fail{Why: reason.Reason{Code: reason.NeedsWhatIsGone}}
		}
		action.Server.Earlier = earlier
		step.Action = action
		m.created = append(m.created, step.Key)
		m.noteWrite(step.Key, action.Next, nil)
		m.hooks.note(step, action.Next)
	case *Apply:
		step.Action = action.after(earlier)
		m.noteWrite(step.Key, action.Given, action.Live)
	case Delete:
		m.noteDeletion(step.Key, action.Unchanged.Live)
		return action
	case Remake, Keep, MayDelete, Fail, Unknown:
		return action
	}
	if errors.Is(err, cluster.ErrNotServed) {
		return Fail{Why: reason.Reason{Code: reason.NotServed, About: step.APIVersion}}
	}
	return step.Action
}

// before returns an error for a CRD that is of no use. Any fault but a version that it lacks fails the CRD's own step.
func (m *madeSoFar) before(step Step) (earlier apply.Earlier, err error) {
	earlier.Created = slices.Clip(m.created)
	earlier.Hook, earlier.HookMayDelete = m.hooks.before(step)
	for _, change := range m.rules {
		if rule := change.ruleFor(step); rule.Name != "" {
			earlier.Rules = append(earlier.Rules, rule)
		}
	}
	if crd := m.crds[step.GroupKind]; crd != nil {
		earlier.Definition, err = apply.NewDefinition(crd, schema.FromAPIVersionAndKind(step.APIVersion, step.Kind))
	}
	return earlier, err
}

func (m *madeSoFar) noteWrite(key cluster.Key, manifest, live *unstructured.Unstructured) {
	switch {
	case manifest == nil:
	case key.GroupKind == apply.DefinitionKind:
		if kind, isChanged := apply.Redefines(manifest, live); isChanged {
			m.crds[kind] = manifest
		}
	case slices.Contains(ruleKinds, key.GroupKind.String()):
		m.rules = append(m.rules, ruleChange{Key: key, live: cmp.Or(live, Stub(key.Kind, "", "")), next: manifest})
	}
}

func (m *madeSoFar) noteDeletion(key cluster.Key, live *unstructured.Unstructured) {
	switch {
	case key.GroupKind == apply.DefinitionKind:
		kind, _ := apply.Redefines(live, nil)
		m.gone = append(m.gone, cluster.Key{GroupKind: kind})
	case key == cluster.NamespaceKey(key.Name):
		m.gone = append(m.gone, key)
	}
}
