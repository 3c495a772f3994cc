package revert_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/revert"
	"github.com/fieldwatch/fieldwatch/internal/testing/testapi"
	"github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

// Each row is something that happens between a plan and its revert.
func TestARevertAppliesOnlyWhatWasSeen(t *testing.T) {
	status, newValue := "status: {replicas: 1}", inContainer("env: [{name: DEBUG, value: again}]")
	edits := func(manager, patch string) func(*story) {
		return func(s *story) { s.Edit(manager, workload, patch) }
	}
	for name, row := range map[string]struct {
		between func(*story)
		why     reason.Code
	}{
		"another field of the same manager": {between: edits("kubectl-set", inContainer("workingDir: /tmp"))},
		"an item in front of the reverted one": {
			between: edits("injector", "spec: {template: {spec: {containers: [{name: proxy, image: proxy}]}}}"),
		},
		"a new value by the same manager": {edits("kubectl-set", newValue), reason.ChangedSince},
		"a further holder": {
			func(s *story) {
				s.Apply("ci", "{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, "+hotfix.patch+"}")
			},
			reason.ChangedSince,
		},
		"an upgrade": {edits("helm", "spec: {revisionHistoryLimit: 1}"), reason.WrittenSince},
		"an upgrade that changes no object": {
			func(s *story) { s.Store(testowner.Revision{Status: "superseded"}, workload) }, reason.OwnerRanSince,
		},
		"an upgrade that is under way": {
			func(s *story) { s.Store(testowner.Revision{Number: 2, Status: "pending-upgrade"}, workload) }, reason.OwnerRanSince,
		},
		"a status write before each of its own": {between: racing(status)},
		"a new value just before its write":     {racing(newValue), reason.ChangedSince},
		"the same, on a busy object":            {racing(status, newValue), reason.ChangedSince},
		"a deletion":                            {func(s *story) { s.Delete(workload) }, reason.Gone},
		"a namesake":                            {func(s *story) { s.Delete(workload); s.Create("bot", workload) }, reason.Replaced},
		"no permission":                         {func(s *story) { s.Forbid("patch", "Deployment") }, reason.WriteFailed},
		"a failing server":                      {func(s *story) { s.Break("patch", "Deployment") }, reason.WriteFailed},
		"a refusal":                             {func(s *story) { s.Refuse("app") }, reason.WriteFailed},
		"no room for the copy": {
			func(s *story) { s.dir = filepath.Join(s.dir, "missing") }, reason.NotSaved,
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newStory(t, 1)
			time.Sleep(time.Second)
			row.between(s)
			said := s.calmly(func(w revert.Writer) { w.Apply(t.Context(), s.plans, s.dir) })
			assert.Equal(t, row.why, said.Why.Code, name)
			assert.Equal(t, row.why == "", said.State == revert.Done, name)
			assert.Equal(t, row.why == "", s.folder() != "", "a folder is left only after a write: %s", name)
		})
	}
}

// racing has someone else write just before each patch of a revert. The last of the writes repeats.
func racing(writes ...string) func(*story) {
	return func(s *story) {
		isOwn, count := false, 0
		s.API.Intercept = func(request testapi.Request) error {
			if request.Verb == "patch" && !isOwn {
				isOwn = true
				s.Edit("rival", workload, writes[min(count, len(writes)-1)])
				isOwn, count = false, count+1
			}
			return nil
		}
	}
}

// calmly runs a revert or an undo of one object with nobody else writing.
func (s *story) calmly(run func(revert.Writer)) revert.Outcome {
	heard := &listener{}
	run(revert.Writer{Cluster: s.Connect(), Observer: heard})
	require.Len(s, heard.outcomes, 1)
	return heard.outcomes[0]
}

func TestASecondRevertDoesNothing(t *testing.T) {
	for seed := range uint64(4) {
		s := newStory(t, seed)
		s.revert(fault{})
		reverted := s.state()
		s.dir = t.TempDir()
		said, _ := s.revert(fault{})
		assert.Equal(t, revert.NothingToDo, said[0].State)
		assert.Equal(t, reverted, s.state())
		assert.Empty(t, s.folder())
	}
}

func TestASecondUndoBringsNothingBack(t *testing.T) {
	s := newStory(t, 1)
	s.revert(fault{})
	s.undo(fault{})
	s.calmly(func(w revert.Writer) { w.Apply(t.Context(), s.plans, t.TempDir()) })
	reverted := s.state()
	said, _ := s.undo(fault{})
	assert.Equal(t, reason.UndoneBefore, said[0].Why.Code)
	assert.Equal(t, reverted, s.state())
}

