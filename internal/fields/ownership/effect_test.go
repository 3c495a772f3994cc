package ownership

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
)

// These are the corners. The common cases are in the recorded stories, in the
// end-to-end tests, and in the analysis package's test against the real field manager.

// entry takes "manager Operation [second [apiVersion]]".
func entry(header, fieldsV1 string) string {
	parts := append(strings.Fields(header), []string{"", "", "00", "v1"}[len(strings.Fields(header)):]...)
	return fmt.Sprintf(`{"manager":%q,"operation":%q,"time":"2026-01-01T00:00:%sZ","apiVersion":%q,"fieldsV1":%s}`,
		parts[0], parts[1], parts[2], parts[3], fieldsV1)
}

func objectJSON(kind, content string, entries ...string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":%q,"metadata":{"name":"x","managedFields":[%s]},%s}`,
		kind, strings.Join(entries, ","), content)
}

func parse(t *testing.T, json string) (*Object, error) {
	value, err := rawjson.Index(json)
	require.NoError(t, err)
	return Parse(value)
}

func object(t *testing.T, content string, entries ...string) *Object {
	parsed, err := parse(t, objectJSON("Thing", content, entries...))
	require.NoError(t, err)
	return parsed
}

func summary(effect Effect) []string {
	lines := []string{"by " + effect.Manager}
	for _, change := range effect.Changes {
		lines = append(lines, fmt.Sprint(change.Kind, " ", change.Path, " ", change.HeldBefore))
	}
	for _, change := range effect.Dropped {
		lines = append(lines, fmt.Sprint("dropped ", change.Path, " ", change.HeldBefore))
	}
	for _, change := range effect.LostElsewhere {
		lines = append(lines, fmt.Sprint("lost elsewhere ", change.Path, " ", change.HeldBefore))
	}
	if effect.Wiped {
		lines = append(lines, "wiped")
	}
	return lines
}

