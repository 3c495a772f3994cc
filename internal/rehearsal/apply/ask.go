package apply

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/reason"
)

// ask sends the owner's own request, and puts the answer in the place of the copy's.
// It settles nothing for a user who may not send it, or if the object has changed since it was read.
func (r Rehearser) ask(ctx context.Context, rehearsal *Rehearsal, intent Intent) (isSettled bool, _ error) {
	request := *rehearsal.Request
	answer, err := r.Server.send(ctx, &request)
	var conflicts []Conflict
	if isOfConflicts(err) {
		conflicts, request.Forces = r.conflictsIn(err, intent), true
		answer, err = r.Server.send(ctx, &request)
	}
	isOutdated := apierrors.IsConflict(err) || (err == nil && answer.Stored.GetResourceVersion() != r.Live.GetResourceVersion())
	namesNoHolder := request.Forces != rehearsal.Request.Forces && len(conflicts) == 0
	switch {
	case IsUnvalidated(err):
		rehearsal.Unvalidated = err
		return false, nil
	case isOutdated, namesNoHolder:
		return false, nil
	case err == nil:
		rehearsal.Object = answer.Stored
		rehearsal.warnings = answer.Warnings
	case len(conflicts) > 0:
		rehearsal.Object = cmp.Or(rehearsal.Object, r.Live)
	}
	rehearsal.Conflicts, rehearsal.Refusal = conflicts, nil
	return true, r.takeRefusal(ctx, rehearsal, intent, err)
}

// conflictsIn finds the holders of the fields that an answer names.
func (r Rehearser) conflictsIn(answer error, intent Intent) (conflicts []Conflict) {
	ledger, err := ownership.LedgerOf(r.Live)
	if err != nil {
		return nil
	}
	named, own := sets.New(RefusedFields(answer)...), ledger.Find(intent.OwnEntry(r.Live.GetAPIVersion()))
	for _, entry := range ledger.Entries {
		entry.Fields.Iterate(func(path fieldpath.Path) {
			if entry != own && named.Has(path.String()) {
				conflicts = append(conflicts, Conflict{Entry: entry.ManagedFieldsEntry, At: path.Copy()})
			}
		})
	}
	return conflicts
}

// validate sends the copy's result, for defaults, mutating webhooks and validation.
func (r Rehearser) validate(ctx context.Context, rehearsal *Rehearsal, intent Intent) error {
	result := rehearsal.Object
	if r.kind.GroupKind() == (schema.GroupKind{Kind: "Service"}) {
		result = WithoutStandIn(result, r.Live, intent.Next)
	}
	patch := replacing(r.Live, result)
	if r.Server.Earlier.Definition != nil && intent.Next != nil {
		return r.takeRefusal(ctx, rehearsal, intent, r.Server.tryRedefined(ctx, intent, rehearsal.Object, ownPatch(patch)))
	}
	stored, err := r.Server.Patch(ctx, patch)
	if err == nil {
		stored.SetManagedFields(rehearsal.Object.GetManagedFields())
		rehearsal.Object = stored
	}
	return r.takeRefusal(ctx, rehearsal, intent, err)
}

// AsStored returns a changed copy of the live object with the API server's defaults, and with the holders that it has.
func (r Rehearser) AsStored(ctx context.Context, changed *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	stored, err := r.Server.Patch(ctx, replacing(r.Live, changed))
	if err == nil {
		stored.SetManagedFields(changed.GetManagedFields())
	}
	return stored, err
}

// WithoutStandIn takes out the address that a dry run has made up for a Service. The API server refuses it in a write.
// It is real if one of the sources has an address. A source may be nil.
func WithoutStandIn(service *unstructured.Unstructured, sources ...*unstructured.Unstructured) *unstructured.Unstructured {
	hasAddress := func(object *unstructured.Unstructured) bool {
		return object != nil && Typed[corev1.Service](object).Spec.ClusterIP != ""
	}
	if slices.ContainsFunc(sources, hasAddress) {
		return service
	}
	service = service.DeepCopy()
	unstructured.RemoveNestedField(service.Object, "spec", "clusterIP")
	unstructured.RemoveNestedField(service.Object, "spec", "clusterIPs")
	return service
}

// takeRefusal notes the answer to a dry run. It returns an error if that leaves the outcome unknown.
func (r Rehearser) takeRefusal(ctx context.Context, rehearsal *Rehearsal, intent Intent, answer error) error {
	switch {
	case answer == nil:
	case IsUnvalidated(answer):
		rehearsal.Unvalidated = answer
	case !IsRefusal(answer):
		return FailureOf(answer, r.Live, intent.Next, intent.Last)
	case !intent.IsUsersOwn && isByAdmission(answer) && r.refusesAnyWrite(ctx):
		return reason.Reason{Code: reason.RefusesAnyWrite, Message: Explain(answer, r.Live, intent.Next, intent.Last)}
	default:
		rehearsal.Refusal = answer
	}
	return nil
}

func (r Rehearser) refusesAnyWrite(ctx context.Context) bool {
	_, err := r.Server.Patch(ctx, shape.Patch{})
	return err != nil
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
