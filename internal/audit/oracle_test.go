package audit_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/fieldwatch/fieldwatch/internal/audit"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/rawjson"
	"github.com/fieldwatch/fieldwatch/policies"
)

var (
	oracleSteps = flag.Int("oracle.steps", 3000, "how many random writes to check")
	oracleSeed  = flag.Uint64("oracle.seed", 1, "the seed of the first object")
)

const stepsPerObject = 50

// TestRecordsAgreeWithKubernetesFieldManager lets several managers write at
// random through the API server's own field manager, and checks every record.
func TestRecordsAgreeWithKubernetesFieldManager(t *testing.T) {
	manager, seen := newFieldManager(t), map[string]int{}
	// The bubble's clock makes the entries' times, and so the run, repeatable.
	synctest.Test(t, func(t *testing.T) {
		for seed := range uint64(*oracleSteps / stepsPerObject) {
			w := world{t: t, seed: *oracleSeed + seed, manager: manager, seen: seen}
			w.generator = generator{rand.New(rand.NewPCG(w.seed, 0))}
			w.run()
		}
	})
	t.Log(seen)
	for _, kind := range []string{
		"unexpected-write", "reclaimed", "added", "modified", "removed", "claimed", "taken", "shared", "unknown", "none",
		"reset", "name recovered", "name unknown", "injection", "ancient-changes", "before-first-apply",
	} {
		assert.Positive(t, seen[kind], "the generator never made: %s", kind)
	}
}

// world is one object and its writers.
type world struct {
	generator
	t       *testing.T
	seed    uint64
	manager *managedfields.FieldManager
	live    *unstructured.Unstructured
	seen    map[string]int
	// listed and parsed are the live object again, kept from the last step.
	listed listings
	parsed *ownership.Object
}

// step is what the generator knows about a write.
type step struct {
	manager                string
	applied, named, wiping bool
}

func (w *world) run() {
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(widgetKind)
	created, err := w.manager.Apply(empty, w.configuration(), "owner", true)
	require.NoError(w.t, err)
	w.live = stored(created)
	w.listed, w.parsed = listingsOf(w.live), w.parse(w.live)
	writers := []int{3, 40}[w.IntN(2)] // Many writers overflow into ancient-changes.
	for done := 0; done < stepsPerObject; {
		if w.chance(30) {
			time.Sleep(time.Second)
		}
		s := step{manager: fmt.Sprint("writer-", w.IntN(writers)), applied: w.chance(120 / writers)}
		if w.chance(20) {
			s.applied = w.chance(80)
			s.manager = map[bool]string{true: "owner", false: "owner-updater"}[s.applied]
		}
		s.named, s.wiping = s.applied || w.chance(50), !s.applied && w.chance(2)
		if after := w.write(s); after != nil {
			w.check(s, after)
			done++
		}
	}
}

// write returns nil when an apply is refused for its conflicts.
func (w *world) write(s step) *unstructured.Unstructured {
	if s.applied {
		after, err := w.manager.Apply(w.live.DeepCopy(), w.configuration(), s.manager, isOwner(s.manager) || w.chance(70))
		if err != nil {
			require.ErrorContains(w.t, err, "conflict")
			return nil
		}
		return stored(after)
	}
	edited := w.edited(w.live)
	if s.wiping {
		edited = w.live.DeepCopy()
		// A wipe leaves only the old entries to show what is atomic, so it changes nothing that they do not show.
		if value := w.scalar(); len(w.listed.holders(nil)[".spec"+inside]) > 0 {
			require.NoError(w.t, unstructured.SetNestedField(edited.Object, value, "spec", "scalar"))
		}
		edited.SetManagedFields([]metav1.ManagedFieldsEntry{{}})
	}
	after, err := w.manager.Update(w.live.DeepCopy(), edited, s.manager)
	require.NoError(w.t, err)
	return stored(after)
}

