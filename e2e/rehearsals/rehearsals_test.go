package rehearsals

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/render"
)

var (
	rounds    = flag.Uint64("rounds", 2, "how many releases to edit for each owner; every second one also changes its manifests")
	firstSeed = flag.Uint64("rounds.seed", 0, "the seed of the first round")
	size      = flag.Int("rounds.objects", len(templates), "how many objects each release has")
)

// tally counts what happened, so that a test which checks nothing cannot pass.
type tally map[string]int

func TestRehearsalsComeTrue(t *testing.T) {
	counts := tally{}
	for _, o := range owners {
		for seed := *firstSeed; seed < *firstSeed+*rounds; seed++ {
			t.Run(fmt.Sprintf("%s/%d", o.name, seed), func(t *testing.T) { playRound(t, o, seed, counts) })
		}
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%5d %s", counts[name], name)
	}
	for shape := range edits {
		assert.Positive(t, counts["edit: "+shape], shape)
	}
	for _, name := range []string{
		"verdict: fails",
		"verdict: undoes",
		"verdict: leaves",
		"action: hand-over",
		"action: remove",
		"action: restore",
		"mended a failing apply",
		"conflicts compared",
		"reverted at once",
		"undone",
	} {
		assert.Positive(t, counts[name], name)
	}
	edited := float64(counts["edited objects"])
	assert.LessOrEqual(t, float64(counts["verdict: unknown"])/edited, 0.06)
	assert.LessOrEqual(t, float64(counts["no plan"])/edited, 0.01)
	assert.LessOrEqual(t, float64(counts["objects with a field left"])/edited, 0.15)
}

// round has three copies of one release.
// Two are edited alike, and one of those gets the plan's script. The third shows what the owner wants.
type round struct {
	*testing.T
	counts                     tally
	unpatched, patched, intact release
	version                    int
	// These say how the round reverts.
	isNow, usesScript, undoes, leavesAdditions bool
	// pristine are the objects as they were installed, and wanted as the owner's next apply makes them without any edit.
	pristine, wanted, edited []tree
	stories                  [][]string
}

func playRound(t *testing.T, o owner, seed uint64, counts tally) {
	random := rand.New(rand.NewPCG(seed, uint64(len(o.name)+len(o.flags))))
	kinds := make([]int, *size)
	for i := range kinds {
		kinds[i] = i % len(templates)
	}
	newRelease := func(suffix string) release {
		r := release{T: t, owner: o, namespace: fmt.Sprintf("%s-%d-%s", o.name, seed, suffix), kinds: kinds, dir: t.TempDir()}
		r.install()
		return r
	}
	r := &round{T: t, counts: counts, unpatched: newRelease("a"), patched: newRelease("b"), intact: newRelease("c"), version: 1 + int(seed%2)}
	ways := seed/2 + seed + uint64(slices.IndexFunc(owners, func(other owner) bool { return other.name == o.name }))
	r.isNow = ways%2 == 0
	r.undoes = ways%4 < 2
	r.leavesAdditions = ways%3 == 0
	// The plans that are compared are saved ones, and with --now only those leave out a Secret's values as the script does.
	r.usesScript = r.isNow || seed%4 == 3
	r.pristine = r.intact.snapshot()
	r.checkHealthyRelease()
	r.editObjects(random)
	r.edited = r.unpatched.snapshot()
	require.Equal(t, r.edited, r.patched.snapshot(), "the two copies are edited alike")

	previews, plans := r.previewOf(r.unpatched), r.planOf(r.patched)
	failed, applied := r.unpatched.apply(r.version), r.unpatched.snapshot()
	r.checkPreviews(previews, failed, applied)
	r.checkPlans(plans, failed, applied)
}

