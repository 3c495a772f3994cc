package apply

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Rehearser rehearses the applies of one object.
type Rehearser struct {
	*Kind
	Live   *unstructured.Unstructured
	Server Server
	// Resource is the plural of the kind.
	Resource string
	// HasStatus is true if status writes go to a subresource, and so leave the object's generation alone.
	HasStatus bool
}

// Rehearsal is an apply, tried.
type Rehearsal struct {
	Outcome
	// Local is Object as the method made it on the copy. It is nil if only the API server could tell.
	Local *unstructured.Unstructured
	// Unvalidated says why the API server has not seen the result. It is nil if it has, or if there was nothing to ask.
	Unvalidated error
	// Changes lead from the start to Object. Where the apply fails, they are what it set out to do.
	Changes []shape.Change

	warnings []string
}

// Rehearse starts from Live itself, or from a patched copy of it. An error means that the outcome cannot be told.
func (r Rehearser) Rehearse(ctx context.Context, start *unstructured.Unstructured, intent Intent) (*Rehearsal, error) {
	isAsStored := start == r.Live
	if definition := r.Server.Earlier.Definition; definition != nil {
		start, _ = definition.pruned(start)
		isAsStored = false
	}
	outcome, err := r.CarryOut(start, intent)
	if intent.TriesFirst && outcome.EditsEntries {
		plain := intent
		plain.Absorbs = nil
		if first, err := r.Rehearse(ctx, start, plain); err != nil || first.Fails() {
			return first, err
		}
	}
	rehearsal := &Rehearsal{Outcome: outcome, Local: outcome.Object}
	isUneventful := err == nil && !outcome.Fails() && len(r.Changes(r.Live, outcome.Object)) == 0
	isSent := outcome.Request != nil || outcome.EditsEntries
	needsServer := !isUneventful || (isSent && r.isWorthAsking(intent))
	if needsServer && isAsStored && outcome.Request != nil {
		if isSettled, failure := r.ask(ctx, rehearsal, intent); isSettled {
			needsServer, err = false, failure
		}
	}
	hasResult := err == nil && rehearsal.Object != nil
	if needsServer && hasResult && rehearsal.Unvalidated == nil {
		err = r.validate(ctx, rehearsal, intent)
	}
	if err != nil || rehearsal.Object == nil {
		return rehearsal, err
	}
	if definition := r.Server.Earlier.Definition; definition != nil {
		rehearsal.Object, _ = definition.pruned(rehearsal.Object)
	}
	rehearsal.Changes = r.Changes(start, rehearsal.Object)
	if rehearsal.Unvalidated != nil || rehearsal.Refusal != nil {
		rehearsal.Changes = slices.DeleteFunc(rehearsal.Changes, func(change shape.Change) bool { return r.mayBeDefault(change, intent) })
	}
	return rehearsal, nil
}

// isWorthAsking is for an apply that changes nothing on the copy. Only the API server can convert an entry of another version.
func (r Rehearser) isWorthAsking(intent Intent) bool {
	isOfOtherVersion := func(entry metav1.ManagedFieldsEntry) bool { return entry.APIVersion != r.Live.GetAPIVersion() }
	return intent.IsGate || (intent.Method.IsServerSide() && slices.ContainsFunc(r.Live.GetManagedFields(), isOfOtherVersion))
}

// mayBeDefault picks the changes that only the lack of a dry run may account for.
func (r Rehearser) mayBeDefault(change shape.Change, intent Intent) bool {
	losesField := len(change.After) == 0 && change.Before[0].Parent.IsStruct() && isOutsideMetadata(change)
	return change.MayBeDefaults() || (intent.Method == policies.Replace && losesField && !r.isHeldByOthers(change, intent))
}

func (r Rehearser) isHeldByOthers(change shape.Change, intent Intent) bool {
	ledger, err := ownership.LedgerOf(r.Live)
	isOthers := func(entry *ownership.LedgerEntry) bool { return entry.Manager != intent.Manager }
	return err == nil && slices.ContainsFunc(ledger.Holders(change.At), isOthers)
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
		return nil, misfit(start)
	}
	return ownership.LedgerOf(updated.(*unstructured.Unstructured))
}

// RestartsPods reports whether changes reach the pod template of a workload that then rolls its pods.
func RestartsPods(object *unstructured.Unstructured, changes []shape.Change) bool {
	strategy, _, _ := unstructured.NestedString(object.Object, "spec", "updateStrategy", "type")
	if isPaused, _, _ := unstructured.NestedBool(object.Object, "spec", "paused"); isPaused || strategy == "OnDelete" {
		return false
	}
	kind := ownership.GroupKind(object.GetAPIVersion(), object.GetKind())
	return slices.ContainsFunc(changes, func(change shape.Change) bool {
		return kinds.InPodTemplate(kind, ownership.PathOf(change.At).String()+".")
	})
}
