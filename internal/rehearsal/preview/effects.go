package preview

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// Effects tells the changes that the new manifest accounts for from those that undo something.
func Effects(ctx context.Context, applied *owner.Apply, start *unstructured.Unstructured, changes []shape.Change) ([]FieldEffect, error) {
	j := judge{applied}
	changes = j.withoutBookkeeping(changes)
	if len(changes) == 0 {
		return nil, nil
	}
	effectOf := j.effectByHolders
	if j.Previous != nil {
		var drifts []*fieldpath.Set
		for _, sent := range append([]*unstructured.Unstructured{j.Previous}, j.Attempted...) {
			drift, err := j.driftFrom(ctx, start, sent, changes)
			if err != nil {
				return nil, err
			}
			drifts = append(drifts, drift)
		}
		effectOf = j.effectByDrift(drifts[0], drifts[1:])
	}
	var fields []FieldEffect
	for _, change := range changes {
		effect := effectOf(change)
		switch {
		case j.Guessed.Has(change.At):
			effect = UnknownEffect
		case j.isInjectedCA(j.holderOf(change), change.At):
			effect = UpdatesField
		}
		fields = append(fields, j.fieldOf(change, effect))
	}
	j.excuseRestartMark(fields)
	return fields, nil
}

// excuseRestartMark makes an update of the loss of what `kubectl rollout restart` wrote, if the pods are replaced anyway.
func (j judge) excuseRestartMark(fields []FieldEffect) {
	isMark := func(field FieldEffect) bool { return habits.Hold{At: field.At}.IsRestart() }
	restartsPods := func(field FieldEffect) bool {
		return field.Effect == UpdatesField && !isMark(field) && kinds.InPodTemplate(j.GroupKind.String(), field.Path+".")
	}
	if i := slices.IndexFunc(fields, isMark); i >= 0 && slices.ContainsFunc(fields, restartsPods) {
		fields[i].Effect = UpdatesField
	}
}

// withoutBookkeeping leaves out the transient fields, what Kubernetes puts back by itself, and the owner's own update
// of the annotation that has its last manifest.
func (j judge) withoutBookkeeping(changes []shape.Change) []shape.Change {
	lastManifest := fieldpath.MakePathOrDie("metadata", "annotations", j.LastManifestKey)
	return slices.DeleteFunc(slices.Clone(changes), func(change shape.Change) bool {
		isOwnRecord := change.At.Equals(lastManifest) && len(j.othersOn(change)) == 0
		path := ownership.PathOf(change.At)
		return isOwnRecord || j.Ownership.Spec.Owner.IsTransient(j.Ownership.Object, path) || j.isPutBack(path.String())
	})
}

// putBack are the fields that Kubernetes' controllers write again as soon as they are gone.
var putBack = []string{
	".metadata.annotations.deployment.kubernetes.io/revision",
	".metadata.labels." + corev1.LabelMetadataName,
	`.metadata.finalizers[="kubernetes.io/pvc-protection"]`,
	`.metadata.finalizers[="kubernetes.io/pv-protection"]`,
	`.metadata.finalizers[="service.kubernetes.io/load-balancer-cleanup"]`,
}

func (j judge) isPutBack(path string) bool {
	isAggregated := path == ".rules" && j.Next != nil && j.Next.Object["aggregationRule"] != nil
	return isAggregated || slices.Contains(putBack, path)
}

// driftFrom returns where an object differs from a manifest. ofNext are its differences from the next one.
func (j judge) driftFrom(ctx context.Context, start, manifest *unstructured.Unstructured, ofNext []shape.Change) (*fieldpath.Set, error) {
	changes := ofNext
	if !apply.SameManifest(manifest, j.Next) {
		unchanged := j.Forced()
		unchanged.Next = manifest
		rehearsal, err := j.Rehearser.Rehearse(ctx, start, unchanged)
		if err != nil {
			return nil, err
		}
		changes = rehearsal.Changes
	}
	drift := fieldpath.NewSet()
	for _, change := range changes {
		drift.Insert(orderOf(change))
	}
	return drift, nil
}

// orderOf gives the order of a list a path that no item has.
func orderOf(change shape.Change) fieldpath.Path {
	if !change.Reordered {
		return change.At
	}
	return slices.Concat(change.At, fieldpath.MakePathOrDie("(order)"))
}

func undoing(change shape.Change) Effect {
	return EffectBetween(change.Before, change.After)
}

