package preview

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/habits"
)

func (j judge) newField(at fieldpath.Path, holder *ownership.LedgerEntry, effect Effect) FieldEffect {
	field := FieldEffect{Path: ownership.PathOf(at).String(), At: at, Holder: holder, Effect: effect}
	if holder != nil {
		field.Manager, field.isForeign = holder.Manager, !j.IsOwnersOwn(holder)
	}
	return field
}

func (j judge) fieldOf(change shape.Change, effect Effect) FieldEffect {
	field := j.newField(change.At, j.holderOf(change), effect)
	field.setValues(change.Before, change.After)
	if change.Reordered && !field.Withheld {
		field.Reordered = true
		field.Live = itemNames(change.Before[0])
		field.Next = itemNames(change.After[0])
	}
	return field
}

// unexpectedFields leaves out those to which the owner gives the same value, and the mark of a restart.
func (j judge) unexpectedFields(holds []habits.Hold, effect Effect) []FieldEffect {
	fields, live := []FieldEffect{}, j.Rehearser.Open(j.Live.Object)
	for _, hold := range holds {
		if j.Ownership.SharedWithOwner(hold) || hold.IsRestart() {
			continue
		}
		field := j.newField(hold.At, hold.Entry, effect)
		if effect == LeavesField {
			field.setValues(live.At(hold.At), live.At(hold.At))
		} else {
			field.setValues(live.At(hold.At), nil)
		}
		fields = append(fields, field)
	}
	return fields
}

// undelivered returns the fields that the next manifest drops, and that stay because another manager holds them too.
func (j judge) undelivered(start, result *unstructured.Unstructured) (fields []FieldEffect) {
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
			if isShared && wasSent(path) && !sent.Has(path) && after.Has(path) {
				field := j.newField(path.Copy(), entry, LeavesField)
				field.setValues(after.At(path), after.At(path))
				fields = append(fields, field)
			}
		})
	}
	return fields
}

// setValues is the only way in which a value gets into a preview.
func (f *FieldEffect) setValues(live, next []*shape.Node) {
	f.Withheld = slices.ContainsFunc(slices.Concat(live, next), (*shape.Node).MayBeSecret)
	if !f.Withheld {
		f.Live, f.Next = valueOf(live), valueOf(next)
	}
}

// valueOf gives duplicates as a list.
func valueOf(nodes []*shape.Node) json.RawMessage {
	switch len(nodes) {
	case 0:
		return nil
	case 1:
		return nodes[0].JSON()
	}
	values := make([]any, len(nodes))
	for i, node := range nodes {
		values[i] = node.Value
	}
	return (&shape.Node{Value: values}).JSON()
}

func itemNames(list *shape.Node) json.RawMessage {
	var names []string
	for _, item := range list.Children() {
		path := ownership.PathOf(item.Path())
		names = append(names, path[len(path)-1])
	}
	return (&shape.Node{Value: names}).JSON()
}
