package preview

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/pager"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// maxNamed is how many fields and objects a finding about a CRD names.
const maxNamed = 10

// checkStoredFields finds a CRD whose next schema drops a field that stored objects have, in any namespace.
func (r *judgedRun) checkStoredFields(ctx context.Context, step *judgedStep) Findings {
	if step.GroupKind != apply.DefinitionKind || step.before == nil || step.after == nil {
		return nil
	}
	narrowing := apply.NarrowingOf(step.before, step.after)
	if narrowing == nil {
		return nil
	}
	fields, objects := sets.New[string](), sets.New[string]()
	err := r.eachStored(ctx, narrowing, func(stored *unstructured.Unstructured) {
		if lost := sets.New(narrowing.Lost(stored)...).Delete(r.droppedOnPurpose(narrowing, stored)...); lost.Len() > 0 {
			fields.Insert(lost.UnsortedList()...)
			objects.Insert(cluster.KeyOf(stored).String())
		}
	})
	findings := unread("the objects of the kind "+narrowing.Kind+", whose schema loses a field", err)
	if objects.Len() == 0 {
		return findings
	}
	about := printable.FirstOf(sets.List(fields), maxNamed) + " in " + printable.FirstOf(sets.List(objects), maxNamed)
	return append(findings, found(Destroys, reason.Reason{Code: reason.LosesStoredFields, About: about})...)
}

func (r *judgedRun) eachStored(ctx context.Context, narrowing *apply.Narrowing, visit func(*unstructured.Unstructured)) error {
	objects := r.client.Objects.Resource(narrowing.Resource)
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return objects.List(ctx, options)
	})
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		visit(item.(*unstructured.Unstructured))
		return nil
	})
}

// droppedOnPurpose returns those of an object's fields that the run itself takes out of its manifest, or deletes with it.
func (r *judgedRun) droppedOnPurpose(narrowing *apply.Narrowing, stored *unstructured.Unstructured) []string {
	i := slices.IndexFunc(r.steps, func(step judgedStep) bool { return step.Key == cluster.KeyOf(stored) })
	if i < 0 {
		return nil
	}
	applied, isApply := r.steps[i].Action.(*owner.Apply)
	switch {
	case r.steps[i].judgement.Fate != "":
		return narrowing.Lost(stored)
	case isApply && applied.Previous != nil:
		return sets.New(narrowing.Lost(applied.Previous)...).Delete(narrowing.Lost(applied.Next)...).UnsortedList()
	case isApply && len(applied.Ownership.Unexpected) == 0: // What the owner alone holds is what it last sent.
		return sets.New(narrowing.Lost(stored)...).Delete(narrowing.Lost(applied.Next)...).UnsortedList()
	default:
		return nil
	}
}
