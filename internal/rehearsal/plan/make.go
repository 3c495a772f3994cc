package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/runs"
)

// Options says what to plan for.
type Options struct {
	runs.Options
	Choice
}

// Choice says which fields a person wants reverted.
type Choice struct {
	// Managers narrow the plan to some writers. They may have wildcards.
	Managers []string
	// Keep are paths to leave as they are, with all below them. They may have wildcards.
	Keep []string
	// Only, if set, are the only paths to revert, with all below them. They may have wildcards.
	Only []string
	// Additions takes the fields that the owner does not send too. So do Managers and Only, for those that they name.
	Additions bool
	// Accept names the objects whose revert may lose data.
	Accept []preview.Acceptance
	// Now writes the owner's values at once.
	Now bool
	// IsNeverSaved is true for a plan that is applied from memory. Only such a plan may have a Secret's values, or digests of them.
	IsNeverSaved bool

	// clearsWay takes an addition that stands in the way even if Only does not name it.
	clearsWay bool
}

// Rereader returns an object's step as it is now, unless it has none any more.
type Rereader interface {
	Reread(ctx context.Context, key cluster.Key) (owner.Step, bool)
}

// runPlanner plans for the steps of one run.
type runPlanner struct {
	Choice
	served *cluster.Kinds
	losses *preview.LossCheck
	again  Rereader
}

// Make plans for a cluster. A failure with one object is in its plan, and does not stop the others.
func Make(ctx context.Context, client *cluster.Client, options Options) (*Plans, error) {
	options.Desired = cmp.Or(options.Base, options.Desired) // A revert goes back, and never on to what nobody has released.
	finder, err := runs.Find(ctx, client, options.Options)
	if err != nil {
		return nil, err
	}
	var mutex sync.Mutex
	var all []Plan
	totals, err := finder.Each(ctx, func(run *owner.Run) {
		plans := options.forRun(ctx, client, run, finder)
		mutex.Lock()
		defer mutex.Unlock()
		all = append(all, plans...)
	})
	if err := cmp.Or(err, options.checkPaths(all)); err != nil {
		return nil, err
	}
	plans := &Plans{Schema: schemaVersion, ClusterID: totals.Scan.ClusterID, Examined: totals.Examined, Plans: []Plan{}}
	plans.Gaps, plans.Scan = totals.Gaps, totals.Scan
	unrehearsed := reason.Reason{Code: reason.NoRehearsal, Count: totals.WithoutManifest.Sum()}
	outOfReach := reason.Reason{Code: reason.PassedOver}
	for _, plan := range all {
		if plan.lacksManifest {
			unrehearsed.Count++
		}
		if plan.Fault.Code == reason.OutOfReach {
			outOfReach.Count++
		} else if plan.hasNews() {
			plans.Plans = append(plans.Plans, plan)
		}
	}
	slices.SortFunc(plans.Plans, func(a, b Plan) int { return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), a.Key().Compare(b.Key())) })
	plans.Remarks = totals.Notes
	if len(options.Managers) > 0 && len(plans.Plans) == 0 && totals.Examined > 0 {
		plans.Remarks = append(plans.Remarks, reason.Reason{Code: reason.NoFieldOfChosen, About: strings.Join(options.Managers, " or ")})
	}
	for _, remark := range []reason.Reason{unrehearsed, outOfReach} {
		if remark.Count > 0 {
			plans.Remarks = append(plans.Remarks, remark)
		}
	}
	return plans, nil
}

func (p *Plan) hasNews() bool {
	return len(p.Fields) > 0 || !p.Fault.IsZero() || p.AfterPatch == preview.Fails
}

// checkPaths refuses a misspelt path, which would revert the very field that was to be kept.
func (c Choice) checkPaths(plans []Plan) error {
	for flag, paths := range map[string][]string{"--keep": c.Keep, "--only": c.Only} {
		for _, path := range paths {
			if !slices.ContainsFunc(plans, func(plan Plan) bool { return slices.Contains(plan.named, path) }) {
				return fmt.Errorf("%s %s names no field of the plan; give a path as the plan shows it", flag, path)
			}
		}
	}
	return nil
}

