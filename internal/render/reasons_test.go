package render

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/reason"
)

func TestEveryReasonHasOneSentence(t *testing.T) {
	source, err := os.ReadFile("../reason/codes.go")
	require.NoError(t, err)
	var declared []reason.Code
	for _, match := range regexp.MustCompile(`Code = "(.*)"`).FindAllSubmatch(source, -1) {
		declared = append(declared, reason.Code(match[1]))
	}
	worded := slices.AppendSeq(slices.Collect(maps.Keys(sentences)), maps.Keys(habits.Sentences))
	assert.ElementsMatch(t, declared, worded)
}

func TestAReasonsNamesStayText(t *testing.T) {
	why := reason.Reason{Code: reason.Unread, About: "{objects}", Message: "{about}"}
	assert.Equal(t, "Could not read {objects}: {about}", Sentence(why))
}

func TestTheDocsHaveEachFindingsCode(t *testing.T) {
	source, err := os.ReadFile("../reason/codes.go")
	require.NoError(t, err)
	page, err := os.ReadFile("../../docs/findings.md")
	require.NoError(t, err)
	ofFindings, _, isCut := strings.Cut(string(source), "// Why any revert leaves a field.")
	require.True(t, isCut)
	for _, match := range regexp.MustCompile(`Code = "(.*)"`).FindAllStringSubmatch(ofFindings, -1) {
		assert.True(t, strings.Contains(string(page), "`"+match[1]+"`"), match[1])
	}
}
