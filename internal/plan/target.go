package plan

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/apply"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/shape"
	"github.com/fieldwatch/fieldwatch/policies"
)

// target is the object that the owner would have if the open fields had never been edited.
type target struct {
	// local is the method's own result, and stored the same after a dry run, with its defaults.
	local, stored *unstructured.Unstructured
	// changes lead from the live object to stored.
	changes []shape.Change
	changed *fieldpath.Set
}

// maxTrials bounds the dry runs that look for the fields whose revert the API server refuses.
const maxTrials = 24

// findTarget leaves each field whose revert the API server refuses, because the owner's apply would be refused likewise.
func (p *planner) findTarget(ctx context.Context) error {
	if len(p.openFields()) == 0 {
		return nil
	}
	groups := p.groupByRoot()
	refusal, err := p.tryTarget(ctx, groups)
	if refusal == nil || err != nil {
		return err
	}
	search := refusalSearch{planner: p, refusals: map[*group]error{}}
	if err := search.run(ctx, groups, refusal); err != nil {
		return err
	}
	if p.target == nil {
		return fmt.Errorf("the owner's apply is refused, with others' changes or without them: %s", p.Explain(refusal))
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
		return fmt.Errorf("the API server refuses to revert the fields that are left: %s", p.Explain(refusal))
	}
	return err
}

func (p *planner) reasonFor(refusal error) string {
	if p.Owner.Next == nil {
		return "The server refuses its removal, and only --desired can show that the owner sends it: " + p.Explain(refusal)
	}
	return "The server refuses to revert it: " + p.Explain(refusal)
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
	for _, staying := range p.holds.StayingAfter(p.handOverOf(open)) {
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
	return len(path) > 1 && len(nodes) == 1 && nodes[0].IsStruct() && !ownership.Touches(kept, path) && !p.sent.Has(path)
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
	reverted.SetManagedFields(p.holds.Ledger.After(p.handOverOf(fields)).ManagedFields())
	intent := p.Owner.Insistent()
	if intent.Next == nil {
		intent.Method = policies.NoMethod
	}
	rehearsal, err := p.Stage.Rehearse(ctx, reverted, intent)
	switch {
	case err != nil:
		return nil, err
	case rehearsal.Refusal != nil:
		return rehearsal.Refusal, nil
	case rehearsal.Unvalidated != nil:
		return nil, apply.DryRunError{Context: "a patch must pass a dry run", Cause: rehearsal.Unvalidated}
	}
	changes := p.Stage.Changes(p.Live, rehearsal.Object)
	p.target = &target{local: rehearsal.Local, stored: rehearsal.Object, changes: changes, changed: shape.Paths(changes)}
	return nil, nil
}

// refusalSearch halves the groups until it has those that the API server refuses, or no trial is left.
type refusalSearch struct {
	*planner
	trials   int
	accepted []*group
	refusals map[*group]error
}

var errUntried = errors.New("it refuses some of this object's reverts, and this one was not tried alone")

func (s *refusalSearch) run(ctx context.Context, groups []*group, refusal error) error {
	var suspects, others []*group
	for _, g := range groups {
		if isNamedBy(refusal, g.root) {
			suspects = append(suspects, g)
		} else {
			others = append(others, g)
		}
	}
	if err := s.sift(ctx, others); err != nil {
		return err
	}
	if err := s.sift(ctx, suspects); err != nil {
		return err
	}
	// One revert can make way for another, as the removal of a mount does for that of its volume.
	for _, g := range groups {
		if s.refusals[g] != nil && len(s.accepted) > 0 {
			if err := s.sift(ctx, []*group{g}); err != nil {
				return err
			}
		}
	}
	if s.target == nil {
		// Nothing can be reverted. It remains to see whether the apply works at all.
		_, err := s.tryTarget(ctx, nil)
		return err
	}
	return nil
}

func (s *refusalSearch) sift(ctx context.Context, groups []*group) error {
	if len(groups) == 0 {
		return nil
	}
	if s.trials == maxTrials {
		for _, g := range groups {
			if s.refusals[g] == nil {
				s.refusals[g] = errUntried
			}
		}
		return nil
	}
	s.trials++
	refusal, err := s.tryTarget(ctx, slices.Concat(s.accepted, groups))
	switch {
	case err != nil:
		return err
	case refusal == nil:
		s.accepted = append(s.accepted, groups...)
		for _, g := range groups {
			delete(s.refusals, g)
		}
		return nil
	case len(groups) == 1:
		s.refusals[groups[0]] = refusal
		return nil
	}
	if err := s.sift(ctx, groups[:len(groups)/2]); err != nil {
		return err
	}
	return s.sift(ctx, groups[len(groups)/2:])
}

var indices = regexp.MustCompile(`\[[^]]*]`)

// isNamedBy compares the names of fields alone, because a removal moves the items of a list.
func isNamedBy(refusal error, path fieldpath.Path) bool {
	var names strings.Builder
	for _, step := range path {
		if step.FieldName != nil {
			names.WriteString(*step.FieldName + ".")
		}
	}
	return slices.ContainsFunc(apply.RefusedFields(refusal), func(refused string) bool {
		refused = indices.ReplaceAllString(refused, "") + "."
		return strings.HasPrefix(names.String(), refused) || strings.HasPrefix(refused, names.String())
	})
}