func (r *round) editObjects(random *rand.Rand) {
	r.stories = make([][]string, len(r.pristine))
	for object := range r.stories {
		wanted := 1 + random.IntN(3)
		for attempt := 0; attempt < 40 && len(r.stories[object]) < wanted; attempt++ {
			seed := random.Uint64()
			if shape, story := r.unpatched.edit(object, seed); story != "" {
				r.patched.edit(object, seed)
				r.stories[object] = append(r.stories[object], story)
				r.counts["edit: "+cmp.Or(shape, "only a claim")]++
			}
		}
		r.counts["edited objects"] += min(1, len(r.stories[object]))
	}
}

// about tells an object's story, for the message of a failure.
func (r *round) about(object int, said any, more string) string {
	encoded, _ := json.Marshal(said)
	return fmt.Sprintf("%s %s, manifest %d\n  %s\n  fieldwatch: %.2500s\n  %.600s",
		r.pristine[object]["kind"], r.unpatched.nameOf(object), r.version,
		strings.Join(r.stories[object], "\n  "), encoded, more)
}

func (r *round) previewOf(of release) map[int]preview.ObjectVerdict {
	result := of.fieldwatch(r.version, "preview", "-o", "json", "--exit-code", "--show-values")
	var previews preview.Previews
	require.NoError(r, json.Unmarshal([]byte(result.Stdout), &previews), result.Stderr)
	byObject, wantedCode, judged := map[int]preview.ObjectVerdict{}, 0, 0
	for _, object := range previews.Objects {
		if strings.HasSuffix(object.Name, of.namespace) {
			byObject[numberOf(object.Name)] = object
		}
		if object.Verdict == preview.Fails || object.Verdict == preview.Undoes {
			wantedCode = 1
		} else if object.Verdict == preview.Unknown && wantedCode == 0 {
			wantedCode = 2
		}
	}
	for _, component := range previews.Components {
		for _, count := range component.Counts {
			judged += count
		}
	}
	assert.Equal(r, len(of.kinds), judged, "each object has a verdict")
	assert.Equal(r, wantedCode, result.ExitCode, result.Stderr)
	return byObject
}

func (r *round) planOf(of release) map[int]plan.Plan {
	result := of.fieldwatch(r.version, r.withChoice("plan", "-o", "json")...)
	var plans plan.Plans
	require.NoError(r, json.Unmarshal([]byte(result.Stdout), &plans), result.Stderr)
	byObject := map[int]plan.Plan{}
	for _, p := range plans.Plans {
		byObject[numberOf(p.Name)] = p
	}
	return byObject
}

// checkHealthyRelease also upgrades the copy that nobody edits.
func (r *round) checkHealthyRelease() {
	previews := r.previewOf(r.intact)
	r.intact.apply(r.version)
	r.wanted = r.intact.snapshot()
	for object, after := range r.wanted {
		said := previews[object]
		isChanged := !reflect.DeepEqual(r.pristine[object], after)
		assert.Equal(r, isChanged, said.Verdict != "", "%+v", said)
		assert.Contains(r, []preview.Verdict{"", preview.Updates, preview.Unknown}, said.Verdict, "%+v", said)
	}
}

// hasFailed takes fieldwatch's word for an object that stayed as it was, as often as Helm failed without naming one.
func (f *failures) hasFailed(object int, isForetold, isUnchanged bool) bool {
	if !f.objects[object] && f.nameless > 0 && isForetold && isUnchanged {
		f.objects[object] = true
		f.nameless--
	}
	return f.objects[object]
}

