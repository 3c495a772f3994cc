package rawjson

import (
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Value is a slice of indexed JSON. The zero Value is one that is absent.
type Value struct {
	Text string
	// spans are the maps and lists in Text, in the order in which they open.
	spans []span
}

// Absent is false for null.
func (v Value) Absent() bool { return v.Text == "" }

// IsNil reports whether the value is absent or null.
func (v Value) IsNil() bool { return v.Text == "" || v.Text == "null" }

// IsMap reports whether the value is a JSON object.
func (v Value) IsMap() bool { return v.Text != "" && v.Text[0] == '{' }

// IsOneMap is false for a text in which anything follows the map.
func (v Value) IsOneMap() bool {
	return v.IsMap() && len(v.spans) > 0 && int(v.spans[0].bytes) == len(v.Text)
}

// IsList reports whether the value is a JSON array.
func (v Value) IsList() bool { return v.Text != "" && v.Text[0] == '[' }

// IsEmpty reports whether the value is a map or a list with nothing in it.
func (v Value) IsEmpty() bool {
	return len(v.Text) > 1 && (v.IsMap() || v.IsList()) && strings.TrimSpace(v.Text[1:len(v.Text)-1]) == ""
}

// Str returns a string's content, and "" for any other value.
func (v Value) Str() string {
	if len(v.Text) < 2 || v.Text[0] != '"' {
		return ""
	}
	if strings.IndexByte(v.Text, '\\') < 0 {
		return v.Text[1 : len(v.Text)-1]
	}
	var buffer [128]byte
	unquoted, _ := jsontext.AppendUnquote(buffer[:0], v.Text) // A broken escape costs only itself and what follows.
	return string(unquoted)
}

// Get follows map keys.
func (v Value) Get(keys ...string) Value {
	if len(keys) == 0 {
		return v
	}
	for key, member := range v.Members() {
		if key == keys[0] {
			return member.Get(keys[1:]...)
		}
	}
	return Value{}
}

// Members yields a map's keys and values, and nothing for any other value.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if !v.IsMap() {
			return
		}
		for rest := v.content(); ; {
			key, member := rest.key(), rest.next()
			if member.Absent() || !yield(key, member) {
				return
			}
		}
	}
}

// Pairs is Members with the keys left as JSON.
func (v Value) Pairs() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		if !v.IsMap() {
			return
		}
		for rest := v.content(); ; {
			key, member := rest.next(), rest.next()
			if member.Absent() || !yield(key, member) {
				return
			}
		}
	}
}

// Items yields a list's items, and nothing for any other value.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if !v.IsList() {
			return
		}
		for rest := v.content(); ; {
			if item := rest.next(); item.Absent() || !yield(item) {
				return
			}
		}
	}
}

// cursor is what is left of the inside of a map or a list.
type cursor Value

func (v Value) content() cursor {
	if len(v.spans) == 0 {
		return cursor{}
	}
	return cursor{Text: v.Text[1 : v.spans[0].bytes-1], spans: v.spans[1 : 1+v.spans[0].inside]}
}

func isSeparator(c byte) bool { return c == ',' || c == ':' || c <= ' ' }

// key is next().Str(), in one pass over the usual key: compact, and with no escape.
// BenchmarkMembers takes 259 ns with it, and 377 ns without.
func (c *cursor) key() string {
	text := strings.TrimPrefix(c.Text, ",")
	if strings.HasPrefix(text, `"`) {
		for i := 1; i < len(text) && text[i] != '\\'; i++ {
			if text[i] == '"' {
				c.Text = text[i+1:]
				return text[1:i]
			}
		}
	}
	return c.next().Str()
}

// next cuts off a key or a value.
func (c *cursor) next() (value Value) {
	text := c.Text
	for text != "" && isSeparator(text[0]) {
		text = text[1:]
	}
	end := 0
	switch {
	case text == "":
	case text[0] == '"':
		end = closingQuote(text, 0) + 1
	case structural[text[0]]:
		end = int(c.spans[0].bytes)
		value.spans = c.spans[:1+c.spans[0].inside]
		c.spans = c.spans[1+c.spans[0].inside:]
	default:
		for end < len(text) && !isSeparator(text[end]) && !structural[text[end]] {
			end++
		}
	}
	value.Text, c.Text = text[:end], text[end:]
	return value
}
