package preview

import (
	"context"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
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

// stepCheck finds out about one step, by its index, in the light of the others. Several run at once.
type stepCheck func(ctx context.Context, step int) Findings

func judgeRun(ctx context.Context, client *cluster.Client, run *owner.Run, options Options) RunVerdict {
	r := &judgedRun{Run: run, client: client}
	r.steps = cluster.Concurrently(run.Steps, func(step owner.Step) judgedStep { return newJudgedStep(step, JudgeStep(ctx, step)) })
	checks := []stepCheck{r.budgetCheck(ctx), r.mountCheck(), r.needCheck(), r.checkStoredFields}
	if run.IsGate {
		checks = append(checks, r.checkDelivery)
	}
	if run.IsGate && !options.AllowsUnvalidated {
		checks = append(checks, r.checkValidation)
	}
	indexes := make([]int, len(r.steps))
	for i := range indexes {
		indexes[i] = i
	}
	objects := cluster.Concurrently(indexes, func(i int) ObjectVerdict {
		object := r.steps[i].judgement.ObjectVerdict
		for _, check := range checks {
			object.add(check(ctx, i))
		}
		if !options.ShowsValues {
			object.withhold(r.steps[i].Step)
		}
		return object
	})
	of := ComponentName{Policy: run.Policy, Component: run.Component.Name, Namespace: run.Component.Namespace}
	return RunVerdict{Of: of, Name: run.Name, Findings: checkOverall(run.Overall), Objects: objects}
}

// newJudgedStep takes a step that fails, or that cannot be told, to leave its object as it is.
func newJudgedStep(step owner.Step, judgement Judgement) judgedStep {
	s := judgedStep{Step: step, judgement: judgement, before: step.Live(), after: step.Live()}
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

// checkValidation finds a write that the API server has not seen, because the user may not send it.
func (r *judgedRun) checkValidation(_ context.Context, step int) Findings {
	object := &r.steps[step].judgement
	isWritten := object.Fate != "" || slices.ContainsFunc(object.Fields, func(field FieldEffect) bool { return field.Effect != LeavesField })
	if !object.isNotPermitted || !isWritten || object.Verdict == Fails {
		return nil
	}
	return found(Unknown, reason.Reason{Code: reason.NotValidated})
}

// checkDelivery finds what a manifest has, and the stored object will not.
func (r *judgedRun) checkDelivery(_ context.Context, step int) (findings Findings) {
	judgement := &r.steps[step].judgement
	undelivered := judgement.undelivered
	if applied, isApply := r.steps[step].Action.(*owner.Apply); isApply && judgement.Rehearsal != nil {
		undelivered = applied.Rehearser.Undelivered(judgement.Rehearsal, applied.Intent)
	}
	for _, field := range undelivered {
		why := reason.Reason{Code: reason.DoesNotArrive, About: field.Path, Message: field.Warning}
		findings = append(findings, foundAt(ownership.Path(pathSteps.FindAllString(field.Path, -1)), Leaves, why))
	}
	return findings
}

var pathSteps = regexp.MustCompile(`[.[][^.[]*`)
