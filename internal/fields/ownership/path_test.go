package ownership

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

func TestItemsAreSpelledAsTheLibrarySpellsThem(t *testing.T) {
	keys := []string{`k:{"name":""}`, `k:{"name":"a","port":80}`, `k:{"name":"a","protocol":"TCP"}`, `k:{"name":7}`, `k:{"port":80}`, `v:"a"`}
	for character := range rune(0x200) {
		name, err := json.Marshal("a" + string(character))
		require.NoError(t, err)
		keys = append(keys, `k:{"name":`+string(name)+`}`)
	}
	for _, key := range keys {
		element, err := fieldpath.DeserializePathElement(key)
		require.NoError(t, err)
		step, err := stepOfItem(key)
		require.NoError(t, err)
		require.Equal(t, element.String(), step)
	}
}
