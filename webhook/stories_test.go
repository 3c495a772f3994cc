package webhook

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/testing/golden"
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
					assert.EqualValues(t, valueAt(t, string(review), "request", "uid"), f.allow(spell(review)).UID)
				}
				records := f.records()
				require.Len(t, records, len(story.Want), f.stdout.String())
				for i, want := range story.Want {
					golden.Contains(t, string(want), records[i].Line())
				}
				assert.Empty(t, f.stderr.String())
			})
		}
	}
}

// The file is what commit 6741f26 logged for the stories. Never change it.
func TestRecordsKeepTheReleasedKeysAndValues(t *testing.T) {
	released, err := os.ReadFile("testdata/released-records.log")
	require.NoError(t, err)
	f := newFixture(t)
	f.policy.Spec.LogValues = true
	for _, name := range storyNames(t) {
		for _, review := range loadStory(t, name).Reviews {
			f.allow(string(review))
		}
	}
	records, want := f.records(), slices.Collect(strings.Lines(string(released)))
	require.Len(t, records, len(want))
	for i := range want {
		golden.Contains(t, want[i], records[i].Line(), "time", "msg")
		var earlier record.Record
		require.NoError(t, json.Unmarshal([]byte(want[i]), &earlier))
		assert.Contains(t, records[i].Message, earlier.Message, "a message may gain a remark")
	}
}
