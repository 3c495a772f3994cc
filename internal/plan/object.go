package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/kinds"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/pattern"
	"github.com/fieldwatch/fieldwatch/policies"
)

// dryRunner tries writes to one object, and stores none.
type dryRunner interface {
	// apply is forced.
	apply(ctx context.Context, manifest *unstructured.Unstructured, manager string) (*unstructured.Unstructured, error)
	patch(ctx context.Context, patch []Operation) error
}

// subject is what is known of one object before planning.
type subject struct {
	live *unstructured.Unstructured
	// desired may be nil.
	desired *unstructured.Unstructured
	policy  *policies.FieldPolicy
	// managers narrow the plan to some writers.
	managers []string
	server   dryRunner
}

// planner works out one plan.
type planner struct {
	subject
	spec      *policies.FieldPolicySpec
	inventory *analysis.Inventory
	entries   []*entry
	// owner is the entry that takes fields over, if it is an apply. It is nil if the owner has none.
	owner *entry
	// applied is the object after the owner's forced apply, and sent what the owner holds in it. Both are nil without a manifest.
	applied *unstructured.Unstructured
	sent    *fieldpath.Set
	fields  []*field
}

// field is a Field under way.
type field struct {
	Field
	at     fieldpath.Path
	holder *entry
}

func (f *field) leave(reason string) { f.Action, f.Reason = Leave, reason }

// isSent reports whether the owner is known to send the field.
func (f *field) isSent() bool { return f.Drift == Overrides || f.Drift == Shared }

var errUnmanaged = errors.New("no policy in force manages it; check --policy")

func (s subject) plan(ctx context.Context) Plan {
	plan, p := planFor(s.live), planner{subject: s}
	patch, err := p.run(ctx)
	if err != nil {
		plan.Error = err.Error()
		return plan
	}
	plan.Patch, plan.Paused = patch, p.inventory.Paused
	slices.SortStableFunc(p.fields, func(a, b *field) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Manager, b.Manager)) })
	for _, f := range p.fields {
		var changes bool
		f.NextApply, changes = p.nextApply(f)
		plan.RestartsPods = plan.RestartsPods || changes && kinds.InPodTemplate(ownership.GroupKind(plan.APIVersion, plan.Kind), f.Path)
		plan.Fields = append(plan.Fields, f.Field)
	}
	return plan
}

func planFor(object *unstructured.Unstructured) Plan {
	return Plan{
		APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(),
		UID: string(object.GetUID()), Fields: []Field{},
	}
}

func (p *planner) run(ctx context.Context) (patch []Operation, err error) {
	if err := p.open(); err != nil {
		return nil, err
	}
	if err := p.previewApply(ctx); err != nil {
		return nil, err
	}
	p.listForeignFields()
	p.listBareHolds()
	p.keepWhatOthersNeed()
	if err := p.keepWhatCannotGo(ctx); err != nil {
		return nil, err
	}
	p.listUnmetFields()
	if patch, err = p.patch(); err != nil || patch == nil {
		return nil, err
	}
	if err := p.server.patch(ctx, patch); err != nil {
		return nil, fmt.Errorf("the dry run of the patch failed: %s", p.explain(err))
	}
	return patch, nil
}

func (p *planner) open() (err error) {
	parsed, err := ownership.FromObject(p.live)
	if err != nil {
		return err
	}
	if p.inventory, err = analysis.Inspect(parsed, p.policy); p.inventory == nil {
		return cmp.Or(err, errUnmanaged)
	}
	if p.inventory.Status == analysis.Untracked {
		return errors.New("it has no managedFields, so nothing says who wrote what; plan again after the owner's next apply")
	}
	p.spec = p.policy.Resolved().Spec.On(parsed)
	p.entries, err = entriesOf(p.live)
	// An owner may have small entries besides its main one, for a finalizer or a label.
	for _, e := range p.entries {
		if p.isOwner(e) && e.Subresource == "" && (p.owner == nil || e.set.Size() > p.owner.set.Size()) {
			p.owner = e
		}
	}
	return err
}

func (p *planner) isOwner(e *entry) bool { return p.spec.Owner.HasManager(e.Manager) }

func (p *planner) ownerApplies() bool { return p.owner != nil && p.owner.isApply() }

func (p *planner) isChosen(manager string) bool { return pattern.Admits(p.managers, manager) }

// listForeignFields starts from what a scan would list.
func (p *planner) listForeignFields() {
	for _, listed := range p.inventory.Entries {
		unexpected := map[string]analysis.Field{}
		for _, f := range listed.Fields {
			unexpected[f.Path.String()] = f
		}
		for _, e := range p.entries {
			if e.Manager != listed.Manager || e.Operation != listed.Operation || e.Subresource != listed.Subresource || !p.isChosen(e.Manager) {
				continue
			}
			done := fieldpath.NewSet()
			e.set.Iterate(func(path fieldpath.Path) {
				for depth := range len(path) {
					at := path[:depth+1]
					if held, found := unexpected[ownership.PathOf(at).String()]; found && !done.Has(at) {
						done.Insert(at)
						p.fields = append(p.fields, p.judge(e, at.Copy(), held))
					}
				}
			})
		}
	}
}

func (p *planner) patch() ([]Operation, error) {
	patch := []Operation{operation("test", "/metadata/uid", p.live.GetUID()), operation("test", "/metadata/resourceVersion", p.live.GetResourceVersion())}
	if !slices.ContainsFunc(p.fields, func(f *field) bool { return f.Action != Leave }) {
		return nil, nil
	}
	p.release()
	if p.ownerApplies() {
		entries, err := handedOver(p.live, p.entries, p.owner)
		return append(patch, operation("replace", "/metadata/managedFields", entries)), err
	}
	remaining := p.live.DeepCopy().Object
	for _, group := range p.removals() {
		if _, pointer := cut(remaining, group.root); pointer != "" {
			patch = append(patch, Operation{Op: "remove", Path: pointer})
		}
	}
	return patch, nil
}

// release brings each entry's leaving set up to date with the fields' actions.
func (p *planner) release() {
	paths := map[*entry][]fieldpath.Path{}
	for _, f := range p.fields {
		if f.Action != Leave {
			paths[f.holder] = append(paths[f.holder], f.at)
		}
	}
	for _, e := range p.entries {
		e.release(paths[e])
	}
	// A writer goes on holding a map that it made after others have taken all that is in it. The map would then stay, empty.
	for _, e := range p.entries {
		if p.isOwner(e) || !p.isChosen(e.Manager) || e.APIVersion != p.live.GetAPIVersion() {
			continue
		}
		staying, permit := e.staying(), p.permitOf(e)
		for _, f := range p.fields {
			for depth := len(f.at) - 1; depth > 0 && f.Action != Leave; depth-- {
				parent := f.at[:depth]
				if staying.Has(parent) && parent[depth-1].FieldName != nil && below(staying, parent).Empty() && !permit.Covers(ownership.PathOf(parent)) {
					e.leaving.Insert(parent)
					staying = e.staying()
				}
			}
		}
	}
}
