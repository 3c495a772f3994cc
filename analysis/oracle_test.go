package analysis_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/testing/testfields"
	"github.com/fieldwatch/fieldwatch/internal/testing/testsize"
)

var (
	oracleSteps = flag.Int("oracle.steps", 4000, "how many random writes to check")
	oracleSeed  = flag.Uint64("oracle.seed", 1, "the seed of the first object")
)

const stepsPerObject = 50

// TestFindingsAgreeWithKubernetesFieldManager lets several managers write at
// random through the API server's own field manager, and checks every finding.
func TestFindingsAgreeWithKubernetesFieldManager(t *testing.T) {
	server, seen := testfields.NewServer(widgets), map[string]int{}
	// The bubble's clock makes the entries' times, and so the run, repeatable.
	synctest.Test(t, func(t *testing.T) {
		for seed := range uint64(testsize.Of(*oracleSteps) / stepsPerObject) {
			w := world{t: t, seed: *oracleSeed + seed, server: server, seen: seen}
			w.generator = generator{rand.New(rand.NewPCG(w.seed, 0))}
			w.run()
		}
	})
	t.Log(seen)
	for _, kind := range []string{
		"unexpected-write", "contested", "reclaimed", "tracking-lost", "field-not-allowed", "CREATE", "status",
		"added", "modified", "removed", "claimed", "reassigned", "taken", "shared", "unknown", "none", "another version's path",
		"reset", "cause unknown", "name recovered", "name unknown", "injection", "ancient-changes", "before-first-apply",
	} {
		assert.Positive(t, seen[kind], "the generator never made: %s", kind)
	}
}

// world is one object and its writers.
type world struct {
	generator
	t      *testing.T
	seed   uint64
	server *testfields.Server
	live   *unstructured.Unstructured
	seen   map[string]int
}

// step is what the generator knows about a write.
type step struct {
	manager, version, subresource   string
	applied, named, wiping, editing bool
}

func (w *world) run() {
	writers := []int{4, 40}[w.IntN(2)] // Many writers overflow into ancient-changes.
	secondVersion := []int{0, 30}[w.IntN(2)]
	for done := 0; done < stepsPerObject; {
		if w.chance(30) {
			time.Sleep(time.Second)
		}
		s := w.nextStep(writers)
		if w.chance(secondVersion) {
			s.version = "v2"
		}
		if after := w.write(s); after != nil {
			w.check(s, after)
			done++
		}
	}
}

func (w *world) nextStep(writers int) step {
	s := step{manager: fmt.Sprint("writer-", w.IntN(writers)), version: "v1", applied: w.chance(120 / writers)}
	if w.chance(20) || w.live == nil && w.chance(70) {
		s.applied = w.chance(80)
		s.manager = map[bool]string{true: "owner", false: "owner-updater"}[s.applied]
	}
	s.named = s.applied || w.chance(50)
	switch entries := w.entries(); {
	case s.applied || w.live == nil:
	case w.chance(2):
		s.wiping = true
	case w.chance(8):
		s.subresource = "status"
	case w.chance(15) && entries > 0 && entries < 9:
		// Past that, a lost hold cannot be told from one that was folded into ancient-changes.
		s.editing, s.manager = true, s.manager+"-editor"+fmt.Sprint(w.IntN(1000))
	}
	return s
}

func (w *world) entries() int {
	if w.live == nil {
		return 0
	}
	return len(w.live.GetManagedFields())
}

// write returns nil when an apply is refused for its conflicts.
func (w *world) write(s step) *unstructured.Unstructured {
	request := testfields.Request{Manager: s.manager, Subresource: s.subresource, Apply: s.applied, Force: isOwner(s.manager) || w.chance(70)}
	if s.applied || w.live == nil {
		request.Object = w.configuration(s.version)
	} else {
		request.Object = w.update(s, w.server.As(w.live, s.version))
	}
	after, err := w.server.Write(w.live, request)
	if err != nil {
		require.ErrorContains(w.t, err, "conflict")
		return nil
	}
	after.SetUID("uid")
	return after
}

