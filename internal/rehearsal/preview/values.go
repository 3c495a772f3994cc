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
			if path := freetext.TopOf(step.GroupKind).PathBelow(field.At); path != field.Path {
				withheldPaths[field.Path] = path
				field.Path = path
			}
			field.WithholdFreeText()
		}
	}
	o.Why = scrubbed[o.Why]
	for i, finding := range o.Findings {
		o.Findings[i].Why = cmp.Or(scrubbed[finding.Why], finding.Why)
		o.Findings[i].Path = cmp.Or(withheldPaths[finding.Path], finding.Path)
	}
}

// Values are a field's before and after a change.
type Values struct {
	// Live and Next are left out where there is no value. Withheld is true if both are, because they may be credentials.
	Live     json.RawMessage `json:"live,omitzero"`
	Next     json.RawMessage `json:"next,omitzero"`
	Withheld bool            `json:"withheld,omitzero"`
	// IsFreeText is true if only --show-values shows the values.
	IsFreeText bool `json:"-"`
	// IsAdded and IsRemoved are known of a value that is withheld too.
	IsAdded, IsRemoved bool `json:"-"`
}

// ValuesOf is the only way in which a value gets into a preview, or into a plan's fields.
func ValuesOf(live, next []*shape.Node) Values {
	both, v := slices.Concat(live, next), Values{IsAdded: len(live) == 0, IsRemoved: len(next) == 0}
	if v.Withheld = slices.ContainsFunc(both, (*shape.Node).MayBeSecret); !v.Withheld {
		v.Live, v.Next = valueOf(live), valueOf(next)
		v.IsFreeText = slices.ContainsFunc(both, (*shape.Node).HasFreeText)
	}
	return v
}

// WithholdFreeText leaves any other values as they are.
func (v *Values) WithholdFreeText() {
	if v.IsFreeText {
		v.Withheld = true
		v.Live, v.Next = nil, nil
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
