package webhook

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func TestRecordedStories(t *testing.T) {
	spellings := map[string]func([]byte) string{
		"as recorded": func(review []byte) string { return string(review) },
		"indented with sorted keys": func(review []byte) string {
			var value any
			require.NoError(t, json.Unmarshal(review, &value))
			indented, err := json.MarshalIndent(value, "", "  ")
			require.NoError(t, err)
			return "\n" + string(indented)
		},
	}
	for _, name := range storyNames(t) {
		for spelling, spell := range spellings {
			t.Run(name+"/"+spelling, func(t *testing.T) {
				f, story := newFixture(t), loadStory(t, name)
				for _, review := range story.Reviews {
					assert.EqualValues(t, gjson.GetBytes(review, "request.uid").Str, f.allow(spell(review)).UID)
				}
				records := f.records()
				require.Len(t, records, len(story.Want), f.stdout.String())
				for i, want := range story.Want {
					var got any
					require.NoError(t, json.Unmarshal([]byte(records[i].Line()), &got))
					assertContains(t, fmt.Sprint("record ", i), want, got)
				}
				assert.Empty(t, f.stderr.String())
			})
		}
	}
}

// assertContains compares the keys that want has, and takes an absent key as empty.
func assertContains(t *testing.T, path string, want, got any) {
	switch want := want.(type) {
	case map[string]any:
		for key, value := range want {
			assertContains(t, path+"."+key, value, got.(map[string]any)[key])
		}
	case []any:
		items, _ := got.([]any)
		require.Len(t, items, len(want), path)
		for i := range want {
			assertContains(t, fmt.Sprintf("%s[%d]", path, i), want[i], items[i])
		}
	default:
		if got == nil {
			assert.Empty(t, want, path)
		} else {
			assert.Equal(t, want, got, path)
		}
	}
}

func TestSecretValuesAppearNowhere(t *testing.T) {
	review := foreignWrite(t, "secret-edit")
	f := newFixture(t)
	f.policy.Spec.LogValues = true
	var output bytes.Buffer
	// Every way of breaking the review off takes another path to an error.
	for end := len(review); end > 0; end-- {
		output.Write(f.post(bytes.NewBufferString(review[:end])).Body.Bytes())
	}
	require.Len(t, f.records(), 1)
	output.WriteString(f.stdout.String() + f.stderr.String())

	for _, path := range []string{"request.object.data.password", "request.oldObject.data.password"} {
		encoded := gjson.Get(review, path).Str
		plain, err := base64.StdEncoding.DecodeString(encoded)
		require.NoError(t, err)
		assert.NotContains(t, output.String(), encoded)
		assert.NotContains(t, output.String(), string(plain))
	}
}
