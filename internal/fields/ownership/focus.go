package ownership

import (
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
)

// maxFocus is how many items may differ before searching for each costs more than matching all by key.
const maxFocus = 4

// focus has the values of the first key field of a list's items that differ, in
// value or in holders. An item or a FieldsV1 step that contains none of them is
// the same on both sides, and can be passed over undecoded. Most writes touch one
// item of a long list: BenchmarkReview/set-env takes 108 µs with it, and 150 µs without. A nil focus admits all.
type focus []string

func (f focus) admits(text string) bool {
	return f == nil || slices.ContainsFunc(f, func(value string) bool { return strings.Contains(text, value) })
}

// focusOf returns nil unless few items differ, and their keys are spelled one way only.
func focusOf(list *node) focus {
	finder := focusFinder{keyField: firstKeyField(list)}
	finder.failed = finder.keyField == ""
	for _, item := range withoutCommonEnds(list.before.value, list.after.value) {
		finder.add(item)
	}
	for _, was := range list.before.holds {
		finder.addSteps(was.fieldsV1, list.after.holds.of(was.entry))
	}
	for _, is := range list.after.holds {
		if !list.before.holds.hasEntry(is.entry) {
			finder.addSteps(rawjson.Value{}, is.fieldsV1)
		}
	}
	if finder.failed {
		return nil
	}
	return finder.values
}

type focusFinder struct {
	keyField string
	values   focus
	failed   bool
}

// add takes an item, or the key of one.
func (f *focusFinder) add(item rawjson.Value) {
	if f.failed {
		return
	}
	value := strings.Trim(item.Get(f.keyField).Text, `"`)
	if !slices.Contains(f.values, value) {
		f.values = append(f.values, value)
	}
	f.failed = value == "" || strings.ContainsFunc(value, mayBeEscaped) || len(f.values) > maxFocus
}

func (f *focusFinder) addSteps(was, is rawjson.Value) {
	if f.failed || was.Text == is.Text {
		return
	}
	for _, step := range withoutCommonEnds(was, is) {
		if step.Text != `"."` && !f.failed {
			f.add(keyOfStep(step))
		}
	}
}

func mayBeEscaped(r rune) bool {
	return r <= ' ' || r > '~' || r == '\\' || r == '"' || r == '<' || r == '>' || r == '&'
}

// keyOfStep returns {"name":"app"} for the JSON string of k:{"name":"app"}, and nothing for any other step.
func keyOfStep(step rawjson.Value) rawjson.Value {
	text, keyed := strings.CutPrefix(step.Str(), keyPrefix)
	if !keyed {
		return rawjson.Value{}
	}
	key, _ := rawjson.Index(text) // The full match reports a broken one.
	return key
}

func firstKeyField(list *node) string {
	for _, side := range sides {
		for _, held := range side(list).holds {
			for step := range held.fieldsV1.Pairs() {
				for field := range keyOfStep(step).Members() {
					return field
				}
			}
		}
	}
	return ""
}

// withoutCommonEnds returns the items of two lists, or the keys of two maps, less those with which both start or end.
func withoutCommonEnds(a, b rawjson.Value) []rawjson.Value {
	left := elementsOf(make([]element, 0, 64), a)
	right := elementsOf(make([]element, 0, 64), b)
	for len(left) > 0 && len(right) > 0 && left[0].equal(right[0]) {
		left, right = left[1:], right[1:]
	}
	for len(left) > 0 && len(right) > 0 && left[len(left)-1].equal(right[len(right)-1]) {
		left, right = left[:len(left)-1], right[:len(right)-1]
	}
	var heads []rawjson.Value
	for _, e := range append(left, right...) {
		heads = append(heads, e.head)
	}
	return heads
}

// element is a list's item, or a map's key and its value.
type element struct {
	head  rawjson.Value
	value string
}

func (e element) equal(other element) bool {
	return e.head.Text == other.head.Text && e.value == other.value
}

func elementsOf(into []element, container rawjson.Value) []element {
	for item := range container.Items() {
		into = append(into, element{head: item})
	}
	for key, value := range container.Pairs() {
		into = append(into, element{head: key, value: value.Text})
	}
	return into
}
