package render

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

func previewOf(t *testing.T, terminal Terminal, live, next string) string {
	encode := func(text string) json.RawMessage {
		encoded, err := json.Marshal(text)
		require.NoError(t, err)
		return encoded
	}
	previews := &preview.Previews{
		Components: []preview.Component{
			{
				ComponentName: preview.ComponentName{Component: "shop\x1b[8m"},
				Verdict:       preview.Undoes,
				Counts:        map[preview.Verdict]int{preview.Undoes: 1},
			},
		},
		Objects: []preview.ObjectVerdict{{Verdict: preview.Undoes, Kind: "ConfigMap", Name: "a", Validated: true, Fields: []preview.FieldEffect{
			{Path: ".data.a", Manager: "kubectl\x1b[8m", Effect: preview.Resets, Values: preview.Values{Live: encode(live), Next: encode(next)}},
		}}},
	}
	var text strings.Builder
	require.NoError(t, PreviewText(&text, previews, PreviewView{Terminal: terminal}))
	return text.String()
}

func TestAValueIsCutAroundItsChange(t *testing.T) {
	long := strings.Repeat("ä", 200)
	text := previewOf(t, Terminal{Width: 70}, long+"HOTFIX"+long, long+"CHART"+long)
	assert.Regexp(t, `live  …ä+HOTFIXä+…\n +next  …ä+CHARTä+…\n`, text)
	for line := range strings.Lines(text) {
		assert.LessOrEqual(t, utf8.RuneCountInString(strings.TrimSuffix(line, "\n")), 70, line)
	}
}

func TestAConfigFileShowsItsChangedLines(t *testing.T) {
	text := previewOf(t, Terminal{Width: 80}, "a = 1\nextra\nb = 5\nc = 3\n", "a = 1\nb = 2\nc = 3\n")
	assert.Regexp(t, `live  line 2: extra\n +live  line 3: b = 5\n +next  line 2: b = 2\n`, text)
	assert.NotContains(t, text, "c = 3")
}

func TestOnlyATerminalGetsEscapesAndOnlyOurOwn(t *testing.T) {
	assert.NotContains(t, previewOf(t, Terminal{Width: 80}, "\x1b[8m", "b"), "\x1b")
	coloured := previewOf(t, Terminal{Width: 80, Colour: true}, "\x1b[8m", "b")
	assert.Contains(t, coloured, "\x1b[33mundoes\x1b[0m")
	assert.NotContains(t, coloured, "\x1b[8m")
}

func TestTheTableSaysWhichVerdictIsAccepted(t *testing.T) {
	for want, counts := range map[string]map[preview.Verdict]int{
		"undoes: 2 (accepted), clean: 1":          {preview.Undoes: 2, preview.Clean: 1},
		"the run as a whole (accepted), clean: 1": {preview.Clean: 1},
	} {
		assert.Equal(t, want, countsText(preview.Component{Verdict: preview.Undoes, Accepted: true, Counts: counts}))
	}
}
