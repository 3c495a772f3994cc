package preview

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/freetext"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/reason"
)

func (j judge) newField(at fieldpath.Path, holder *ownership.LedgerEntry, effect Effect) FieldEffect {
	field := FieldEffect{Path: ownership.PathOf(at).String(), At: at, Holder: holder, Effect: effect}
	if holder != nil {
		field.Manager, field.isForeign = holder.Manager, !j.IsOwnersOwn(holder)
		field.Rewritten = field.isForeign && (effect == Conflicts || effect == Resets) && j.isKeptUpBy(holder, at)
	}
	return field
}

// isKeptUpBy knows autoscalers, CA injectors and role aggregation. An allow rule for people, or for a single write, is no such sign.
func (j judge) isKeptUpBy(holder *ownership.LedgerEntry, at fieldpath.Path) bool {
	path := ownership.PathOf(at).String()
	isInjected := strings.HasSuffix(path, ".caBundle") || (path == ".rules" && j.Live.Object["aggregationRule"] != nil)
	isScaled := holder.Subresource == "scale" && j.Ownership.Allows(holder, at)
	return (isInjected || isScaled) && !strings.HasPrefix(holder.Manager, "kubectl")
}

// isInjectedCA is true of a CA that a program has filled in, where the owner's manifest leaves room for it.
func (j judge) isInjectedCA(holder *ownership.LedgerEntry, at fieldpath.Path) bool {
	isCA := len(at) > 0 && ptr.Deref(at[len(at)-1].FieldName, "") == "caBundle"
	if !isCA || holder == nil || j.IsOwnersOwn(holder) || strings.HasPrefix(holder.Manager, "kubectl") || j.Next == nil {
		return false
	}
	const emptyLine = "Cg==" // Kubebuilder's placeholder.
	sent := j.Rehearser.Sent(j.Next).At(at)
	return len(sent) == 0 || sent[0].Value == "" || sent[0].Value == emptyLine
}

// isHandedOver rests on the rule that any edit takes a field from the owner.
func (j judge) isHandedOver(change shape.Change) bool {
	holders := j.Ownership.Ledger.Holders(change.At)
	isOthers := func(entry *ownership.LedgerEntry) bool { return !j.IsOwnersOwn(entry) || entry.Subresource != "" }
	isOneValue, isOwnersAlone := len(change.Before) == 1 && !change.Reordered, len(holders) > 0 && !slices.ContainsFunc(holders, isOthers)
	return isOneValue && isOwnersAlone && j.HasListedOwner()
}

func (j judge) fieldOf(change shape.Change, effect Effect) FieldEffect {
	field := j.newField(change.At, j.holderOf(change), effect)
	field.Values = ValuesOf(change.Before, change.After)
	if effect == UpdatesField && j.isInjectedCA(field.Holder, change.At) {
		field.cause = reason.BlanksCABundle
	}
	field.IsHandedOver = effect.Verdict() == Undoes && j.isHandedOver(change)
	if change.Reordered && !field.Withheld {
		field.Reordered = true
		field.Live = itemNames(change.Before[0])
		field.Next = itemNames(change.After[0])
		field.IsFreeText = slices.ContainsFunc(change.Before[0].Children(), func(item *shape.Node) bool {
			return strings.Contains(freetext.Top(j.Live.Object).PathBelow(item.Path()), freetext.WithheldItem)
		})
	}
	return field
}

// unexpectedFields leaves out those to which the owner gives the same value, and what is part of an object's normal life.
func (j judge) unexpectedFields(holds []habits.Hold, effect Effect) []FieldEffect {
	fields, live := []FieldEffect{}, j.Rehearser.Open(j.Live.Object)
	for _, hold := range holds {
		isRoutine := hold.IsRestart() || j.isInjectedCA(hold.Entry, hold.At) || slices.Contains(putBack, ownership.PathOf(hold.At).String())
		if isRoutine || j.Ownership.SharedWithOwner(hold) {
			continue
		}
		field := j.newField(hold.At, hold.Entry, effect)
		if effect == LeavesField {
			field.Values = ValuesOf(live.At(hold.At), live.At(hold.At))
		} else {
			field.Values = ValuesOf(live.At(hold.At), nil)
		}
		fields = append(fields, field)
	}
	return fields
}

// droppedInVain returns the fields that the next manifest drops, and that stay because another manager holds them too.
func (j judge) droppedInVain(start, result *unstructured.Unstructured) (fields []FieldEffect) {
	ledger, err := ownership.LedgerOf(start)
	if err != nil || j.Given == nil || !j.Method.IsServerSide() {
		return nil
	}
	wasSent := func(path fieldpath.Path) bool { return j.Entry != nil && j.Entry.Holds(path) }
	if j.Previous != nil {
		wasSent = j.Rehearser.Sent(j.Previous).Has
	}
	sent, after := j.Rehearser.Sent(j.Next), j.Rehearser.Sent(result)
	for _, entry := range ledger.Entries {
		if j.IsOwnersOwn(entry) || entry.Subresource == "status" {
			continue
		}
		entry.Fields.Leaves().Iterate(func(path fieldpath.Path) {
			isShared := j.Ownership.SharedWithOwner(habits.Hold{Entry: entry, At: path})
			isDropped := wasSent(path) && !sent.Has(path)
			if isShared && isDropped && after.Has(path) {
				field := j.newField(path.Copy(), entry, LeavesField)
				field.Values = ValuesOf(after.At(path), after.At(path))
				field.cause = reason.DropDoesNotArrive
				fields = append(fields, field)
			}
		})
	}
	return fields
}
