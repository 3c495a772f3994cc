package plan

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/policies"
)

// target is the object that the owner would have if the open fields had never been edited.
type target struct {
	// local is the method's own result, and stored the same after a dry run, with its defaults.
	local, stored *unstructured.Unstructured
	// differences lead from the live object to stored.
	differences []shape.Change
	changed     *fieldpath.Set
}

// changes reports whether the target differs from the live object at a field.
func (t *target) changes(f *field) bool {
	return ownership.Overlaps(t.changed, f.At)
}

// findTarget leaves each field whose revert the API server refuses, because the owner's apply would be refused likewise.
func (p *planner) findTarget(ctx context.Context) error {
	mayBeInWay := p.withoutPatch.Verdict == preview.Fails && len(p.leftAdditions()) > 0
	if len(p.openFields()) == 0 && !mayBeInWay {
		return nil
	}
	refusal, err := p.tryTarget(ctx, p.groupByRoot())
	if refusal == nil || err != nil {
		return err
	}
	if isCleared, err := p.clearWay(ctx, refusal); isCleared || err != nil {
		return err
	}
	groups := p.groupByRoot()
	search := refusalSearch{planner: p, refusals: map[*group]error{}}
	if err := search.run(ctx, groups, refusal); err != nil {
		return err
	}
	if p.target == nil {
		return reason.Reason{Code: reason.RefusedEitherWay, Message: p.Explain(refusal)}
	}
	for g, refusal := range search.refusals {
		for _, f := range g.fields {
			f.leave(p.reasonFor(refusal))
		}
	}
	p.keepWhatOthersNeed()
	if len(p.openFields()) == 0 {
		return nil
	}
	// What has been left may have kept more.
	refusal, err = p.tryTarget(ctx, p.groupByRoot())
	if refusal != nil {
		return reason.Reason{Code: reason.RestRefused, Message: p.Explain(refusal)}
	}
	return err
}

func (p *planner) reasonFor(refusal error) reason.Reason {
	switch {
	case errors.Is(refusal, errUntried):
		return reason.Reason{Code: reason.RevertUntried}
	case p.Next == nil:
		return reason.Reason{Code: reason.RemovalRefused, Message: p.Explain(refusal)}
	default:
		return reason.Reason{Code: reason.RevertRefused, Message: p.Explain(refusal)}
	}
}

// group is what is reverted in one piece.
type group struct {
	root   fieldpath.Path
	fields []*field
}

// groupByRoot widens each removal to the outermost struct that the owner does not send and in which nobody keeps anything.
// The rest of such a struct is defaults, which nobody need hold.
func (p *planner) groupByRoot() (groups []*group) {
	open, kept := p.openFields(), fieldpath.NewSet()
	for _, f := range open {
		if f.isSent {
			kept.Insert(f.At)
		}
	}
	for _, staying := range p.receiver.StayingAfter(holdsOf(open)) {
		kept = kept.Union(staying)
	}
	byRoot := map[string]*group{}
	for _, f := range open {
		if f.isShared || f.isAside {
			continue
		}
		f.root = f.At
		for !f.isSent && p.mayGoWhole(f.root[:len(f.root)-1], kept) {
			f.root = f.root[:len(f.root)-1]
		}
		key := f.root.String()
		if byRoot[key] == nil {
			byRoot[key] = &group{root: f.root}
			groups = append(groups, byRoot[key])
		}
		byRoot[key].fields = append(byRoot[key].fields, f)
	}
	return groups
}

func (p *planner) mayGoWhole(path fieldpath.Path, kept *fieldpath.Set) bool {
	nodes := p.live.At(path)
	isInnerStruct := len(path) > 1 && len(nodes) == 1 && nodes[0].IsStruct()
	return isInnerStruct && !ownership.Touches(kept, path) && !p.sent.Has(path)
}

// tryTarget keeps the target if the API server accepts it.
func (p *planner) tryTarget(ctx context.Context, groups []*group) (refusal, err error) {
	var roots []fieldpath.Path
	fields := p.fieldsWhere(func(f *field) bool { return !f.isSettled && f.isShared })
	for _, g := range groups {
		roots, fields = append(roots, g.root), append(fields, g.fields...)
	}
	reverted, err := p.towardsSent(roots).On(p.Live)
	if err != nil {
		return nil, err
	}
	reverted.SetManagedFields(p.receiver.LedgerAfter(holdsOf(fields)).ManagedFields())
	intent := p.Forced()
	if intent.Next == nil {
		intent.Method = policies.NoMethod
	}
	rehearsal, err := p.Rehearser.Rehearse(ctx, reverted, intent)
	switch {
	case err != nil:
		return nil, err
	case rehearsal.Refusal != nil:
		return rehearsal.Refusal, nil
	case rehearsal.Unvalidated != nil:
		return nil, reason.Reason{Code: reason.MayNotPatch, Message: p.Explain(rehearsal.Unvalidated)}
	}
	changes := p.Rehearser.Changes(p.Live, rehearsal.Object)
	p.target = &target{local: rehearsal.Local, stored: rehearsal.Object, differences: changes, changed: shape.Paths(changes)}
	return nil, nil
}
