package plan

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/freetext"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/runs"
)

// Advice is how reverts get one object through a gate. Each has been planned with these very flags, and the gate asked again.
type Advice struct {
	// Reverts have only Only and Now set. There are none if no revert does it, and WhyNot may then say why.
	Reverts []Choice
	WhyNot  reason.Reason
	// These say what the rehearsed reverts did. Even one without Now writes a value that the owner would never change.
	HandsOver, WritesValues, RestartsPods bool
}

// noteEffectsOf adds what one of the reverts does.
func (a *Advice) noteEffectsOf(plan *Plan) {
	a.RestartsPods = a.RestartsPods || plan.RestartsAtPatch
	for _, field := range plan.Fields {
		a.HandsOver = a.HandsOver || (field.Action == HandOver && field.Drift != Shared)
		a.WritesValues = a.WritesValues || field.Action == Remove || field.Action == Restore
	}
}

// Advise takes the options that a revert without manifests would have, and the objects at which a gate has stopped.
// An object of which a revert would know nothing is not in the result.
func Advise(
	ctx context.Context, client *cluster.Client, options runs.Options, stopped []*preview.ObjectVerdict, threshold preview.Verdict,
) (map[cluster.Key]Advice, error) {
	byKey := map[cluster.Key]*preview.ObjectVerdict{}
	options.Scan.Targets = nil
	for _, object := range stopped {
		byKey[object.Key()] = object
		options.Scan.Targets = append(options.Scan.Targets, object.Key().GroupKind.String()+"/"+object.Name)
	}
	finder, err := runs.Find(ctx, client, options)
	if err != nil {
		return nil, err
	}
	var mutex sync.Mutex
	all := map[cluster.Key]Advice{}
	_, err = finder.Each(ctx, func(run *owner.Run) {
		planner := runPlanner{served: client.Kinds, losses: preview.NewLossCheck(client, run), again: finder}
		cluster.Concurrently(run.Steps, func(step owner.Step) bool {
			if _, isApply := step.Action.(*owner.Apply); isApply && byKey[step.Key] != nil && run.Obstacle.IsZero() {
				advice := adviser{planner: planner, step: step, gate: byKey[step.Key], threshold: threshold}.advise(ctx)
				advice.WhyNot = step.Scrubbed(advice.WhyNot)
				mutex.Lock()
				defer mutex.Unlock()
				all[step.Key] = advice
			}
			return true
		})
	})
	return all, err
}

type adviser struct {
	planner runPlanner
	// step is the object's in a revert, and gate its verdict in the gate.
	step      owner.Step
	gate      *preview.ObjectVerdict
	threshold preview.Verdict
}

// advise prefers a hand-over, which changes no value. What is missing cannot be handed over, and is written.
func (a adviser) advise(ctx context.Context) Advice {
	var held, missing []string
	for _, field := range a.gate.AtStake(a.threshold) {
		path, _, _ := strings.Cut(field.Path, freetext.WithheldItem)
		switch {
		case field.Rewritten:
			return Advice{}
		case field.Manager == "":
			missing = append(missing, path)
		default:
			held = append(held, path)
		}
	}
	both := slices.Concat(held, missing)
	gentlest := slices.DeleteFunc([]Choice{{Only: held}, {Only: missing, Now: true}}, func(c Choice) bool { return len(c.Only) == 0 })
	candidates := [][]Choice{gentlest, {{Only: both, Now: true}}}
	if a.gate.Findings.Has(reason.Refused) || a.gate.Findings.Has(reason.ConflictsAndRefused) {
		candidates = [][]Choice{{{}}, {{Now: true}}} // Only a plan finds which edits stand in the way.
	}
	var whyNot reason.Reason
	for _, reverts := range candidates {
		advice := a.try(ctx, reverts)
		if len(advice.Reverts) > 0 {
			return advice
		}
		if whyNot.IsZero() || whyNot.Code == reason.RevertIsNotEnough { // Any other reason says more.
			whyNot = cmp.Or(advice.WhyNot, whyNot)
		}
	}
	return Advice{WhyNot: whyNot}
}

func (a adviser) try(ctx context.Context, reverts []Choice) Advice {
	object := a.gate.Apply.Live
	advice := Advice{Reverts: reverts}
	for i := range reverts {
		plan := a.planExactly(ctx, &reverts[i])
		if plan.Edit == nil || plan.isUnfinished(false) {
			return Advice{WhyNot: plan.obstacle()}
		}
		advice.noteEffectsOf(&plan)
		progress, err := plan.Edit.In(a.gate.Apply.Rehearser.Kind, object)
		if err == nil {
			object, err = progress.Next.On(object)
		}
		if err != nil {
			return Advice{}
		}
	}
	object, err := a.gate.Apply.Rehearser.AsStored(ctx, object)
	if err != nil {
		return Advice{}
	}
	if !a.gate.PassesAfter(ctx, object, a.threshold) {
		return Advice{WhyNot: reason.Reason{Code: reason.RevertIsNotEnough}}
	}
	if !a.writesOnlyNextValues(ctx, object) {
		return Advice{WhyNot: reason.Reason{Code: reason.WouldWriteOlder}}
	}
	return advice
}

// planExactly first has a choice name all that it patches, such as an addition that stands in the way, and nothing else.
func (a adviser) planExactly(ctx context.Context, choice *Choice) Plan {
	planner := a.planner
	planner.Choice = Choice{Only: choice.Only, Now: choice.Now, IsNeverSaved: true, clearsWay: true}
	plan := planner.forStep(ctx, a.step)
	choice.Only = nil
	for _, field := range plan.Fields {
		if field.Action != Leave {
			path, _, _ := strings.Cut(freetext.TopOf(a.step.GroupKind).PathBelow(field.at), freetext.WithheldItem)
			choice.Only = append(choice.Only, path)
		}
	}
	slices.Sort(choice.Only)
	if choice.Only = slices.Compact(choice.Only); len(choice.Only) == 0 || plan.isUnfinished(false) {
		return plan
	}
	planner.Choice = Choice{Only: choice.Only, Now: choice.Now, IsNeverSaved: true}
	return planner.forStep(ctx, a.step)
}

// writesOnlyNextValues is false for a revert that writes a value of the last manifest which the gate has not shown.
func (a adviser) writesOnlyNextValues(ctx context.Context, reverted *unstructured.Unstructured) bool {
	applied := a.gate.Apply
	run, err := applied.Rehearser.Rehearse(ctx, reverted, applied.Forced())
	if err != nil || run.Object == nil {
		return false
	}
	written := shape.Paths(applied.Rehearser.Changes(applied.Live, reverted))
	return !slices.ContainsFunc(run.Changes, func(change shape.Change) bool {
		return !change.Reordered && ownership.Overlaps(written, change.At)
	})
}

// obstacle says why a plan does not do what was asked.
func (p *Plan) obstacle() reason.Reason {
	if len(p.LossesWhy) > 0 {
		return p.LossesWhy[0]
	}
	for _, field := range p.Fields {
		if field.isAskedFor && field.Action == Leave && field.Why.Code != reason.NeedsNoPatch {
			return field.Why
		}
	}
	return p.Fault
}
