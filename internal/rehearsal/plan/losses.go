package plan

import (
	"context"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

// checkLosses returns an error for a patch that would lose data, or may, unless the user has accepted that.
// A field that is handed over counts as reverted, because the owner's next run then does it unasked.
func (p *planner) checkLosses(ctx context.Context, final *proposal) error {
	if p.plan.Patch == nil {
		return nil
	}
	var roots []fieldpath.Path
	for _, f := range p.patchedFields() {
		if !f.isShared {
			roots = append(roots, f.root)
		}
	}
	reverted, err := p.towardsSent(roots).On(p.Live)
	if err != nil {
		return err
	}
	losses := slices.Concat(p.losses.Of(ctx, p.Apply, final.patched), p.losses.Of(ctx, p.Apply, reverted))
	if p.withoutPatch.Verdict != preview.Destroys && final.afterPatch.Verdict == preview.Destroys {
		losses = append(losses, final.afterPatch.Findings[0]) // The patch takes away what has held that run back.
	}
	p.plan.LossesWhy = losses.Reasons()
	if len(losses) == 0 || preview.AcceptsObject(p.Accept, p.Key, p.served) {
		return nil
	}
	return reason.Reason{Code: reason.WouldLoseData, About: p.Kind + "/" + p.Name}
}
