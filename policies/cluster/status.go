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
	write := func(resource schema.GroupVersionResource, object *metav1.ObjectMeta, status policies.Status, ready metav1.Condition) {
		// Ready must not come before the change has taken effect.
		if (*inForce)[object.UID] != object.Generation {
			return
		}
		// After a conflict or a deletion, the watch brings the newer state.
		if err := w.writeStatus(ctx, resource, object, status, ready); err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			last = err
		}
	}
	valid := map[string]bool{}
	for _, policy := range file.Policies {
		faults := policy.Validate()
		if _, applied := (*inForce)[policy.UID]; applied {
			valid[policy.Name] = len(faults) == 0
		}
		write(policyResource, &policy.ObjectMeta, policy.Status, policyCondition(faults))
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
	return metav1.Condition{Status: metav1.ConditionTrue, Reason: "Valid", Message: "The policy is valid."}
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
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: "Bound", Message: "The binding is in force."}
	}
}

func invalid(faults field.ErrorList) metav1.Condition {
	return notReady("Invalid", fmt.Sprintf("%.4000s", faults[:min(len(faults), maxListedFaults)].ToAggregate()))
}

func notReady(reason, message string) metav1.Condition {
	return metav1.Condition{Status: metav1.ConditionFalse, Reason: reason, Message: message}
}

// statusPatch fails with a conflict unless the object is still at this version.
type statusPatch struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Status policies.Status `json:"status"`
}

func (w *Watcher) writeStatus(ctx context.Context, resource schema.GroupVersionResource, object *metav1.ObjectMeta, status policies.Status, ready metav1.Condition) error {
	ready.Type, ready.ObservedGeneration = "Ready", object.Generation
	// The library words some faults in random order, so the message alone is no reason to write.
	if current := meta.FindStatusCondition(status.Conditions, ready.Type); current != nil &&
		current.Status == ready.Status && current.Reason == ready.Reason && current.ObservedGeneration == ready.ObservedGeneration {
		return nil
	}
	patch := statusPatch{Status: policies.Status{Conditions: slices.Clone(status.Conditions)}}
	patch.Metadata.ResourceVersion = object.ResourceVersion
	meta.SetStatusCondition(&patch.Status.Conditions, ready)
	encoded, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, err = w.client.Resource(resource).Patch(ctx, object.Name, types.MergePatchType, encoded, metav1.PatchOptions{FieldManager: "fieldwatch"}, "status")
	return err
}
