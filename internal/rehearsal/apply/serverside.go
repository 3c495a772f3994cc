package apply

import (
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/policies"
)

// serverSide runs the API server's own field manager.
func (k *Kind) serverSide(live *unstructured.Unstructured, intent Intent) (Outcome, error) {
	ledger, err := k.ledgerAtApply(live)
	if err != nil {
		return Outcome{}, err
	}
	own := intent.OwnEntry(live.GetAPIVersion())
	isAbsorbed := func(entry *ownership.LedgerEntry) bool {
		return intent.Absorbs != nil && entry != ledger.Find(own) && intent.Absorbs(entry)
	}
	if slices.ContainsFunc(ledger.Entries, isAbsorbed) {
		outcome, err := k.applyOver(ledger.Merged(own, intent.Absorbs), live, intent)
		outcome.EditsEntries = true
		return outcome, err
	}
	outcome, err := k.applyOver(ledger, live, intent)
	outcome.Request = intent.applying()
	return outcome, err
}

// ledgerAtApply gives all fields of an object without managedFields to one entry, as the API server does before it applies.
func (k *Kind) ledgerAtApply(live *unstructured.Unstructured) (*ownership.Ledger, error) {
	if len(live.GetManagedFields()) > 0 {
		return ownership.LedgerOf(live)
	}
	empty, _ := oneVersion{}.New(k.kind) // It cannot fail.
	tracked, err := k.fields.Update(empty, live.DeepCopy(), ownership.BeforeFirstApply)
	if err != nil {
		return nil, misfit(live)
	}
	return ownership.LedgerOf(tracked.(*unstructured.Unstructured))
}

// misfit stands in for the field manager's error, which may quote a value.
func misfit(object *unstructured.Unstructured) error {
	return fmt.Errorf("the %s does not fit the schema that the cluster publishes", object.GetKind())
}

func (k *Kind) applyOver(ledger *ownership.Ledger, live *unstructured.Unstructured, intent Intent) (Outcome, error) {
	start, own := live.DeepCopy(), intent.OwnEntry(live.GetAPIVersion())
	start.SetManagedFields(ledger.ManagedFields())
	isForced := intent.Method == policies.ServerSideForced
	applied, err := k.fields.Apply(start.DeepCopy(), intent.Next.DeepCopy(), intent.Manager, isForced)
	hasConflicts := apierrors.IsConflict(err)
	if hasConflicts {
		applied, err = k.fields.Apply(start, intent.Next.DeepCopy(), intent.Manager, true)
	}
	if err != nil {
		return k.blame(live, err)
	}
	outcome := Outcome{Object: applied.(*unstructured.Unstructured)}
	if err := k.checkVersions(live, outcome.Object, ledger); err != nil {
		return Outcome{}, err
	}
	if hasConflicts {
		outcome.Conflicts, err = k.conflicts(ledger, own, outcome.Object)
	}
	return outcome, err
}

// blame tells a manifest that the API server would refuse from an object that its published schema does not fit.
func (k *Kind) blame(live *unstructured.Unstructured, err error) (Outcome, error) {
	if _, liveErr := k.fields.Update(live.DeepCopy(), live.DeepCopy(), "probe"); liveErr != nil {
		return Outcome{}, misfit(live)
	}
	return Outcome{Refusal: err}, nil
}

// conflicts are the holds that force takes away from fields that are still there.
func (k *Kind) conflicts(
	before *ownership.Ledger,
	own metav1.ManagedFieldsEntry,
	forced *unstructured.Unstructured,
) (conflicts []Conflict, err error) {
	after, err := ownership.LedgerOf(forced)
	if err != nil {
		return nil, err
	}
	content := k.withNullsHeld().Open(forced.Object)
	owners := before.Find(own)
	for _, entry := range before.Entries {
		if entry == owners {
			continue
		}
		entry.Lost(after.Find(entry.ManagedFieldsEntry), content.Has, func(path fieldpath.Path) {
			conflicts = append(conflicts, Conflict{Entry: entry.ManagedFieldsEntry, At: path})
		})
	}
	if len(conflicts) == 0 {
		return nil, fmt.Errorf("the apply meets a conflict on a field of the %s that cannot be named", forced.GetKind())
	}
	return conflicts, nil
}

// checkVersions gives up on an apply that changes an object in which an entry of another API version has paths of its own.
func (k *Kind) checkVersions(live, applied *unstructured.Unstructured, ledger *ownership.Ledger) error {
	content := k.Open(live.Object)
	for _, entry := range ledger.Entries {
		if entry.APIVersion == live.GetAPIVersion() || entry.Subresource == "status" {
			continue
		}
		fits := true
		entry.Fields.Iterate(func(path fieldpath.Path) { fits = fits && content.Has(path) })
		if !fits && slices.ContainsFunc(k.Changes(live, applied), isOutsideMetadata) {
			return fmt.Errorf("%s holds fields in %s, whose paths differ from those of %s",
				entry.Manager, entry.APIVersion, live.GetAPIVersion())
		}
	}
	return nil
}

func isOutsideMetadata(change shape.Change) bool {
	return *change.At[0].FieldName != "metadata"
}
