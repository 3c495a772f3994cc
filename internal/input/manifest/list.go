package manifest

import (
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
)

var lenient = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

// NewDecoder returns a decoder for EachItem.
func NewDecoder(text io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(text, lenient...)
}

// EachItem reads one JSON array or object, and hands out the items of the
// array, or of the object's "items", holding only one at a time. It returns the object's other members.
func EachItem(decoder *jsontext.Decoder, visit func(rawjson.Value) error) (rest rawjson.Value, isList bool, err error) {
	if decoder.PeekKind() == '[' {
		return rawjson.Value{}, true, eachElement(decoder, visit)
	}
	if opening, err := decoder.ReadToken(); err != nil {
		return rawjson.Value{}, false, err
	} else if opening.Kind() != '{' {
		return rawjson.Value{}, false, errNotKubectls
	}
	var members []string
	for decoder.PeekKind() != '}' {
		key, err := next(decoder)
		switch {
		case err != nil:
		case key.Str() == "items" && decoder.PeekKind() == '[':
			isList, err = true, eachElement(decoder, visit)
		default:
			var value rawjson.Value
			value, err = next(decoder)
			isList = isList || (key.Str() == "items" && value.IsNil())
			members = append(members, key.Text+":"+value.Text)
		}
		if err != nil {
			return rawjson.Value{}, isList, err
		}
	}
	_, err = decoder.ReadToken()
	if err == nil {
		rest, err = rawjson.Index("{" + strings.Join(members, ",") + "}")
	}
	return rest, isList, err
}

func eachElement(decoder *jsontext.Decoder, visit func(rawjson.Value) error) error {
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != ']' {
		var item rawjson.Value
		item, err = next(decoder)
		if err == nil {
			err = visit(item)
		}
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}

func next(decoder *jsontext.Decoder) (rawjson.Value, error) {
	value, err := decoder.ReadValue()
	if err == nil && strings.ContainsAny(string(value[:min(len(value), 2)]), " \r\n\t") {
		value = value.Clone()
		err = value.Compact(lenient...)
	}
	if err != nil {
		return rawjson.Value{}, err
	}
	return rawjson.Index(string(value))
}

// withKindOf gives an item of a ConfigMapList the kind ConfigMap.
func withKindOf(list, item rawjson.Value) rawjson.Value {
	kind, typed := strings.CutSuffix(list.Get("kind").Text, `List"`)
	if !typed || item.IsEmpty() || list.Get("apiVersion").Absent() {
		return item
	}
	head := `{"apiVersion":` + list.Get("apiVersion").Text + `,"kind":` + kind + `",`
	whole, _ := rawjson.Index(head + item.Text[1:]) // Its parts are whole.
	return whole
}
