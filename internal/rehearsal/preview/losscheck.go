package preview

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// LossCheck makes a gate's checks for lost data on any change of one of a run's objects. It is safe to share.
type LossCheck struct {
	run *judgedRun
	// checks are those that need the run's other steps.
	checks []stepCheck
}

// NewLossCheck takes the run's other objects to stay as they are.
func NewLossCheck(client *cluster.Client, run *owner.Run) *LossCheck {
	return newJudgedRun(client, run, make([]Judgement, len(run.Steps))).newLossCheck()
}

func (r *judgedRun) newLossCheck() *LossCheck {
	return &LossCheck{run: r, checks: []stepCheck{r.mountCheck(), r.needCheck(), r.checkStoredFields}}
}

// Of returns what is lost, or may be, if an object that the run applies comes to look like this.
func (c *LossCheck) Of(ctx context.Context, applied *owner.Apply, after *unstructured.Unstructured) Findings {
	step := c.run.steps[slices.IndexFunc(c.run.steps, func(step judgedStep) bool { return step.Key == applied.Key && step.Hook == "" })]
	step.before, step.after = applied.Live, after
	findings := append(LossByUpdate(ctx, c.run.client, step.before, after), judge{applied}.lossThroughOwner(ctx, after)...)
	for _, check := range c.checks {
		findings = append(findings, check(ctx, &step)...)
	}
	return findings
}
