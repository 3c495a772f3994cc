package preview

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/fields/freetext"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// withhold takes the free text of a step out of its verdict.
func (o *ObjectVerdict) withhold(step owner.Step) {
	scrubbed := map[reason.Reason]reason.Reason{}
	for _, why := range o.Findings.Reasons() {
		scrubbed[why] = step.Scrubbed(why)
	}
	withheldPaths := map[string]string{}
	for _, fields := range [][]FieldEffect{o.Fields, o.IfForced, o.Attempted} {
		for i := range fields {
			field := &fields[i]
			if path := o.top().PathBelow(field.At); path != field.Path {
				withheldPaths[field.Path] = path
				field.Path = path
			}
			if field.IsFreeText {
				field.Withheld, field.Live, field.Next = true, nil, nil
			}
		}
	}
	o.Why = scrubbed[o.Why]
	for i, finding := range o.Findings {
		o.Findings[i].Why = cmp.Or(scrubbed[finding.Why], finding.Why)
		o.Findings[i].Path = cmp.Or(withheldPaths[finding.Path], finding.Path)
	}
}

func (o *ObjectVerdict) top() freetext.Place {
	return freetext.Top(map[string]any{"apiVersion": o.APIVersion, "kind": o.Kind})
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
