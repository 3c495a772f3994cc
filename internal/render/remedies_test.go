package render

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

func TestAConsentSaysTheGravestThingThatItGivesUp(t *testing.T) {
	object := func(verdict preview.Verdict, fate preview.Fate) preview.ObjectVerdict {
		return preview.ObjectVerdict{Kind: "ConfigMap", Name: "a", Verdict: verdict, Fate: fate, Findings: preview.Findings{{Verdict: verdict}}}
	}
	drifted := object(preview.Leaves, "")
	deleted := object(preview.Undoes, preview.Created)
	for want, objects := range map[string][]preview.ObjectVerdict{
		"Accept what could not be checked":                           {object(preview.Unknown, "")},
		"Accept that these differences stay":                         {drifted},
		"Accept that the run creates again what someone has deleted": {drifted, deleted},
		"Accept the loss":                                            {deleted, object(preview.Destroys, preview.Deleted), drifted},
	} {
		var text strings.Builder
		view := PreviewView{Gate: &Gate{Threshold: preview.Leaves}}
		require.NoError(t, PreviewText(&text, &preview.Previews{Objects: objects}, view))
		assert.Contains(t, text.String(), want)
	}
}
