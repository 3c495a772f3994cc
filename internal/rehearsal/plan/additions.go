package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/reason"
)

// leaveAdditions leaves what the owner is not known to send, unless the user has asked for it.
func (p *planner) leaveAdditions() {
	why := reason.Reason{Code: reason.IsAddition}
	if p.Next == nil {
		why.Code = reason.MayBeAddition
	}
	for _, f := range p.openFields() {
		if f.Entry != nil && !f.isSent && !f.isAskedFor && !p.Additions {
			f.leave(why)
			f.LeftAsAddition = true
		}
	}
}

// addition is what is taken or left in one piece, such as all the fields of a probe.
type addition []*field

func (p *planner) leftAdditions() (additions []addition) {
	index := map[string]int{}
	for _, f := range p.fieldsWhere(func(f *field) bool { return f.LeftAsAddition }) {
		path := cmp.Or(f.PlannedField.Whole, f.Path)
		if _, isKnown := index[path]; !isKnown {
			index[path] = len(additions)
			additions = append(additions, nil)
		}
		additions[index[path]] = append(additions[index[path]], f)
	}
	return additions
}

// waySearch looks for the fewest additions without which the API server takes the owner's values, as a variable's
// valueFrom must go for its value to come back.
type waySearch struct {
	*planner
	all []addition
	err error
}

// clearWay takes those into the plan, and keeps the target. It reports whether there are any.
func (p *planner) clearWay(ctx context.Context, refusal error) (isCleared bool, _ error) {
	s := &waySearch{planner: p, all: p.leftAdditions()}
	if p.Next == nil || len(s.all) == 0 {
		return false, nil
	}
	named := slices.DeleteFunc(slices.Clone(s.all), func(a addition) bool { return !isNamedBy(refusal, a[0].At) })
	for _, suspects := range [][]addition{named, s.all} {
		if len(suspects) > 0 && s.worksWithout(ctx, suspects) && s.worksWithout(ctx, s.needed(ctx, nil, suspects)) {
			return true, nil
		}
	}
	s.take(nil)
	p.target = nil
	return false, s.err
}

// needed halves the suspects, which together with those that are taken are known to be enough.
func (s *waySearch) needed(ctx context.Context, taken, suspects []addition) []addition {
	if len(suspects) == 1 {
		return suspects
	}
	first, second := suspects[:len(suspects)/2], suspects[len(suspects)/2:]
	for _, half := range [][]addition{first, second} {
		if s.worksWithout(ctx, slices.Concat(taken, half)) {
			return s.needed(ctx, taken, half)
		}
	}
	ofFirst := s.needed(ctx, slices.Concat(taken, second), first)
	return slices.Concat(ofFirst, s.needed(ctx, slices.Concat(taken, ofFirst), second))
}

func (s *waySearch) worksWithout(ctx context.Context, additions []addition) bool {
	if s.err != nil {
		return false
	}
	s.take(additions)
	refusal, err := s.tryTarget(ctx, s.groupByRoot())
	s.err = err
	return refusal == nil && err == nil
}

// take leaves all other additions.
func (s *waySearch) take(additions []addition) {
	for _, f := range slices.Concat(s.all...) {
		f.leave(reason.Reason{Code: reason.IsAddition})
		f.LeftAsAddition = true
	}
	for _, f := range slices.Concat(additions...) {
		f.Why = reason.Reason{Code: reason.NeedsNoPatch}
		f.isSettled, f.LeftAsAddition = false, false
	}
}
