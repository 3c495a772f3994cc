// Package golden compares output with what a release printed.
package golden

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Contains checks that the JSON in got has every key of want, with the same
// value. It may have more, and an absent key equals an empty value. Keys that
// are named in varying must be there, with any value.
func Contains(t *testing.T, want, got string, varying ...string) {
	t.Helper()
	var wanted, found any
	require.NoError(t, json.Unmarshal([]byte(want), &wanted))
	require.NoError(t, json.Unmarshal([]byte(got), &found))
	compare(t, "", wanted, found, varying)
}

func compare(t *testing.T, path string, want, got any, varying []string) {
	switch want := want.(type) {
	case map[string]any:
		members, _ := got.(map[string]any)
		for key, value := range want {
			if slices.Contains(varying, key) {
				assert.Contains(t, members, key, path)
			} else {
				compare(t, path+"."+key, value, members[key], varying)
			}
		}
	case []any:
		items, _ := got.([]any)
		require.Len(t, items, len(want), path)
		for i := range want {
			compare(t, fmt.Sprintf("%s[%d]", path, i), want[i], items[i], varying)
		}
	default:
		if got == nil {
			assert.Empty(t, want, path)
		} else {
			assert.Equal(t, want, got, path)
		}
	}
}
