package preview

import (
	"encoding/json"
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// withhold takes the free text of a step out of its verdict.
func (o *ObjectVerdict) withhold(step owner.Step) {
	o.Why = step.Scrubbed(o.Why)
	for _, fields := range [][]FieldEffect{o.Fields, o.IfForced} {
		for i := range fields {
			if field := &fields[i]; field.IsFreeText && !field.Reordered {
				field.Withheld, field.Live, field.Next = true, nil, nil
			}
		}
	}
}

// setValues is the only way in which a value gets into a preview.
func (f *FieldEffect) setValues(live, next []*shape.Node) {
	f.Withheld = slices.ContainsFunc(slices.Concat(live, next), (*shape.Node).MayBeSecret)
	if !f.Withheld {
		f.IsFreeText = slices.ContainsFunc(slices.Concat(live, next), (*shape.Node).HasFreeText)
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
