package plan

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/testing/testfields"
	"github.com/fieldwatch/fieldwatch/policies"
)

func TestEachMethodGetsTheGentlestAction(t *testing.T) {
	for method, want := range map[policies.Method][2]Action{
		policies.ServerSide:       {HandOver, HandOver},
		policies.ServerSideForced: {Leave, HandOver},
		policies.ThreeWay:         {Leave, Remove},
		policies.TwoWay:           {Restore, Remove},
		policies.Replace:          {Leave, Leave},
	} {
		s := newScene(t, method, deployment)
		s.edit("kubectl-set", inContainer("image: hotfix, workingDir: /tmp"))
		assert.Equal(t, map[string]Action{".image": want[0], ".workingDir": want[1]}, s.actions(), method)
	}
}

func TestARestoredValueEndsUpWithTheOwner(t *testing.T) {
	s := newScene(t, policies.TwoWay, gadget)
	s.edit("kubectl-edit", "spec: {size: 5}")
	s.run(s.plan())
	assert.Equal(t, s.manifest.Object["spec"], s.live.Object["spec"])
	require.Len(t, s.live.GetManagedFields(), 1)
	assert.Equal(t, "owner", s.live.GetManagedFields()[0].Manager)
}

func TestAnAdditionIsNotHandedToAnEntryThatMayBeDead(t *testing.T) {
	s := newScene(t, policies.ServerSideForced, deployment)
	s.write(testfields.Request{Object: s.manifest, Manager: "renamed", Apply: true})
	s.edit("kubectl-set", variables(1))
	assert.Equal(t, map[string]Action{`.env[name="V0"]`: Remove}, s.actions())

	s.manifest = nil
	assert.Equal(t, map[string]Action{`.env[name="V0"]`: Leave}, s.actions())
}

func TestAnUpdateUnderTheOwnersNameIsMended(t *testing.T) {
	s := newScene(t, policies.ServerSide, deployment)
	s.edit("owner", inContainer("image: hotfix"))
	plan := s.plan()
	assert.Equal(t, []preview.Verdict{preview.Fails, preview.Undoes}, []preview.Verdict{plan.WithoutPatch, plan.AfterPatch})
}

func TestWhatIsRemovedAtOnceLeavesNoGap(t *testing.T) {
	s := newScene(t, policies.ThreeWay, "apiVersion: v1\nkind: Service\nspec: {ports: [{port: 80}]}")
	s.edit("kubectl-edit", "spec: {ports: [{port: 80, protocol: UDP}]}")
	s.run(s.plan())
	assert.Equal(t, s.manifest.Object["spec"], s.live.Object["spec"])
}

func TestASuspendedJobMayWedge(t *testing.T) {
	s := newScene(t, policies.ServerSide, "apiVersion: batch/v1\nkind: Job\nspec: {suspend: true}")
	s.edit("kubectl-edit", "spec: {parallelism: 2}")
	assert.False(t, s.plan().MayWedge)
	s.edit("kubectl-edit", "spec: {template: {spec: {nodeSelector: {a: b}}}}")
	assert.True(t, s.plan().MayWedge)
}

func TestNoPatchMakesAWorkingApplyFail(t *testing.T) {
	s := newScene(t, policies.ServerSide, deployment)
	s.edit("kubectl-edit", "spec: {revisionHistoryLimit: 1}")
	// The dry runs of the owner's request and of the target pass. The one after the patch does not.
	s.refuses = func(object *unstructured.Unstructured) string {
		if s.dryRuns > 2 {
			return requiring("spec", "revisionHistoryLimit")(object)
		}
		return ""
	}
	plan := s.plan()
	assert.Equal(t, reason.FailsAfterPatch, plan.Fault.Code)
	assert.Empty(t, plan.Patch)
}

func TestTheDryRunsDoNotGrowWithTheFields(t *testing.T) {
	dryRunsFor := func(count int, refuses func(*unstructured.Unstructured) string) int {
		s := newScene(t, policies.ServerSide, deployment)
		s.edit("kubectl-set", variables(count))
		s.edit("kubectl-edit", "spec: {paused: true}")
		s.refuses = refuses
		assert.Len(t, s.actions(), count+1)
		return s.dryRuns
	}
	assert.Equal(t, dryRunsFor(4, nil), dryRunsFor(400, nil))
	assert.Equal(t, dryRunsFor(4, requiring("spec", "paused")), dryRunsFor(400, requiring("spec", "paused")))

	s := newScene(t, policies.ServerSide, deployment)
	s.edit("kubectl-set", variables(400))
	s.refuses = func(object *unstructured.Unstructured) string {
		if reflect.DeepEqual(object.Object["spec"], s.live.Object["spec"]) {
			return ""
		}
		return "spec"
	}
	assert.Empty(t, s.plan().Patch)
	assert.LessOrEqual(t, s.dryRuns, maxTrials+3)
}
