package revert

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/edit"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
)

// editOf tries the patch of a plan that has nothing else, which then must fit the object as it is.
func (w Writer) editOf(ctx context.Context, p *plan.Plan, kind *apply.Kind, live *unstructured.Unstructured) (*edit.Edit, error) {
	if p.Edit != nil {
		return p.Edit, nil
	}
	patched, err := p.Patch.On(live)
	if err != nil {
		return nil, reason.Reason{Code: reason.PatchUnfit}
	}
	stored, err := apply.NewServer(w.Cluster, p.Key(), p.APIVersion).Patch(ctx, p.Patch)
	if err != nil {
		return nil, reason.Reason{Code: reason.PatchFailed, Message: scrubbed(apply.Explain(err, live), live, p.Patch)}
	}
	if stored, err = followUp(stored, p.FollowUp); err != nil {
		return nil, err
	}
	return edit.New(kind, edit.Versions{Live: live, Patched: patched, Stored: stored})
}

// followUp applies a plan's second patch, which addresses entries by their index. The API server sorts entries by time and
// then by name, so the first patch's own entry may have stood elsewhere in the second in which the plan was made.
func followUp(stored *unstructured.Unstructured, patch shape.Patch) (*unstructured.Unstructured, error) {
	var own, others []metav1.ManagedFieldsEntry
	for _, entry := range stored.GetManagedFields() {
		if entry.Manager == ownership.PlanManager {
			own = append(own, entry)
		} else {
			others = append(others, entry)
		}
	}
	reordered := stored.DeepCopy()
	for place := len(others); place >= 0; place-- {
		reordered.SetManagedFields(slices.Concat(others[:place], own, others[place:]))
		if followed, err := patch.On(reordered); err == nil {
			return followed, nil
		}
	}
	return nil, reason.Reason{Code: reason.PatchUnfit}
}