func TestAnalyze(t *testing.T) {
	const holdsA, holdsB, holdsBoth = `{"f:a":{}}`, `{"f:b":{}}`, `{"f:a":{},"f:b":{}}`
	owner := func(fields string) string { return entry("owner Apply", fields) }
	var eightUpdaters []string
	for i := range 8 {
		eightUpdaters = slices.Clip(append(eightUpdaters, entry(fmt.Sprint("updater-", i, " Update"), `{"f:other":{}}`)))
	}
	for name, test := range map[string]struct {
		before, after *Object
		manager       string
		want          []string
	}{
		"a webhook changes the owner's field during a write": {
			object(t, `"a":1`, owner(holdsA)), object(t, `"a":2,"b":1`, owner(holdsA), entry("dev Update", holdsB)), "dev",
			[]string{"by dev", "added .b []"},
		},
		"a webhook removes the owner's field during a write": {
			object(t, `"a":1`, owner(holdsA)), object(t, `"b":1`, owner(holdsA), entry("dev Update", holdsB)), "",
			[]string{"by dev", "added .b []"},
		},
		"a stale hold inside an item does not hide its removal": {
			object(t, `"l":[{"n":1}]`, owner(`{"f:l":{"k:{\"n\":1}":{".":{},"f:n":{}}}}`),
				entry("old Update", `{"f:l":{"k:{\"n\":1}":{"f:pruned":{}}}}`)),
			object(t, `"l":[]`, entry("old Update", `{"f:l":{"k:{\"n\":1}":{"f:pruned":{}}}}`)), "dev",
			[]string{"by dev", "removed .l[n=1] [owner]"},
		},
		"nor does one inside an empty map": {
			object(t, `"m":{}`, owner(`{"f:m":{"f:pruned":{}}}`)), object(t, `"x":null`, owner(`{"f:m":{"f:pruned":{}}}`)), "dev",
			[]string{"by dev", "removed .m []"},
		},
		"nor does one make a new item someone else's": {
			object(t, `"l":[]`, owner(`{"f:l":{"k:{\"n\":1}":{"f:pruned":{}}}}`)),
			object(t, `"l":[{"n":1}]`, owner(`{"f:l":{"k:{\"n\":1}":{"f:pruned":{}}}}`),
				entry("dev Update", `{"f:l":{"k:{\"n\":1}":{".":{},"f:n":{}}}}`)), "dev",
			[]string{"by dev", "added .l[n=1] []"},
		},
		"a nameless removal is not put on the applier of an injected field": {
			object(t, `"a":1,"b":1`, owner(holdsBoth)), object(t, `"a":2`, owner(holdsA)), "",
			[]string{"by ", "removed .b [owner]"},
		},
		"nor on an earlier updater of it": {
			object(t, `"a":1,"b":1,"c":1`, entry("early Update 01", holdsA), entry("owner Apply 02", `{"f:b":{},"f:c":{}}`)),
			object(t, `"a":2,"c":1`, entry("early Update 01", holdsA), entry("owner Apply 02", `{"f:c":{}}`)), "",
			[]string{"by ", "removed .b [owner]"},
		},
		"two candidates give no name": {
			object(t, `"a":1,"b":1`, entry("one Update", holdsA), entry("two Update", holdsB)),
			object(t, `"a":2,"b":2`, entry("one Update", holdsA), entry("two Update", holdsB)), "",
			[]string{"by ", "modified .a [one]", "modified .b [two]"},
		},
		"renaming an entry does not frame its new name": {
			object(t, `"a":1`, owner(holdsA)), object(t, `"a":1`, entry("innocent Update", holdsA)), "",
			[]string{"by ", "reassigned .a [owner]"},
		},
		"a field is edited out of an entry": {
			object(t, `"a":1,"b":1`, owner(holdsBoth)), object(t, `"a":1,"b":1`, owner(holdsA)), "dev",
			[]string{"by dev", "reassigned .b [owner]"},
		},
		"removing the last held field is no wipe": {
			object(t, `"a":1,"unheld":1`, owner(holdsA)), object(t, `"unheld":1`), "dev",
			[]string{"by dev", "removed .a [owner]"},
		},
		"folding into ancient-changes strips nobody": {
			object(t, `"a":1`, append(eightUpdaters, entry("owner Update", holdsA))...),
			object(t, `"a":1,"b":1`, append(eightUpdaters, entry("ancient-changes Update", holdsA), entry("dev Update 05", holdsB))...), "",
			[]string{"by dev", "added .b []"},
		},
		"renaming an entry to ancient-changes is no folding": {
			object(t, `"a":1`, entry("owner Update", holdsA)), object(t, `"a":1`, entry("ancient-changes Update", holdsA)), "dev",
			[]string{"by dev", "reassigned .a [owner]"},
		},
		"a webhook puts the old value back": {
			object(t, `"a":1,"b":1`, owner(holdsBoth)), object(t, `"a":1,"b":1`, owner(holdsB), entry("dev Update", holdsA)), "dev",
			[]string{"by dev", "claimed .a [owner]"},
		},
		"an entry of another version goes": {
			object(t, `"a":1,"b":1`, owner(holdsA), entry("old Update 00 v0", holdsB)), object(t, `"a":1,"b":1`, owner(holdsA)), "dev",
			[]string{"by dev", "dropped .b [old]"},
		},
		"a map in a set may be a Secret": {
			object(t, `"a":1`, owner(holdsA)),
			object(t, `"a":1,"s":[{"data":"x","kind":"Secret"}]`, owner(holdsA),
				entry("dev Update", `{"f:s":{"v:{\"data\":\"x\",\"kind\":\"Secret\"}":{}}}`)), "dev",
			[]string{"by dev", `added .s[=…] []`},
		},
		"another API version has other paths": {
			object(t, `"a":1`, entry("owner Apply 00 v2", `{"f:renamed":{},"f:z":{}}`)),
			object(t, `"a":2`, entry("owner Apply 00 v2", `{"f:z":{}}`), entry("dev Update", holdsA)), "dev",
			[]string{"by dev", "modified .a []", "lost elsewhere .renamed [owner]"},
		},
		"another API version has the same paths": {
			object(t, `"a":1,"b":1`, entry("owner Apply 00 v2", holdsBoth)),
			object(t, `"a":2,"b":1`, entry("owner Apply 00 v2", holdsB), entry("dev Update", holdsA)), "dev",
			[]string{"by dev", "modified .a [owner]"},
		},
		"integers too large for a float": {
			object(t, `"a":9007199254740992`), object(t, `"a":9007199254740993`), "dev",
			[]string{"by dev", "modified .a []"},
		},
		"another spelling is no change": {
			object(t, `"a":["<",{"x":1,"y":2}]`), object(t, `"a":[ "\u003c", {"y":2,"x":1} ]`), "dev",
			[]string{"by dev"},
		},
		"items that share a key are one field": {
			object(t, `"env":[{"name":"A","value":"1"}]`, owner(`{"f:env":{"k:{\"name\":\"A\"}":{".":{},"f:name":{},"f:value":{}}}}`)),
			object(t, `"env":[{"name":"A","value":"1"},{"name":"A","value":"2"}]`,
				entry("dev Update", `{"f:env":{"k:{\"name\":\"A\"}":{}}}`)), "dev",
			[]string{"by dev", `modified .env[name="A"] [owner]`},
		},
		"a map in a set has a stable path": {
			object(t, `"a":1`, owner(holdsA)),
			object(t, `"a":1,"s":[{"x":1,"y":2}]`, owner(holdsA), entry("dev Update", `{"f:s":{"v:{\"x\":1,\"y\":2}":{}}}`)), "dev",
			[]string{"by dev", `added .s[={"x":1,"y":2}] []`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			effect, err := Analyze(t.Context(), Write{Before: test.before, After: test.after, Manager: test.manager})
			require.NoError(t, err)
			assert.Equal(t, test.want, summary(effect))
		})
	}
}

