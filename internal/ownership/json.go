package ownership

import (
	"iter"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/util/json"
)

// Values are slices of the review's JSON. An absent value is the empty string.

func isMap(value string) bool  { return value != "" && value[0] == '{' }
func isList(value string) bool { return value != "" && value[0] == '[' }
func isNil(value string) bool  { return value == "" || value == "null" }

func isEmpty(value string) bool {
	return len(value) > 1 && (isMap(value) || isList(value)) && strings.TrimSpace(value[1:len(value)-1]) == ""
}

// members yields the keys and values of a JSON object, and nothing for any other value.
func members(object string) iter.Seq2[string, gjson.Result] {
	return func(yield func(string, gjson.Result) bool) {
		if parsed := gjson.Parse(object); parsed.IsObject() {
			parsed.ForEach(func(key, value gjson.Result) bool { return yield(key.Str, value) })
		}
	}
}

// items yields the items of a JSON array, and nothing for any other value.
func items(list string) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		if parsed := gjson.Parse(list); parsed.IsArray() {
			parsed.ForEach(func(_, item gjson.Result) bool { return yield(item) })
		}
	}
}

func stringMap(object string) map[string]string {
	result := map[string]string{}
	for key, value := range members(object) {
		result[key] = value.Str
	}
	return result
}

// sameValue reports whether a and b differ in nothing but spelling.
func sameValue(a, b string) bool {
	if a == b {
		return true
	}
	if a == "" || b == "" {
		return false
	}
	var left, right any
	return json.Unmarshal([]byte(a), &left) == nil &&
		json.Unmarshal([]byte(b), &right) == nil &&
		reflect.DeepEqual(left, right)
}
