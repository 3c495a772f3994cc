package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fieldwatch/fieldwatch/policies"
)

const (
	// statusPause keeps two releases that disagree, during an upgrade, from writing in a tight loop.
	statusPause = 250 * time.Millisecond
	statusRetry = 10 * time.Second
	// maxListedFaults keeps the message within a condition's limit.
	maxListedFaults = 20
)

// generations has the generation of each policy and binding.
type generations map[types.UID]int64

func generationsOf(file policies.File) *generations {
	result := generations{}
	for _, policy := range file.Policies {
		result[policy.UID] = policy.Generation
	}
	for _, binding := range file.Bindings {
		result[binding.UID] = binding.Generation
	}
	return &result
}

// keepStatus needs no leader. Every replica comes to the same condition,
// writes it only where it differs, and only onto the version that it judged.
func (w *Watcher) keepStatus(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.statusDue:
		}
		if err := w.writeStatuses(ctx, w.cached()); err != nil && ctx.Err() == nil {
			w.log.Error(err, "Could not write a Ready condition")
			time.AfterFunc(statusRetry, func() { signal(w.statusDue) })
		}
		time.Sleep(statusPause)
	}
}

// writeStatuses tries all objects, and returns the last error.
func (w *Watcher) writeStatuses(ctx context.Context, file policies.File) (last error) {
	inForce := w.inForce.Load()
	write := func(resource schema.GroupVersionResource, object *metav1.ObjectMeta, status policies.Status, conditions ...metav1.Condition) {
		// Ready must not come before the change has taken effect.
		if (*inForce)[object.UID] != object.Generation {
			return
		}
		err := w.writeStatus(ctx, resource, object, status, conditions)
		// After a conflict or a deletion, the watch brings the newer state.
		if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			last = err
		}
	}
	valid := map[string]bool{}
	for _, policy := range file.Policies {
		faults := policy.Validate()
		if _, applied := (*inForce)[policy.UID]; applied {
			valid[policy.Name] = len(faults) == 0
		}
		write(policyResource, &policy.ObjectMeta, policy.Status, policyCondition(faults), boundCondition(file.Binds(policy.Name)))
	}
	for _, binding := range file.Bindings {
		write(bindingResource, &binding.ObjectMeta, binding.Status, bindingCondition(binding, valid))
	}
	return last
}

func policyCondition(faults field.ErrorList) metav1.Condition {
	if len(faults) > 0 {
		return invalid(faults)
	}
	return ready("Valid", "The policy is valid. It has an effect only while it is bound.")
}

func boundCondition(isBound bool) metav1.Condition {
	if isBound {
		return metav1.Condition{
			Type:    "Bound",
			Status:  metav1.ConditionTrue,
			Reason:  "Bound",
			Message: "A FieldPolicyBinding names the policy.",
		}
	}
	return metav1.Condition{
		Type:    "Bound",
		Status:  metav1.ConditionFalse,
		Reason:  "NoBinding",
		Message: "The policy has no effect, because no FieldPolicyBinding names it.",
	}
}

func bindingCondition(binding *policies.FieldPolicyBinding, validPolicies map[string]bool) metav1.Condition {
	name := binding.Spec.PolicyName
	valid, exists := validPolicies[name]
	switch faults := binding.Validate(); {
	case len(faults) > 0:
		return invalid(faults)
	case !exists:
		return notReady("PolicyNotFound", fmt.Sprintf("There is no FieldPolicy %q.", name))
	case !valid:
		return notReady("PolicyInvalid", fmt.Sprintf("FieldPolicy %q is invalid; see its Ready condition.", name))
	default:
		return ready("Bound", "The binding is in force.")
	}
}

func invalid(faults field.ErrorList) metav1.Condition {
	return notReady("Invalid", fmt.Sprintf("%.4000s", faults[:min(len(faults), maxListedFaults)].ToAggregate()))
}

func ready(reason, message string) metav1.Condition {
	return metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: reason, Message: message}
}

func notReady(reason, message string) metav1.Condition {
	return metav1.Condition{Type: "Ready", Status: metav1.ConditionFalse, Reason: reason, Message: message}
}

// statusPatch fails with a conflict unless the object is still at this version.
type statusPatch struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Status policies.Status `json:"status"`
}

// isCurrent passes over the message, because the library words some faults in random order.
func isCurrent(status policies.Status, wanted metav1.Condition) bool {
	current := meta.FindStatusCondition(status.Conditions, wanted.Type)
	return current != nil &&
		current.Status == wanted.Status &&
		current.Reason == wanted.Reason &&
		current.ObservedGeneration == wanted.ObservedGeneration
}

func (w *Watcher) writeStatus(
	ctx context.Context, resource schema.GroupVersionResource, object *metav1.ObjectMeta,
	status policies.Status, conditions []metav1.Condition,
) error {
	patch := statusPatch{Status: policies.Status{Conditions: slices.Clone(status.Conditions)}}
	patch.Metadata.ResourceVersion = object.ResourceVersion
	hasNews := false
	for _, condition := range conditions {
		condition.ObservedGeneration = object.Generation
		hasNews = hasNews || !isCurrent(status, condition)
		meta.SetStatusCondition(&patch.Status.Conditions, condition)
	}
	if !hasNews {
		return nil
	}
	encoded, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, err = w.client.Resource(resource).Patch(ctx, object.Name, types.MergePatchType,
		encoded, metav1.PatchOptions{FieldManager: "fieldwatch"}, "status")
	return err
}