func (r *round) checkPreviews(previews map[int]preview.ObjectVerdict, failed failures, applied []tree) {
	for object, after := range applied {
		said, before := previews[object], r.edited[object]
		if said.Verdict == "" {
			said.Verdict = preview.Clean
		}
		r.counts["verdict: "+string(said.Verdict)]++
		changes := differences(before, after)
		story := r.about(object, said, fmt.Sprint("changed: ", changes, " ", failed.textOn(r.unpatched.nameOf(object))))
		hasFailed := failed.hasFailed(object, said.Verdict == preview.Fails, reflect.DeepEqual(before, after))
		r.checkVerdict(said.Verdict, hasFailed, object, before, after, story)
		if said.Verdict == preview.Unknown && said.Reason != render.Sentence(reason.Reason{Code: reason.MayBeNew}) {
			continue
		}
		if hasFailed {
			r.checkFailure(said, failed.conflictsOn(r.unpatched.nameOf(object)), object, story)
			continue
		}
		assert.Equal(r, restartsPods(before, after), said.RestartsPods, "pods restart: %s", story)
		for _, field := range said.Fields {
			r.checkField(field, before, after, story)
		}
		for _, path := range changes {
			isListed := slices.ContainsFunc(said.Fields,
				func(f preview.FieldEffect) bool { return f.Effect != preview.LeavesField && isRelated(f.Path, path) })
			assert.True(r, isListed, "%s changes unannounced: %s", path, story)
		}
	}
	assert.Zero(r, failed.nameless, failed.text)
}

// checkFailure requires the very conflicts of the real error, with the values that force would swap. Any other field stays as it is.
func (r *round) checkFailure(said preview.ObjectVerdict, actual []conflict, object int, story string) {
	var foretold []conflict
	for _, field := range said.Fields {
		after := r.edited[object]
		if field.Effect == preview.Conflicts {
			foretold, after = append(foretold, conflict{path: field.Path, manager: field.Manager}), r.wanted[object]
		}
		r.checkValues(field, valuesAt(r.edited[object], field.Path), valuesAt(after, field.Path), story)
	}
	assert.ElementsMatch(r, actual, foretold, "the conflicts: %s", story)
	r.counts["conflicts compared"] += len(actual)
}

func (f *failures) textOn(name string) string {
	_, text, _ := strings.Cut(f.text, name)
	return text
}

func (r *round) checkVerdict(verdict preview.Verdict, hasFailed bool, object int, before, after tree, story string) {
	if verdict == preview.Unknown {
		return
	}
	if !assert.Equal(r, hasFailed, verdict == preview.Fails, "the apply fails: %s", story) || hasFailed {
		return
	}
	isChanged, edits := !reflect.DeepEqual(before, after), differences(r.pristine[object], before)
	undone := slices.DeleteFunc(differences(before, after), func(path string) bool { return !slices.Contains(edits, path) })
	switch verdict {
	case preview.Undoes:
		assert.True(r, isChanged && !reflect.DeepEqual(r.pristine[object], before), "nothing is undone: %s", story)
	case preview.Clean:
		assert.False(r, isChanged, "it is not clean: %s", story)
	case preview.Updates:
		assert.True(r, isChanged, "nothing is updated: %s", story)
		fallthrough
	default:
		assert.Empty(r, undone, "an edit is undone: %s", story)
	}
}

func (r *round) checkField(field preview.FieldEffect, before, after tree, story string) {
	was, is := valuesAt(before, field.Path), valuesAt(after, field.Path)
	if isUntouchable(field.Path) {
		return
	}
	assert.Equal(r, field.Effect == preview.LeavesField, reflect.DeepEqual(was, is), "%s %s: %s", field.Effect, field.Path, story)
	switch field.Effect {
	case preview.Removes:
		assert.Empty(r, is, "removes %s: %s", field.Path, story)
	case preview.Restores:
		assert.Empty(r, was, "restores %s: %s", field.Path, story)
	}
	r.checkValues(field, was, is, story)
}

func (r *round) checkValues(field preview.FieldEffect, was, is []any, story string) {
	if field.Withheld || field.Reordered || isUntouchable(field.Path) {
		return
	}
	for shown, values := range map[*json.RawMessage][]any{&field.Live: was, &field.Next: is} {
		switch len(values) {
		case 0:
			assert.Nil(r, *shown, "%s: %s", field.Path, story)
		case 1:
			assert.Equal(r, values[0], r.unpatched.normalized(*shown), "%s: %s", field.Path, story)
		default:
			assert.Equal(r, values, r.unpatched.normalized(*shown), "%s: %s", field.Path, story)
		}
	}
}
