package preview

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/shape"
)

func newField(at fieldpath.Path, holder *ownership.LedgerEntry, effect Effect) FieldEffect {
	field := FieldEffect{Path: ownership.PathOf(at).String(), At: at, Holder: holder, Effect: effect}
	if holder != nil {
		field.Manager = holder.Manager
	}
	return field
}

func fieldOf(change shape.Change, holder *ownership.LedgerEntry, effect Effect) FieldEffect {
	field := newField(change.At, holder, effect)
	field.setValues(change.Before, change.After)
	if change.Reordered && !field.Withheld {
		field.Reordered = true
		field.Live = itemNames(change.Before[0])
		field.Next = itemNames(change.After[0])
	}
	return field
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

// sentence turns an error's text into one.
func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}