func (w *world) check(s step, after *unstructured.Unstructured) {
	was, is := w.listed, listingsOf(after)
	did := truth{
		writer: s.manager, applied: s.applied, changes: map[string]ownership.ChangeKind{},
		before: was.holders(nil), after: is.holders(nil), lost: was.holders(is),
	}
	did.compare("", ".spec", w.live.Object["spec"], after.Object["spec"])
	want := w.expect(s, &did)

	// A mutating webhook runs after the field manager. On an untracked object nobody could tell.
	if content, _ := after.Object["spec"].(tree); len(content) > 0 && len(did.after) > 0 && len(did.after[".spec.injected"]) == 0 && w.chance(10) {
		content["injected"] = w.scalar()
		w.seen["injection"]++
	}
	write := &audit.Write{Operation: audit.Update, User: "someone", Before: w.parsed, After: w.parse(after)}
	if s.named {
		write.Manager = s.manager
	}
	if isOwner(s.manager) {
		write.User = "the-owner"
	}
	records, err := audit.Judge(write, oraclePolicy)
	require.NoError(w.t, err)
	if got := verdicts(records); !slices.Equal(verdicts(want), got) {
		w.t.Errorf("seed %d, %+v\nwant:   %s\ngot:    %s\nbefore: %s\nafter:  %s", w.seed, s, verdicts(want), got, w.encode(w.live), w.encode(after))
		w.seen["disagreements"]++
		require.Less(w.t, w.seen["disagreements"], 10)
	}
	for _, entry := range after.GetManagedFields() {
		if !strings.HasPrefix(entry.Manager, "writer") {
			w.seen[entry.Manager]++
		}
	}
	w.live, w.listed, w.parsed = after, is, write.After
}

func verdicts(records []audit.Record) (lines []string) {
	for _, r := range records {
		lines = append(lines, fmt.Sprint(r.Event, " by ", r.Manager, ": ", r.Overlap, " reset=", r.TrackingReset, r.Fields))
	}
	return lines
}

var oraclePolicy = &policies.FieldPolicy{Spec: policies.FieldPolicySpec{
	Managed: policies.Managed{Markers: policies.Markers{Labels: []string{"managed"}}},
	Owner:   policies.Owner{Managers: []string{"owner*"}, Users: []string{"the-owner"}},
}}

func (w *world) expect(s step, did *truth) []audit.Record {
	tracked := len(did.before) > 0
	want := audit.Record{Event: audit.UnexpectedWrite, Overlap: audit.NoOverlap, TrackingReset: s.wiping && tracked}
	// Without a name in the request, the only witness is an entry that holds what was set.
	for path, kind := range did.changes {
		if kind != ownership.Removed && slices.Contains(did.after[path], s.manager) {
			want.Manager = s.manager
		}
	}
	if s.named {
		want.Manager = s.manager
	}
	want.Fields = did.fields(want.Manager, tracked)
	for _, field := range want.Fields {
		want.Overlap = audit.Graver(want.Overlap, field.Overlap)
	}
	if want.TrackingReset && slices.ContainsFunc(did.before[".spec"], isOwner) {
		want.Overlap = audit.Taken
	}
	if isOwner(s.manager) {
		want = reclaimedPart(want)
	}
	if len(want.Fields) == 0 && !want.TrackingReset {
		return nil
	}
	w.count(s, want)
	return []audit.Record{want}
}

func reclaimedPart(write audit.Record) audit.Record {
	reclaimed := audit.Record{Event: audit.Reclaimed, Manager: write.Manager}
	for _, field := range write.Fields {
		if field.Change != ownership.Claimed && slices.ContainsFunc(field.Others, func(other string) bool { return !isOwner(other) }) {
			field.Overlap = ""
			reclaimed.Fields = append(reclaimed.Fields, field)
		}
	}
	return reclaimed
}

func (w *world) count(s step, want audit.Record) {
	w.seen[string(want.Event)]++
	for _, field := range want.Fields {
		w.seen[string(field.Change)]++
		w.seen[string(field.Overlap)]++
	}
	if want.TrackingReset {
		w.seen["reset"]++
	}
	if !s.named {
		w.seen[map[bool]string{true: "name unknown", false: "name recovered"}[want.Manager == ""]]++
	}
}

func (w *world) encode(object *unstructured.Unstructured) string {
	marked := object.DeepCopy()
	marked.SetLabels(map[string]string{"managed": "true"})
	encoded, err := json.Marshal(marked)
	require.NoError(w.t, err)
	return string(encoded)
}

func (w *world) parse(object *unstructured.Unstructured) *ownership.Object {
	value, err := rawjson.Index(w.encode(object))
	require.NoError(w.t, err)
	parsed, err := ownership.Parse(value)
	require.NoError(w.t, err)
	return parsed
}
