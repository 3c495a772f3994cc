package ownership

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHoldings(t *testing.T) {
	owner := entry("owner Apply", `{"f:map":{"f:a":{}},"f:list":{"k:{\"name\":\"app\"}":{".":{},"f:name":{},"f:image":{}}}}`)
	for fields, want := range map[string][]string{
		`{"f:map":{".":{},"f:a":{},"f:b":{}}}`: {".map.a [dev owner]", ".map.b [dev]"},
		`{"f:atomic":{}}`:                      {".atomic [dev]"},
		// Only parent maps.
		`{"f:map":{},"f:metadata":{"f:annotations":{}},"f:status":{}}`: nil,
		// An item that the owner has no part in, and one that it has.
		`{"f:list":{"k:{\"name\":\"side\"}":{".":{},"f:name":{},"f:image":{},"f:env":{"k:{\"name\":\"A\"}":{}}}}}`: {`.list[name="side"] [dev]`},
		`{"f:list":{"k:{\"name\":\"app\"}":{".":{},"f:name":{},"f:args":{}}}}`: {
			`.list[name="app"].args [dev]`,
		},
		// A hold on the item alone still keeps the owner from pruning it.
		`{"f:list":{"k:{\"name\":\"app\"}":{".":{},"f:name":{}}}}`: {`.list[name="app"] [dev owner]`},
		`{"f:metadata":{"f:finalizers":{".":{},"v:\"x\"":{}}}}`:    {`.metadata.finalizers[="x"] [dev]`},
		// Expected fields do not make their item a finding.
		`{"f:list":{"k:{\"name\":\"side\"}":{".":{},"f:name":{},"f:expected":{}}}}`: nil,
	} {
		holdings, err := Survey{
			IsOwner:  func(manager string) bool { return manager == "owner" },
			Expected: func(_ string, path Path) bool { return len(path) > 0 && path[len(path)-1] == ".expected" },
		}.Holdings(object(t, `"a":1`, owner, entry("dev Update", fields)))
		require.NoError(t, err)
		var got []string
		for _, holding := range holdings {
			for _, field := range holding.Fields {
				got = append(got, fmt.Sprint(field.Path, " ", field.Holders))
			}
		}
		assert.Equal(t, want, got, fields)
	}
}