func TestAnInterruptStartsNoFurtherObject(t *testing.T) {
	s, interrupt := newStory(t, 0), make(chan struct{})
	close(interrupt)
	said := s.calmly(func(w revert.Writer) {
		w.Interrupt = interrupt
		w.Apply(t.Context(), s.plans, s.dir)
	})
	assert.Equal(t, revert.Outcome{Key: said.Key, State: revert.Unchanged, Why: reason.Reason{Code: reason.Interrupted}}, said)
	assert.Equal(t, s.edited, s.state())
}

func TestASavedPlanHasNoSecretAndStillNoticesANewOne(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: app}, data: {a: b3duZXJz}}"
	for _, row := range []struct {
		choice   plan.Choice
		isEdited bool
		want     string
	}{
		{choice: plan.Choice{Additions: true, Now: true, IsNeverSaved: true}, want: `{"a":"b3duZXJz"}`},
		{choice: plan.Choice{Additions: true, Now: true}, want: `{"a":"Zmlyc3Q="}`},
		{choice: plan.Choice{Additions: true, Now: true}, isEdited: true, want: `{"a":"Zmlyc3Q=","b":"c2Vjb25k"}`},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := &story{World: testowner.New(t), manifest: secret, dir: t.TempDir()}
			s.Install(testowner.Revision{IsServerSide: true}, secret)
			s.Edit("kubectl-edit", secret, "data: {a: Zmlyc3Q=, b: Zmlyc3Q=}")
			s.plans = s.Plan(row.choice)
			if !row.choice.IsNeverSaved {
				saved, err := json.Marshal(s.plans)
				require.NoError(t, err)
				assert.NotRegexp(t, "Zmlyc3Q|b3duZXJz|sha256", string(saved))
				s.plans, err = plan.Read(bytes.NewReader(saved))
				require.NoError(t, err)
			}
			if row.isEdited {
				time.Sleep(time.Second)
				s.Edit("kubectl-edit", secret, "data: {b: c2Vjb25k}")
			}
			before := s.state()
			said := s.calmly(func(w revert.Writer) { w.Apply(t.Context(), s.plans, s.dir) })
			assert.Equal(t, !row.isEdited, said.IsSuccess())
			assert.Contains(t, s.state().values, row.want)
			if folder, err := revert.Open(s.folder()); !row.isEdited && assert.NoError(t, err) {
				s.calmly(func(w revert.Writer) { w.Undo(t.Context(), folder) })
			}
			assert.Equal(t, before, s.state())
		})
	}
}

func TestAPlanWithNothingButItsPatchesIsAppliedAndUndone(t *testing.T) {
	for seed := range uint64(4) {
		synctest.Test(t, func(t *testing.T) {
			s := newStory(t, seed)
			s.plans.Plans[0].Edit = nil
			assert.Equal(t, revert.Done, s.calmly(func(w revert.Writer) { w.Apply(t.Context(), s.plans, s.dir) }).State)
			assert.Equal(t, s.reverted(), s.state())
			s.checkUndo()
		})
	}
}

func TestADamagedFolderIsRefusedWhole(t *testing.T) {
	for file, content := range map[string]string{
		"folder.json": `{"schema":3}`, "1.json": `{"kind":"Secret","data":{"a":hunter2`, "1.edit.json": "{}",
	} {
		s := newStory(t, 0)
		s.revert(fault{})
		require.NoError(t, os.WriteFile(filepath.Join(s.folder(), file), []byte(content), 0o600))
		_, err := revert.Open(s.folder())
		require.Error(t, err, file)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestNoWriteErasesAVolumeThatWasReleasedSinceThePlan(t *testing.T) {
	const volume = "{apiVersion: v1, kind: PersistentVolume, metadata: {name: app}, spec: {persistentVolumeReclaimPolicy: Delete}}"
	s := &story{World: testowner.New(t), dir: t.TempDir()}
	s.Install(testowner.Revision{}, volume)
	s.Edit("kubectl-patch", volume, "spec: {persistentVolumeReclaimPolicy: Retain}")
	plans := s.Plan(plan.Choice{Now: true})
	s.Edit("controller", volume, "status: {phase: Released}")
	assert.Equal(t, reason.WriteLosesData, s.calmly(func(w revert.Writer) { w.Apply(t.Context(), plans, s.dir) }).Why.Code)
}

func TestAnUndoKnowsOfALaterUpgrade(t *testing.T) {
	s := newStory(t, 1)
	s.calmly(func(w revert.Writer) { w.Apply(t.Context(), s.plans, s.dir) })
	folder, err := revert.Open(s.folder())
	require.NoError(t, err)
	assert.Empty(t, revert.Writer{Cluster: s.Connect()}.Overtaken(t.Context(), folder))
	s.Store(testowner.Revision{Number: 2}, workload)
	assert.Len(t, revert.Writer{Cluster: s.Connect()}.Overtaken(t.Context(), folder), 1)
}
