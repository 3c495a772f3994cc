package preview

import (
	"context"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// RunVerdict is what one run comes to.
type RunVerdict struct {
	Of   ComponentName
	Name string
	// Findings are about the run as a whole.
	Findings Findings
	Objects  []ObjectVerdict
}

// judgedStep is a step, with what a check of it alone has found.
type judgedStep struct {
	owner.Step
	// index is its place in the run.
	index     int
	judgement Judgement
	// before and after are the object on either side of the step. Each is nil if there is none.
	before, after *unstructured.Unstructured
}

// judgedRun is what the checks of a whole run look at.
type judgedRun struct {
	*owner.Run
	client *cluster.Client
	steps  []judgedStep
}

// stepCheck finds out about one step in the light of the others. Several run at once.
type stepCheck func(ctx context.Context, step *judgedStep) Findings

func judgeRun(ctx context.Context, client *cluster.Client, run *owner.Run, options Options) RunVerdict {
	r := newJudgedRun(client, run, cluster.Concurrently(run.Steps, func(step owner.Step) Judgement { return JudgeStep(ctx, step) }))
	losses := r.newLossCheck()
	checks := slices.Concat(losses.checks, []stepCheck{r.budgetCheck(ctx)})
	if run.IsGate {
		checks = append(checks, checkDelivery)
	}
	if run.IsGate && !options.AllowsUnvalidated {
		checks = append(checks, checkValidation)
	}
	objects := cluster.Concurrently(r.steps, func(step judgedStep) ObjectVerdict {
		object := step.judgement.ObjectVerdict
		for _, check := range checks {
			object.add(check(ctx, &step))
		}
		applied, _ := step.Action.(*owner.Apply)
		if object.Findings.Has(reason.Conflicts) {
			object.LossesIfForced = losses.Of(ctx, applied, step.judgement.Rehearsal.Object)
		}
		if options.KeepsApplies && object.Verdict.Compare(Leaves) <= 0 {
			object.Apply = applied
		}
		object.bind(&step, run.Basis)
		if options.Diffs && object.Verdict != Clean {
			object.Diff = step.diff(options.ShowsValues)
		}
		if !options.ShowsValues {
			object.withhold(step.Step)
		}
		return object
	})
	overall := append(checkOverall(run.Overall), r.checkSettings()...)
	for i, finding := range overall {
		overall[i].Binding = bindingOf(run.Component, finding.Code, finding.Why.About)
	}
	of := ComponentName{Policy: run.Policy, Component: run.Component.Name, Namespace: run.Component.Namespace}
	return RunVerdict{Of: of, Name: run.Name, Findings: overall, Objects: objects}
}

func newJudgedRun(client *cluster.Client, run *owner.Run, judgements []Judgement) *judgedRun {
	r := &judgedRun{Run: run, client: client}
	for i, step := range run.Steps {
		r.steps = append(r.steps, newJudgedStep(i, step, judgements[i]))
	}
	return r
}

// newJudgedStep takes a step that fails, or that cannot be told, to leave its object as it is.
func newJudgedStep(index int, step owner.Step, judgement Judgement) judgedStep {
	s := judgedStep{Step: step, index: index, judgement: judgement, before: step.Live(), after: step.Live()}
	switch rehearsal := judgement.Rehearsal; {
	case judgement.Fate == Deleted:
		s.after = nil
	case judgement.Fate != "":
		s.after, _ = step.Sent()
	case rehearsal != nil && !rehearsal.Fails():
		s.after = rehearsal.Object
	}
	return s
}

func checkOverall(overall owner.Overall) Findings {
	findings := slices.Concat(found(Fails, overall.Obstacle), found(Undoes, overall.Undoing))
	for _, doubt := range overall.Doubts {
		findings = append(findings, found(Unknown, doubt)...)
	}
	return findings
}

// checkSettings finds a setting of the owner's that may make the run do anything else. That matters only if the run does something.
func (r *judgedRun) checkSettings() Findings {
	isWritten := func(step judgedStep) bool { return step.Hook == "" && step.judgement.isWritten() }
	if len(r.UnknownSettings) == 0 || !slices.ContainsFunc(r.steps, isWritten) {
		return nil
	}
	keys := slices.Compact(slices.Sorted(slices.Values(r.UnknownSettings)))
	return found(Unknown, reason.Reason{Code: reason.UnknownSetting, About: printable.FirstOf(keys, maxNamed)})
}

func (o *ObjectVerdict) isWritten() bool {
	return o.Fate != "" || slices.ContainsFunc(o.Fields, func(field FieldEffect) bool { return field.Effect != LeavesField })
}

// checkValidation finds a write that the API server has not seen, because the user may not send it.
func checkValidation(_ context.Context, step *judgedStep) Findings {
	object := &step.judgement
	if !object.isNotPermitted || !object.isWritten() || object.Verdict == Fails {
		return nil
	}
	return found(Unknown, reason.Reason{Code: reason.NotValidated})
}

// checkDelivery finds what a manifest has, and the stored object will not.
func checkDelivery(_ context.Context, step *judgedStep) (findings Findings) {
	judgement := &step.judgement
	undelivered := judgement.creation.Undelivered
	if applied, isApply := step.Action.(*owner.Apply); isApply && judgement.Rehearsal != nil {
		undelivered = applied.Rehearser.Undelivered(judgement.Rehearsal, applied.Intent)
	}
	for _, field := range undelivered {
		why := reason.Reason{Code: reason.DoesNotArrive, About: field.Path, Message: field.Warning}
		findings = append(findings, foundAt(ownership.Path(pathSteps.FindAllString(field.Path, -1)), Leaves, why))
	}
	return findings
}

var pathSteps = regexp.MustCompile(`[.[][^.[]*`)
