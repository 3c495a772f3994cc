package plan

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/testing/testfields"
	"github.com/fieldwatch/fieldwatch/policies"
)

func TestAPatchStopsAtAChangeToWhatItReliesOn(t *testing.T) {
	for name, change := range map[string]func(*scene){
		"a new value by the same manager": func(s *scene) { s.edit("kubectl-set", inContainer("env: [{name: V0, value: again}]")) },
		"a further field of that manager": func(s *scene) { s.edit("kubectl-set", inContainer("workingDir: /tmp")) },
		"an apply by the owner": func(s *scene) {
			s.manifest.SetAnnotations(map[string]string{"new": "x"})
			s.write(testfields.Request{Object: s.manifest, Manager: "owner", Apply: true})
		},
		"another object of that name": func(s *scene) { s.live.SetUID("other") },
		"another generation":          func(s *scene) { s.live.SetGeneration(2) },
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newScene(t, policies.ServerSide, deployment)
			s.edit("kubectl-set", variables(1))
			s.live.SetGeneration(1)
			plan := s.plan()

			time.Sleep(time.Second)
			s.edit("controller/status", "status: {replicas: 1}")
			s.live.SetResourceVersion("2")
			_, err := s.Patch(t.Context(), plan.Patch)
			require.NoError(t, err, "a status write does not stop it")
			change(s)
			_, err = s.Patch(t.Context(), plan.Patch)
			assert.ErrorContains(t, err, "test failed", name)
		})
	}
}

func TestAPatchHasNoSecretAndStillNoticesANewOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t, policies.ServerSide, secret)
		s.edit("kubectl-edit", "data: {a: Zmlyc3Q=}")
		plan := s.plan()
		require.NotEmpty(t, plan.Patch)
		assert.NotRegexp(t, "Zmlyc3Q|b3duZXJz", string(plan.Patch.JSON()))

		time.Sleep(time.Second)
		s.edit("kubectl-edit", "data: {a: c2Vjb25k}")
		_, err := s.Patch(t.Context(), plan.Patch)
		assert.ErrorContains(t, err, "test failed")
	})
}

func TestAPlanThatLosesARaceIsMadeAgain(t *testing.T) {
	s := newScene(t, policies.ServerSide, deployment)
	s.edit("kubectl-set", variables(1))
	s.live.SetResourceVersion("1")
	stale := s.step()
	s.edit("kubectl-set", variables(2))
	assert.Equal(t, reason.PatchFailed, s.planFor(stale).Fault.Code, "an object of the same version is not read again")

	s.live.SetResourceVersion("2")
	plan := s.planFor(stale)
	assert.Empty(t, plan.Fault)
	assert.Len(t, plan.Fields, 2)
}
