package plan

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
)

// maxTrials bounds the dry runs that look for the fields whose revert the API server refuses.
const maxTrials = 24

// refusalSearch halves the groups until it has those that the API server refuses, or no trial is left.
type refusalSearch struct {
	*planner
	trials   int
	accepted []*group
	refusals map[*group]error
}

var errUntried = errors.New("not tried alone")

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