// forRun returns a plan for each step but the hooks. Nothing is patched for a run that would not start.
func (o Options) forRun(ctx context.Context, client *cluster.Client, run *owner.Run, again Rereader) []Plan {
	planner := runPlanner{Choice: o.Choice, served: client.Kinds, losses: preview.NewLossCheck(client, run), again: again}
	steps := slices.DeleteFunc(slices.Clone(run.Steps), func(step owner.Step) bool { return step.Hook != "" })
	return cluster.Concurrently(steps, func(step owner.Step) Plan {
		if !run.Obstacle.IsZero() {
			step.Action = owner.Fail{Why: run.Obstacle}
		}
		plan := planner.forChangingStep(ctx, step)
		plan.IsUnfinished = plan.isUnfinished(o.isNamed(step.Key))
		if !o.ShowsValues {
			plan.withhold(step)
		}
		if plan.Patch != nil {
			plan.Basis = run.Basis
		}
		return plan
	})
}

// isNamed reports whether an argument asks for an object by its name.
func (o Options) isNamed(key cluster.Key) bool {
	return slices.ContainsFunc(o.Scan.Targets, func(target string) bool { return strings.HasSuffix(target, "/"+key.Name) })
}

// attempts is how often a plan is made for an object that keeps changing under it.
const attempts = 5

func (c runPlanner) forChangingStep(ctx context.Context, step owner.Step) Plan {
	plan := c.forStep(ctx, step)
	for range attempts - 1 {
		if plan.Fault.IsZero() || versionOf(step) == "" {
			break
		}
		now, isStep := c.again.Reread(ctx, step.Key)
		if !isStep || versionOf(now) == versionOf(step) {
			break
		}
		step, plan = now, c.forStep(ctx, now)
	}
	return plan
}

// versionOf is empty unless the step is an apply.
func versionOf(step owner.Step) string {
	if applied, isApply := step.Action.(*owner.Apply); isApply {
		return applied.Live.GetResourceVersion()
	}
	return ""
}

func (c runPlanner) forStep(ctx context.Context, step owner.Step) Plan {
	plan := newPlan(step.Ref)
	switch action := step.Action.(type) {
	case *owner.Apply:
		p := newPlanner(action, c)
		if err := p.run(ctx); err != nil {
			return p.plan.failed(reason.Of(err))
		}
		return p.plan
	case owner.Create:
		plan.setVerdicts(preview.JudgeStep(ctx, step).ObjectVerdict)
		if len(c.Managers) == 0 && plan.AfterPatch != preview.Updates {
			plan.Fields = []PlannedField{missingObject(plan.AfterPatch)}
		}
	case owner.Fail, owner.Unknown:
		plan.setVerdicts(preview.JudgeStep(ctx, step).ObjectVerdict)
		plan.Fault = plan.WithoutPatchWhy
	case owner.Remake:
		plan = c.forRemade(ctx, step, action.Unchanged)
	case owner.Delete, owner.Keep, owner.MayDelete: // No patch would change what becomes of these.
	}
	return plan
}

// forRemade lists the edits of an object that each run makes anew. Until then, only a write of the values takes them back.
func (c runPlanner) forRemade(ctx context.Context, step owner.Step, applied *owner.Apply) Plan {
	if c.Now {
		return c.forStep(ctx, owner.Step{Ref: step.Ref, Action: applied})
	}
	plan, remade := newPlan(step.Ref), preview.JudgeStep(ctx, step)
	plan.UID, plan.Evidence = string(applied.Live.GetUID()), remade.Evidence
	plan.setVerdicts(remade.ObjectVerdict)
	for _, edit := range remade.Fields {
		if edit.Path != "" {
			plan.Fields = append(plan.Fields, PlannedField{
				Path: edit.Path, Manager: edit.Manager, Drift: Unknown, Action: Leave, Why: reason.Reason{Code: reason.GoesWithObject},
				WithoutPatch: edit.Effect, AfterPatch: edit.Effect, at: edit.At,
			})
		}
	}
	return plan
}

func missingObject(verdict preview.Verdict) PlannedField {
	effect := preview.Restores
	if verdict == preview.Fails {
		effect = preview.Blocked
	}
	return PlannedField{Drift: Missing, Action: Leave, Why: reason.Reason{Code: reason.DoesNotExist}, WithoutPatch: effect, AfterPatch: effect}
}
