package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

func TestACommentFitsAndHasNoMarkupOfOthers(t *testing.T) {
	const hostile = "````\n@team [a](b) <img> | #1"
	previews := &preview.Previews{Notes: []string{hostile}}
	previews.Components = []preview.Component{{ComponentName: preview.ComponentName{Component: hostile}, Verdict: preview.Fails}}
	for i := range 3000 {
		previews.Objects = append(previews.Objects, preview.ObjectVerdict{
			Verdict: []preview.Verdict{preview.Fails, preview.Undoes}[min(i/2, 1)], Kind: "ConfigMap", Name: fmt.Sprint(hostile, i),
			Findings: preview.Findings{{Verdict: preview.Fails, Why: reason.Reason{Code: reason.Refused, Message: hostile}}},
			Fields:   []preview.FieldEffect{{Path: hostile, Manager: hostile, Effect: preview.Resets}},
		})
	}
	var comment strings.Builder
	require.NoError(t, PreviewMarkdown(&comment, previews, PreviewView{Gate: &Gate{Threshold: preview.Undoes}}))
	assert.LessOrEqual(t, comment.Len(), maxComment)
	assert.Equal(t, 2, strings.Count(comment.String(), "\nfails  ConfigMap"))

	var outside []string
	fence := ""
	for line := range strings.Lines(comment.String()) {
		switch line = strings.TrimSpace(line); {
		case fence == "" && strings.HasPrefix(line, "```"):
			fence = strings.TrimSuffix(line, "text")
		case fence == "" && line != "":
			outside = append(outside, line)
		case fence != "" && strings.HasPrefix(line, fence):
			fence = ""
		}
	}
	left := printable.Count(2998-strings.Count(comment.String(), "\nundoes  ConfigMap"), "object")
	require.Len(t, outside, 3)
	assert.Regexp(t, "^## fieldwatch: fails · component `[^`]*@team[^`]*`$", outside[0])
	assert.Regexp(t, `^<!-- fieldwatch:\w{16} -->$`, outside[2])
	assert.Contains(t, outside[1], left+" with the verdict `undoes`")
}

func TestUpdatesFitAScreenWithTheImageFirst(t *testing.T) {
	previews := &preview.Previews{}
	for i := range 200 {
		object := preview.ObjectVerdict{Verdict: preview.Updates, Kind: "StatefulSet", Name: fmt.Sprint("db-", i), RestartsPods: true}
		for _, path := range []string{".metadata.labels.v", ".spec.template.metadata.labels.v", fmt.Sprint(".spec.own", i),
			`.spec.template.spec.containers[name="db"].image`} {
			object.Fields = append(object.Fields,
				preview.FieldEffect{Path: path, Effect: preview.UpdatesField, Values: preview.Values{Live: []byte("16"), Next: []byte("17")}})
		}
		previews.Objects = append(previews.Objects, object)
	}
	var text strings.Builder
	require.NoError(t, PreviewText(&text, previews, PreviewView{}))
	lines := strings.Split(text.String(), "\n")
	assert.Less(t, len(lines), 25)
	assert.Equal(t, "  image      16 → 17  in 200 objects", lines[1])
	assert.Contains(t, lines, "  changes    the label v  16 → 17  in 200 objects")
	assert.Contains(t, text.String(), "and 190 more fields")
}

func TestACommentHasOnlyTheGistOfHelmsMessage(t *testing.T) {
	why := reason.Reason{Code: reason.OwnDryRunFails, Message: "the whole", Gist: "the place"}
	previews := &preview.Previews{Components: []preview.Component{{Findings: preview.Findings{{Verdict: preview.Fails, Why: why}}}}}
	var comment strings.Builder
	require.NoError(t, PreviewMarkdown(&comment, previews, PreviewView{}))
	assert.Contains(t, comment.String(), why.Gist)
	assert.NotContains(t, comment.String(), why.Message)
}

func TestTheSummaryNamesEachDeletionAndEachKeyOfASecret(t *testing.T) {
	secret := preview.ObjectVerdict{Verdict: preview.Updates, Kind: "Secret", Name: "db"}
	previews := &preview.Previews{}
	for i := range 30 {
		secret.Fields = append(secret.Fields, preview.FieldEffect{Path: fmt.Sprint(".data.key", i), Effect: preview.UpdatesField})
		previews.Objects = append(previews.Objects,
			preview.ObjectVerdict{Verdict: preview.Updates, Fate: preview.Deleted, Kind: "Service", Name: fmt.Sprint("gone", i)})
	}
	previews.Objects = append(previews.Objects, secret)
	var text strings.Builder
	require.NoError(t, PreviewText(&text, previews, PreviewView{}))
	assert.Equal(t, 30, strings.Count(text.String(), "gone"))
	assert.Equal(t, 30, strings.Count(text.String(), "key"))
}

func TestDiffsAreFoldedIntoTheRoomThatIsLeft(t *testing.T) {
	previews := &preview.Previews{}
	for i := range 100 {
		previews.Objects = append(previews.Objects, preview.ObjectVerdict{
			Verdict: preview.Updates, Kind: "ConfigMap", Name: fmt.Sprint("</code><img>", i), Diff: strings.Repeat("+```</details>\n", 100),
		})
	}
	var comment strings.Builder
	require.NoError(t, PreviewMarkdown(&comment, previews, PreviewView{}))
	assert.LessOrEqual(t, comment.Len(), maxComment)
	assert.Contains(t, comment.String(), "<summary><code>ConfigMap &lt;/code&gt;&lt;img&gt;0 (changed)</code></summary>\n\n````diff\n")
	assert.Regexp(t, `Left out for length: .*\d+ diffs`, comment.String())
}

func TestEachGateHasAMarkerOfItsOwn(t *testing.T) {
	assert.NotEqual(t, Place{Context: "prod", Component: "shop"}.marker(), Place{Context: "staging", Component: "shop"}.marker())
}
