package revert_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/revert"
	"github.com/fieldwatch/fieldwatch/internal/testing/testfields"
	"github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

const (
	container = `.spec.template.spec.containers[name="app"]`
	workload  = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, spec: {replicas: 2, minReadySeconds: 1, " +
		"template: {spec: {containers: [{name: app, image: 'app:1', env: [{name: A, value: a}, {name: B, value: b}]}]}}}}"
)

func inContainer(content string) string {
	return "spec: {template: {spec: {containers: [{name: app, " + content + "}]}}}"
}

// someEdit is a patch, and a field of it that every revert touches.
type someEdit struct{ patch, path string }

var hotfix = someEdit{inContainer(`env: [{name: DEBUG, value: "a\u0085b"}]`), container + `.env[name="DEBUG"]`}

var furtherEdits = []string{
	inContainer("image: hotfix"),
	inContainer("env: [{name: A, $patch: delete}]"),
	inContainer("livenessProbe: {httpGet: {port: 80}}"),
	"spec: {minReadySeconds: null, paused: true}",
	"metadata: {labels: {team: a}}",
}

// story is a Helm release that people have edited, with a plan for it, beside a controller that keeps writing.
type story struct {
	*testowner.World
	random          *rand.Rand
	seed            uint64
	about, manifest string
	dir             string
	plans           *plan.Plans
	edited          objectState
	rival           someEdit
	// count is what the controller last wrote.
	count int64
}

// newStory takes the method and --now from the seed in turn, and the edits at random.
func newStory(t *testing.T, seed uint64) *story {
	s := &story{World: testowner.New(t), random: rand.New(rand.NewPCG(seed, 0)), seed: seed, manifest: workload, dir: t.TempDir()}
	s.about = fmt.Sprint("seed ", seed)
	s.Install(testowner.Revision{IsServerSide: seed%2 == 0}, workload)
	s.Edit("kubectl-set", workload, hotfix.patch)
	for _, patch := range furtherEdits {
		if s.random.IntN(2) == 0 {
			s.Edit([]string{"kubectl-set", "bot"}[s.random.IntN(2)], workload, patch)
		}
	}
	s.rival = someEdit{inContainer("env: [{name: DEBUG, value: rival}]"), hotfix.path}
	s.edited = s.state()
	s.plans = s.Plan(plan.Choice{Now: seed%4 < 2, Additions: true, IsNeverSaved: seed%3 == 1})
	require.Len(t, s.plans.WithPatches(), 1)
	return s
}

// controllerWrites touches status, an annotation and the replica count, none of which a revert is about.
func (s *story) controllerWrites() {
	if s.random.IntN(3) == 0 {
		s.count++
		patch := "{metadata: {annotations: {revision: '%d'}}, spec: {replicas: 1%[1]d}, status: {replicas: %[1]d}}"
		s.Edit("kube-controller-manager", workload, fmt.Sprintf(patch, s.count))
	}
}

func (s *story) checkControllersFields() {
	if live := s.Get(workload); s.count > 0 {
		assert.Equal(s, fmt.Sprint(s.count), live.GetAnnotations()["revision"], s.about)
		assert.Equal(s, fmt.Sprint("1", s.count), fmt.Sprint(live.Object["spec"].(testfields.Tree)["replicas"]), s.about)
	}
}

// objectState is an object less the controller's fields.
type objectState struct {
	values string
	holds  []string
}

func (s *story) state() objectState {
	live := s.Get(s.manifest)
	var state objectState
	for _, entry := range live.GetManagedFields() {
		testfields.SetOf(entry).Iterate(func(path fieldpath.Path) {
			if entry.Manager != "kube-controller-manager" && path.String() != ".spec.replicas" {
				state.holds = append(state.holds, fmt.Sprint(entry.Manager, " ", entry.Operation, " ", path))
			}
		})
	}
	slices.Sort(state.holds)
	unstructured.RemoveNestedField(live.Object, "spec", "replicas")
	values, err := json.Marshal([]any{live.GetLabels(), live.Object["spec"], live.Object["data"]})
	require.NoError(s, err)
	state.values = string(values)
	return state
}

// reverted is what the plan's two JSON Patches make of the story, with nothing in their way.
func (s *story) reverted() objectState {
	if state, isKnown := revertedStates[s.seed]; isKnown {
		return state
	}
	twin := newStory(s.T, s.seed)
	objects := twin.API.Client(twin.Parse(workload), "shop")
	for _, patch := range []shape.Patch{twin.plans.Plans[0].Patch, twin.plans.Plans[0].FollowUp} {
		if patch != nil {
			_, err := objects.Patch(s.Context(), "app", types.JSONPatchType, patch.JSON(), metav1.PatchOptions{FieldManager: "fieldwatch-plan"})
			require.NoError(s, err)
		}
	}
	revertedStates[s.seed] = twin.state()
	return revertedStates[s.seed]
}

var revertedStates = map[uint64]objectState{}

func (s *story) revert(f fault) ([]revert.Outcome, int) {
	return s.through(f, func(w revert.Writer) { w.Apply(s.Context(), s.plans, s.dir) })
}

func (s *story) undo(f fault) ([]revert.Outcome, int) {
	folder, err := revert.Open(s.folder())
	require.NoError(s, err)
	return s.through(f, func(w revert.Writer) { w.Undo(s.Context(), folder) })
}

// folder is the first that a revert has left, or "".
func (s *story) folder() string {
	found, err := filepath.Glob(filepath.Join(s.dir, "fieldwatch-saved.*"))
	require.NoError(s, err)
	return strings.Join(found[:min(len(found), 1)], "")
}

type listener struct{ outcomes []revert.Outcome }

func (*listener) Saving(string) {}

func (l *listener) Finished(outcome revert.Outcome) { l.outcomes = append(l.outcomes, outcome) }
