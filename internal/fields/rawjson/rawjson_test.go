package rawjson

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// decoded rebuilds a value by walking it.
func decoded(v Value) (result any) {
	switch {
	case v.IsMap():
		members := map[string]any{}
		for key, member := range v.Members() {
			members[key] = decoded(member)
		}
		return members
	case v.IsList():
		items := []any{}
		for item := range v.Items() {
			items = append(items, decoded(item))
		}
		return items
	case strings.HasPrefix(v.Text, `"`):
		return v.Str()
	default:
		_ = json.Unmarshal([]byte(v.Text), &result)
		return result
	}
}

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-2.5e3,true,null,{"b":{}},[[]]],"c":"x"}`, " {\n\"}\\\"\" : \"]\\\\\" ,\t\"\\u00e9\\n\": [ ] } ", `"text"`, `7`,
		`{"a"}`, `[1"a"{}]`, `{}{}`, `{{}:1}`,
	} {
		f.Add(seed)
	}
	long := `{"a":[{"b":"` + strings.Repeat("}", 300) + `"},[]],"c":{}}`
	f.Add(`{"object":` + long + `,"oldObject":` + long + `,"again":` + long + `,"below":[` + long + `,[1]]}`)
	f.Add(`[` + long + `,` + strings.Replace(long, `"c":{}`, `"c":[{}]`, 1) + `]`)
	f.Fuzz(func(t *testing.T, text string) {
		value, err := Index(text)
		got := decoded(value) // It must not panic, whatever the text.
		var want any
		// Decoders differ on broken characters.
		if json.Unmarshal([]byte(text), &want) == nil && utf8.ValidString(text) && !strings.Contains(strings.ToLower(text), `\ud`) {
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	})
}

func TestIndexRefuses(t *testing.T) {
	for text, want := range map[string]error{
		`{"a":1`: errUnbalanced, `{"a":[}]`: errUnbalanced, `]`: errUnbalanced, `"a\"`: errUnbalanced, `"a\`: errUnbalanced,
		strings.Repeat("[", maxDepth+1):                  errTooComplex,
		"[" + strings.Repeat("[],", maxContainers) + "]": errTooComplex,
	} {
		_, err := Index(text)
		assert.ErrorIs(t, err, want, "%.20s", text)
	}
}

func TestFindReadsBrokenText(t *testing.T) {
	for text, want := range map[string]string{
		`{"request":{"uid":"1","object":{"a":`:                           "1",
		`{"uid":"0","request" : {"object":{"uid":"0"}, "uid" : "\u0031"`: "1",
		`{"a":"request","request":{"a":"uid","b":["uid"],"uid":"1"`:      "1",
		`{"request":{"uid":"1`:                                           "",
		`{"request":{"uid":7`:                                            "",
		`{"request":{},"other":{"uid":"1"}}`:                             "",
	} {
		assert.Equal(t, want, Find(text, "request", "uid").Str(), text)
	}
}

func BenchmarkMembers(b *testing.B) {
	container, err := Index(`{"name":"app","image":"api:1","env":[],"resources":{},` +
		`"terminationMessagePolicy":"File","imagePullPolicy":"Always"}`)
	require.NoError(b, err)
	for b.Loop() {
		container.Get("imagePullPolicy")
	}
}