func (w *world) update(s step, object *unstructured.Unstructured) *unstructured.Unstructured {
	switch {
	case s.subresource != "":
		object.Object["status"] = tree{"phase": w.scalar()}
	case s.wiping:
		// A wipe leaves only the old entries to show what is atomic, so it changes nothing that they do not show.
		if value := w.scalar(); len(listingsOf(object).holders(nil)[".spec"+inside]) > 0 {
			require.NoError(w.t, unstructured.SetNestedField(object.Object, value, "spec", "scalar"))
		}
		object.SetManagedFields([]metav1.ManagedFieldsEntry{{}})
	case s.editing:
		object.SetManagedFields(w.editedEntries(object.GetManagedFields()))
		if w.chance(50) {
			require.NoError(w.t, unstructured.SetNestedField(object.Object, w.scalar(), "spec", "scalar"))
		}
	default:
		return w.edited(object)
	}
	return object
}

func (w *world) check(s step, after *unstructured.Unstructured) {
	write := analysis.Write{User: "someone", Subresource: s.subresource, Time: time.Now()}
	before := &unstructured.Unstructured{}
	if w.live != nil {
		before = w.server.As(w.live, s.version)
		write.Before = marked(before)
	}
	did := truth{step: s, was: listingsOf(before), is: listingsOf(after), changes: map[string]analysis.Change{}}
	did.before, did.after, did.lost = did.was.holders(nil), did.is.holders(nil), did.was.holders(did.is)
	for _, key := range []string{"spec", "status"} {
		did.compare("", "."+key, before.Object[key], after.Object[key])
	}
	want := expectation{truth: &did, old: before, now: after}.findings()
	w.count(s, want, after)

	// A mutating webhook runs after the field manager. On an untracked object nobody could tell.
	content, _ := after.Object["spec"].(tree)
	if len(did.after[".spec"+inside]) > 0 && content != nil &&
		len(did.before[".spec.injected"])+len(did.after[".spec.injected"]) == 0 &&
		w.chance(10) {
		content["injected"] = w.scalar()
		w.seen["injection"]++
	}
	write.After = marked(after)
	if s.named {
		write.Manager = s.manager
	}
	if isOwner(s.manager) {
		write.User = "the-owner"
	}
	got, err := analysis.Judge(w.t.Context(), write, oraclePolicy)
	require.NoError(w.t, err)
	if !slices.Equal(verdicts(want), verdicts(got)) {
		w.t.Errorf("seed %d, %+v\nwant:   %s\ngot:    %s\nbefore: %s\nafter:  %s",
			w.seed, s, verdicts(want), verdicts(got), encode(before), encode(after))
		w.seen["disagreements"]++
		require.Less(w.t, w.seen["disagreements"], 10)
	}
	// Where nobody holds anything, the shape of a value is unknown, as docs/limits.md says. So such an edit is checked, and not stored.
	isOrphan := func(path string) bool { return did.after[path] == nil }
	if !s.editing || !slices.ContainsFunc(slices.Collect(maps.Keys(did.before)), isOrphan) {
		w.live = after
	}
}

func verdicts(findings []analysis.Finding) (lines []string) {
	for _, f := range findings {
		line := fmt.Sprint(f.Event, " ", f.Reason, " by ", f.Manager, ": ",
			f.Overlap, " reset=", f.TrackingReset, " unknown=", f.ResetCauseUnknown)
		for _, field := range f.Fields {
			line += fmt.Sprint(" | ", field.Change, " ", field.Path, " ", field.Overlap, " ", slices.Sorted(slices.Values(field.Holders)))
		}
		lines = append(lines, line)
	}
	return lines
}

func (w *world) count(s step, want []analysis.Finding, after *unstructured.Unstructured) {
	for _, entry := range after.GetManagedFields() {
		if entry.Manager == "ancient-changes" || entry.Manager == "before-first-apply" {
			w.seen[entry.Manager]++
		}
	}
	for _, f := range want {
		words := []string{string(f.Event), string(f.Reason), string(f.Operation), s.subresource}
		for _, field := range f.Fields {
			words = append(words, string(field.Change), string(field.Overlap))
			if field.APIVersion != "" {
				words = append(words, "another version's path")
			}
		}
		for word, applies := range map[string]bool{
			"reset":          f.TrackingReset,
			"cause unknown":  f.ResetCauseUnknown,
			"name recovered": !s.named && f.Manager != "",
			"name unknown":   f.Manager == "",
		} {
			if applies {
				words = append(words, word)
			}
		}
		for _, word := range words {
			w.seen[word]++
		}
	}
}

func marked(object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	object.SetLabels(map[string]string{"managed": "true"})
	return object
}

func encode(object *unstructured.Unstructured) string {
	encoded, _ := json.Marshal(object.Object)
	return string(encoded)
}
