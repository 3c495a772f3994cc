package outlook

import (
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const pinnedStories = 2000

// answers has a line for each finding of the pinned stories, from the log, the scans and both.
func answers(t *testing.T) string {
	var all strings.Builder
	for seed := uint64(1); seed <= pinnedStories; seed++ {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(seed, false)
			w.play()
			for _, input := range inputsOf(w.Records) {
				for _, line := range describe(t, findingsIn(t, linesOf(input.records))) {
					fmt.Fprintln(&all, seed, input.name, line)
				}
			}
		})
	}
	return all.String()
}

// outlooksIn has each outlook under its story, input, writer and path.
func outlooksIn(answers string) map[string]string {
	outlooks := map[string]string{}
	for line := range strings.Lines(answers) {
		finding, rest, _ := strings.Cut(line, ": ")
		outlook, _, _ := strings.Cut(strings.TrimSpace(rest), ",")
		words := strings.Fields(finding)
		if len(words) == 5 {
			words = slices.Delete(words, 3, 4)
		}
		outlooks[strings.Join(words, " ")] = outlook
	}
	return outlooks
}

// TestAnswersStayAsReleased bounds how far the answers may move from those of 216616a. TestOutlooksComeTrue checks that they are true.
func TestAnswersStayAsReleased(t *testing.T) {
	file, err := os.Open("testdata/answers-216616a.txt.gz")
	require.NoError(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	require.NoError(t, err)
	pinned, err := io.ReadAll(unzipped)
	require.NoError(t, err)

	released, now := outlooksIn(string(pinned)), outlooksIn(answers(t))
	all := maps.Clone(released)
	maps.Copy(all, now)
	moves := map[string][]string{}
	for _, finding := range slices.Sorted(maps.Keys(all)) {
		if released[finding] != now[finding] {
			move := released[finding] + " → " + now[finding]
			moves[move] = append(moves[move], finding)
		}
	}
	moved := 0
	for _, move := range slices.Sorted(maps.Keys(moves)) {
		t.Logf("%4d %s, as in %q", len(moves[move]), move, moves[move][:min(3, len(moves[move]))])
		// A fight now ends with its object.
		if !strings.HasPrefix(move, string(Fight)) {
			moved += len(moves[move])
		}
	}
	t.Logf("%d of %d answers have moved", moved, len(all))
	assert.LessOrEqual(t, 200*moved, len(all), "at most 1 answer in 200 may move")
}
