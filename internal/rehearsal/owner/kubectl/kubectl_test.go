package kubectl_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	. "github.com/fieldwatch/fieldwatch/internal/testing/testowner"
	"github.com/fieldwatch/fieldwatch/policies"
)

func TestKubectlsNextApply(t *testing.T) {
	next := strings.Replace(Deployment, "app:1", "app:2", 1)
	clientSide := func(w *World) { w.ApplyClientSide("kubectl-client-side-apply", Deployment); w.Desired = next }
	CheckRules(t, map[string]Rule{
		"a new version": {Story: clientSide, Want: "updates Deployment | updates .image kubectl-client-side-apply", How: "three-way entries"},
		"a hotfix":      {Story: func(w *World) { clientSide(w); w.SetImage() }, Want: "undoes Deployment | resets .image kubectl-set"},
		"a move to server-side takes its own entry along": {
			Story: func(w *World) { clientSide(w); w.Method = policies.ServerSide },
			Want:  "updates Deployment | updates .image kubectl-client-side-apply",
		},
		"a hotfix, server-side": {
			Story: func(w *World) { w.Apply("kubectl", Deployment); w.SetImage(); w.Desired = next },
			Want:  "fails Deployment | conflicts .image kubectl-set", How: "server-side entries",
		},
		"an edit that took the whole entry": {
			Story: loseEntry, Want: "unknown ConfigMap | unknown .data.level kubectl-patch", Why: reason.NoOwnerEntry,
		},
		"an object that kubectl create made": {
			Story: func(w *World) { w.Create("kubectl-create", ConfigMap); w.Desired = ConfigMap },
		},
		"a new object": {Story: func(w *World) { w.Desired = ConfigMap }, Want: "updates ConfigMap | updates", Why: reason.CreatesAsTold},
	})
}

func loseEntry(w *World) {
	w.Apply("kubectl", ConfigMap)
	w.Edit("kubectl-patch", ConfigMap, "data: {level: debug}")
	w.Desired = ConfigMap
}

func TestAnObjectWithoutKubectlsEntryIsRevertedOnceTheMethodIsGiven(t *testing.T) {
	w := New(t)
	loseEntry(w)
	assert.False(t, w.Plan(plan.Choice{Now: true}).IsComplete())

	w.Method = policies.ServerSide
	planned := w.Plan(plan.Choice{Now: true}).Plans[0]
	assert.Equal(t, plan.Restore, planned.Fields[0].Action)
	assert.Equal(t, []preview.Verdict{preview.Fails, preview.Clean}, []preview.Verdict{planned.WithoutPatch, planned.AfterPatch})
}

func TestWhatAPruneWouldDelete(t *testing.T) {
	const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}"
	w := New(t)
	w.ApplyClientSide("kubectl-client-side-apply", ConfigMap)
	w.ApplyClientSide("kubectl-client-side-apply", claim)
	w.Desired = ConfigMap
	assert.Contains(t, w.Preview().Remarks, reason.Reason{Code: reason.PruneWouldDelete, About: "PersistentVolumeClaim shop/data"})
	w.Base = Join(ConfigMap, claim)
	assert.Equal(t, "unknown PersistentVolumeClaim/data", Gist(w.Preview()))
}
