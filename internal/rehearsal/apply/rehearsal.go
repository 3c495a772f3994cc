package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Rehearser rehearses the applies of one object.
type Rehearser struct {
	*Kind
	Live   *unstructured.Unstructured
	Server DryRunner
	// UnservedVersion is that of an entry of managedFields, if the cluster does not serve it.
	UnservedVersion string
	// Resource is the plural of the kind.
	Resource string
	// HasStatus is true if status writes go to a subresource, and so leave the object's generation alone.
	HasStatus bool
}

// Rehearsal is an apply, carried out on a copy.
type Rehearsal struct {
	Outcome
	// Local is Object as the method made it, before the dry run.
	Local *unstructured.Unstructured
	// Unvalidated says why the API server has not seen the result. It is nil if it has, or if the result is the live object.
	Unvalidated error
	// Changes lead from the copy to Object. Where the apply fails, they are what it set out to do.
	Changes []shape.Change
}

// Rehearse starts from the live object or from a patched copy of it. An error means that the outcome cannot be told.
func (r Rehearser) Rehearse(ctx context.Context, start *unstructured.Unstructured, intent Intent) (*Rehearsal, error) {
	outcome, err := r.CarryOut(start, intent)
	if err != nil || outcome.Object == nil {
		return &Rehearsal{Outcome: outcome}, err
	}
	rehearsal := &Rehearsal{Outcome: outcome, Local: outcome.Object}
	if len(r.Changes(r.Live, outcome.Object)) > 0 {
		if err := r.validate(ctx, rehearsal, intent); err != nil {
			return nil, err
		}
	}
	rehearsal.Changes = r.Changes(start, rehearsal.Object)
	if rehearsal.Unvalidated != nil || rehearsal.Refusal != nil {
		rehearsal.Changes = slices.DeleteFunc(rehearsal.Changes, func(change shape.Change) bool { return mayBeDefault(change, intent) })
	}
	return rehearsal, nil
}

// HasLostVersion reports whether every server-side apply fails, because a CRD no longer lists the version of an entry.
// Neither a copy nor discovery shows that, so it sends the owner's own request.
func (r Rehearser) HasLostVersion(ctx context.Context, intent Intent) (bool, error) {
	if r.UnservedVersion == "" || !intent.Method.IsServerSide() || kinds.IsBuiltIn(r.kind.GroupKind()) {
		return false, nil
	}
	switch err := r.Server.Apply(ctx, intent.Next, intent.Manager); {
	case err == nil, IsRefusal(err):
		return false, nil
	case strings.Contains(err.Error(), "invalid group/version"):
		return true, nil
	default:
		return false, reason.Reason{Code: reason.DryRunFailed, Message: Explain(err, r.Live, intent.Next)}
	}
}

// validate puts what the API server would store in the place of the method's own result.
func (r Rehearser) validate(ctx context.Context, rehearsal *Rehearsal, intent Intent) error {
	stored, err := r.Server.Patch(ctx, replacing(r.Live, rehearsal.Object))
	switch {
	case err == nil:
		stored.SetManagedFields(rehearsal.Object.GetManagedFields())
		rehearsal.Object = stored
	case errors.Is(err, ErrNotPermitted):
		rehearsal.Unvalidated = err
	case !IsRefusal(err):
		return reason.Reason{Code: reason.DryRunFailed, Message: Explain(err, r.Live, intent.Next, intent.Last)}
	case isByAdmission(err) && r.refusesAnyWrite(ctx):
		return reason.Reason{Code: reason.RefusesAnyWrite, Message: Explain(err, r.Live, intent.Next, intent.Last)}
	default:
		rehearsal.Refusal = err
	}
	return nil
}

func (r Rehearser) refusesAnyWrite(ctx context.Context) bool {
	_, err := r.Server.Patch(ctx, shape.Patch{})
	return err != nil
}

// mayBeDefault picks the changes that only the lack of a dry run may account for.
func mayBeDefault(change shape.Change, intent Intent) bool {
	losesField := len(change.After) == 0 && change.Before[0].Parent.IsStruct() && isOutsideMetadata(change)
	return change.MayBeDefaults() || intent.Method == policies.Replace && losesField
}

// replacing returns a patch that gives an object the content of another. It has no resourceVersion, so a status write cannot spoil it.
func replacing(live, result *unstructured.Unstructured) shape.Patch {
	patch := shape.Patch{shape.NewOperation("test", "/metadata/uid", live.GetUID())}
	replace := func(pointer string, from, to shape.Tree, keys func(string) bool) {
		for key, value := range to {
			if keys(key) {
				patch = append(patch, shape.NewOperation("add", shape.MemberPointer(pointer, key), value))
			}
		}
		for key := range from {
			if _, stays := to[key]; !stays && keys(key) {
				patch = append(patch, shape.NewOperation("add", shape.MemberPointer(pointer, key), nil))
			}
		}
	}
	replace("", live.Object, result.Object, func(key string) bool { return key != "status" && key != "metadata" })
	was, _ := live.Object["metadata"].(shape.Tree)
	is, _ := result.Object["metadata"].(shape.Tree)
	replace("/metadata", was, is, func(key string) bool { return slices.Contains(writableMetadata, key) })
	return patch
}

// LedgerAfter returns who holds what after an outcome that has an object.
func (k *Kind) LedgerAfter(start *unstructured.Unstructured, intent Intent, outcome Outcome) (*ownership.Ledger, error) {
	if intent.Method.IsServerSide() {
		return ownership.LedgerOf(outcome.Object)
	}
	// The API server respells and encodes the values before it compares them.
	before, after := bothAsStored(start.DeepCopy(), outcome.Object.DeepCopy())
	before.SetManagedFields(start.GetManagedFields())
	after.SetManagedFields(nil)
	updated, err := k.fields.Update(before, after, intent.Manager)
	if err != nil {
		return nil, fmt.Errorf("the %s does not fit the schema that the cluster publishes", start.GetKind())
	}
	return ownership.LedgerOf(updated.(*unstructured.Unstructured))
}

// RestartsPods reports whether changes reach the pod template of a workload that then rolls its pods.
func RestartsPods(object *unstructured.Unstructured, changes []shape.Change) bool {
	if strategy, _, _ := unstructured.NestedString(object.Object, "spec", "updateStrategy", "type"); strategy == "OnDelete" {
		return false
	}
	kind := ownership.GroupKind(object.GetAPIVersion(), object.GetKind())
	return slices.ContainsFunc(changes, func(change shape.Change) bool {
		return kinds.InPodTemplate(kind, ownership.PathOf(change.At).String()+".")
	})
}
