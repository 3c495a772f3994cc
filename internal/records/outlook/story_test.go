package outlook

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/logs"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/testing/teststage"
)

// The owner sends owned, and not free.
const (
	owned = ".spec.a"
	free  = ".spec.c"
	item  = `.spec.template.env[name="X"]`
	dev   = "dev/edit"
	bot   = "bot/sync"
)

type (
	stage = teststage.Stage
	tree  = teststage.Tree
)

// story is played on an object of the owner's. Each of want is a finding, as describe words it.
type story struct {
	play func(*stage)
	want []string
}

func later() { time.Sleep(90 * time.Second) }

// upgrade changes a field that no story is about, and so moves the time of the owner's entry.
func upgrade(s *stage) {
	later()
	s.Config["b"] = fmt.Sprint(s.Config["b"], "+")
	s.Reconcile()
}

// forgetLog leaves only the scans.
func forgetLog(s *stage) {
	s.Records = slices.DeleteFunc(s.Records, func(r *record.Record) bool { return r.ScanID == "" })
}

func check(t *testing.T, stories map[string]story) {
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := teststage.New(tree{"a": "1", "b": "1"})
				later()
				story.play(s)
				lines := slices.Collect(strings.Lines(s.Log()))
				require.Equal(t, story.want, describe(t, findingsIn(t, lines)), s.Log())
				assert.Equal(t, story.want, describe(t, findingsIn(t, jumbled(lines, rand.New(rand.NewPCG(1, 1))))), "shuffled, with repeats")
			})
		})
	}
}

func jumbled(lines []string, random *rand.Rand) []string {
	lines = slices.Clone(lines)
	for range len(lines) / 2 {
		lines = append(lines, lines[random.IntN(len(lines))])
	}
	random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	return lines
}

func objectsIn(t *testing.T, lines []string) []*history.ObjectHistory {
	store := history.NewStore()
	skips, err := logs.Read(strings.NewReader(strings.Join(lines, "")), store.Add)
	require.NoError(t, err)
	require.Zero(t, skips)
	_, objects := store.Finish()
	return slices.Collect(objects)
}

func findingsIn(t *testing.T, lines []string) (all []Prediction) {
	for _, object := range objectsIn(t, lines) {
		all = append(all, Of(object, nil)...)
	}
	return all
}

func describe(t *testing.T, findings []Prediction) (lines []string) {
	for _, f := range findings {
		require.NotEmpty(t, f.Evidence[0])
		line := strings.TrimSpace(fmt.Sprintf("%s/%s %s %s", f.User, f.Manager, f.Change, f.Path)) + ": " + string(f.Outlook)
		if f.Surviving() {
			line += ", surviving"
		}
		if f.Writes > 1 {
			line += fmt.Sprintf(", %d writes", f.Writes)
		}
		lines = append(lines, line)
	}
	return lines
}