func TestDeepDifferencesStopAtTheDepthLimit(t *testing.T) {
	nested := func(value string) string {
		return strings.Repeat(`"a":{`, 5000) + `"a":` + value + strings.Repeat("}", 5000)
	}
	effect, err := Analyze(t.Context(), Write{Before: object(t, nested("1")), After: object(t, nested("2"))})
	require.NoError(t, err)
	require.Len(t, effect.Changes, 1)
	assert.Len(t, effect.Changes[0].Path, maxDepth)
}

func TestTooManyKeysAreRefused(t *testing.T) {
	var keys strings.Builder
	for i := range maxNodes {
		fmt.Fprintf(&keys, `"k%d":1,`, i)
	}
	_, err := Analyze(t.Context(), Write{Before: object(t, `"a":1`), After: object(t, keys.String()+`"a":1`)})
	assert.ErrorIs(t, err, errTooManyNodes)
}

func TestBrokenManagedFieldsAreAnError(t *testing.T) {
	for _, fields := range []string{`{"a":{}}`, `{"f:a":1}`, `{"f:l":{"k:oops":{}}}`} {
		_, err := Analyze(t.Context(), Write{Before: object(t, `"a":1,"l":[]`, entry("owner Apply", fields)), After: object(t, `"a":2,"l":[{}]`)})
		assert.ErrorIs(t, err, errBadEntries, fields)
	}
	for _, json := range []string{
		objectJSON("Thing", `"a":1`, `7`),
		objectJSON("Thing", `"a":1`, entry("owner Apply", `[]`)),
		`{"metadata":{"managedFields":"x"}}`,
	} {
		_, err := parse(t, json)
		assert.ErrorIs(t, err, errBadEntries, json)
	}
}
