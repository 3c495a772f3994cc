package render

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

func TestAConsentNamesAllThatItGivesUp(t *testing.T) {
	object := func(verdict preview.Verdict, code reason.Code) preview.ObjectVerdict {
		return preview.ObjectVerdict{Kind: "ConfigMap", Name: "a", Verdict: verdict, Findings: preview.Findings{{Verdict: verdict, Code: code}}}
	}
	drifted := object(preview.Leaves, reason.LeavesField)
	deleted := object(preview.Undoes, reason.CreatesAgain)
	for _, row := range []struct {
		objects []preview.ObjectVerdict
		want    string
	}{
		{[]preview.ObjectVerdict{object(preview.Unknown, reason.MayPrune)}, "what could not be checked, if you know it to be right"},
		{[]preview.ObjectVerdict{drifted, drifted}, "that these differences stay"},
		{[]preview.ObjectVerdict{deleted}, "that the run puts back what someone has removed"},
		{[]preview.ObjectVerdict{drifted, object(preview.Destroys, reason.LosesClaims)}, "the loss, and that these differences stay"},
	} {
		var text strings.Builder
		view := PreviewView{Gate: &Gate{Threshold: preview.Leaves}}
		require.NoError(t, PreviewText(&text, &preview.Previews{Objects: row.objects}, view))
		assert.Contains(t, text.String(), "  Accept "+row.want+". Add this to the command:\n")
	}
}