// effectByDrift takes the drift from the last manifest, and from each that the owner has attempted since.
func (j judge) effectByDrift(drift *fieldpath.Set, fromAttempts []*fieldpath.Set) func(shape.Change) Effect {
	previous := j.Rehearser.Sent(j.Previous)
	removesStoredNull := j.Rehearser.RemovesStoredNull(j.Previous)
	restoresOwnLoss := j.restoresOwnLoss()
	isAddition := func(leaf fieldpath.Path) bool { return !previous.Has(leaf) }
	return func(change shape.Change) Effect {
		others := j.othersOn(change)
		isAsAttempted := slices.ContainsFunc(fromAttempts, func(drift *fieldpath.Set) bool { return !ownership.Overlaps(drift, orderOf(change)) })
		isDrift := ownership.Overlaps(drift, orderOf(change))
		isOwnersDoing := isDrift && len(others) == 0 && (isAsAttempted || removesStoredNull(change) || restoresOwnLoss(change))
		if slices.ContainsFunc(others, isAddition) || (isDrift && !isOwnersDoing) {
			return undoing(change)
		}
		return UpdatesField
	}
}

// restoresOwnLoss returns a test of whether a change puts back what the owner's own last patch has lost.
func (j judge) restoresOwnLoss() func(shape.Change) bool {
	asPatched := sync.OnceValue(func() *shape.Node {
		if object := j.AsLastPatched(); object != nil {
			return j.Rehearser.Sent(object)
		}
		return nil
	})
	previous := j.Rehearser.Sent(j.Previous)
	return func(change shape.Change) bool {
		return len(change.Before) == 0 && previous.Has(change.At) && asPatched() != nil && !asPatched().Has(change.At)
	}
}

// effectByHolders does without the last manifest. Any edit takes a field from the owner, so what it holds is as it last sent it.
func (j judge) effectByHolders(change shape.Change) Effect {
	holders := j.Ownership.Ledger.Holders(change.At)
	isViaStringData := slices.ContainsFunc(holders, func(entry *ownership.LedgerEntry) bool { return entry.HoldsAsStringData(change.At) })
	if isViaStringData && len(change.Before) > 0 && slices.ContainsFunc(holders, j.IsOwnersOwn) {
		return j.effectViaStringData(change, holders)
	}
	isHeld, isReplaced := len(holders) > 0, len(change.Before) > 0 && !change.Reordered
	isNeverEdited := j.Live.GetGeneration() == 1 && !isInMetadata(change.At)
	// Whoever adds a duplicate shares the item's key with the owner.
	losesDuplicate := isReplaced && len(change.Before) > max(len(change.After), 1)
	switch {
	case len(j.othersOn(change)) > 0, !isHeld && isScaleFromZero(change):
		return undoing(change)
	case isHeld && losesDuplicate && !j.IsOwnersOwn(j.holderOf(change)):
		return undoing(change)
	case len(change.After) == 0, isNeverEdited, j.Listing == owner.NotListed, isHeld && isReplaced:
		return UpdatesField
	default:
		return Sets
	}
}

// isScaleFromZero finds the one edit after which a field has a value and no holder.
func isScaleFromZero(change shape.Change) bool {
	return ownership.PathOf(change.At).String() == ".spec.replicas" && len(change.Before) == 1 && change.Before[0].Value == int64(0)
}

// effectViaStringData is for a Secret's key that the owner holds. With stringData, a write takes the key from nobody,
// so only the entries' times and operations show whose value it has.
// An edit that the owner reset within the same second still looks live.
func (j judge) effectViaStringData(change shape.Change, holders []*ownership.LedgerEntry) Effect {
	effect := UpdatesField
	for _, holder := range holders {
		switch {
		case j.IsOwnersOwn(holder) || j.hasOwnerAppliedSince(holder, holders):
		case holder.IsApply():
			effect = Sets // An applier holds the key even if it sent the owner's own value.
		default:
			return undoing(change)
		}
	}
	return effect
}

func (j judge) hasOwnerAppliedSince(holder *ownership.LedgerEntry, holders []*ownership.LedgerEntry) bool {
	return slices.ContainsFunc(holders, func(entry *ownership.LedgerEntry) bool {
		return j.IsOwnersOwn(entry) && entry.IsApply() && holder.Time.Before(entry.Time)
	})
}

func isInMetadata(path fieldpath.Path) bool {
	return *path[0].FieldName == "metadata"
}

// othersOn returns what entries other than the owner's own hold of a change, and the owner does not.
func (j judge) othersOn(change shape.Change) (leaves []fieldpath.Path) {
	if change.Reordered {
		return nil
	}
	for _, entry := range j.Ownership.Ledger.Holders(change.At) {
		if j.IsOwnersOwn(entry) {
			continue
		}
		for _, leaf := range ownership.LeavesAt(entry.Fields, change.At) {
			if !j.Ownership.SharedWithOwner(habits.Hold{Entry: entry, At: leaf}) {
				leaves = append(leaves, leaf)
			}
		}
	}
	return leaves
}

// holderOf prefers a holder other than the owner.
func (j judge) holderOf(change shape.Change) *ownership.LedgerEntry {
	holders := j.Ownership.Ledger.Holders(change.At)
	if len(holders) == 0 || len(change.Before) == 0 || change.Reordered {
		return nil
	}
	other := slices.IndexFunc(holders, func(entry *ownership.LedgerEntry) bool { return !j.IsOwnersOwn(entry) })
	return holders[max(other, 0)]
}
