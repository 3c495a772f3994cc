package helm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	. "github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

func TestAfterARollback(t *testing.T) {
	sending := func(status, image string) func(*World) {
		return func(w *World) {
			w.Store(Revision{Status: "superseded"}, Deployment)
			w.Store(Revision{Number: 2, Status: status}, with(Deployment, "app:1", "app:2"))
			w.Install(Revision{Number: 3, Description: "Rollback to 1"}, Deployment)
			w.DryRun("upgrade", "", with(Deployment, "app:1", image))
		}
	}
	const newImage = "updates Deployment | updates .image helm"
	passes := func(w *World, previews *preview.Previews) {
		assert.Equal(w, preview.Open, previews.Gate(preview.Undoes))
	}
	CheckRules(t, map[string]Rule{
		"the same again": {
			Story: sending("superseded", "app:2"), Want: newImage, Check: isAsAWhole(preview.Undoes, reason.RedoesRolledBack),
		},
		"a fix":                  {Story: sending("superseded", "app:3"), Want: newImage, Check: passes},
		"what is deployed":       {Story: sending("superseded", "app:1"), Check: passes},
		"a retry of what failed": {Story: sending("failed", "app:2"), Want: newImage, Check: hasNote(reason.RetriesFailed)},
	})
}

func TestForgottenValuesAreNamedAndNotShown(t *testing.T) {
	w := New(t)
	w.Install(Revision{Values: `{"auth": {"password": "hunter22"}, "replicas": 2}`}, ConfigMap)
	w.DryRun("upgrade", "", ConfigMap)
	w.Desired = `{"config": {"replicas": 3}, ` + w.Desired[1:]
	assert.Contains(t, w.Preview().Remarks, reason.Reason{Code: reason.ForgetsValues, About: "auth.password"})
}

func TestWhatTheOwnersOwnPatchHasLost(t *testing.T) {
	withVariables := func(list string) string { return with(Deployment, "image:", "env: ["+list+"], image:") }
	twice, once := withVariables("{name: A, value: a}, {name: A, value: b}"), withVariables("{name: A, value: b}")
	after := func(first string) func(*World) {
		return func(w *World) {
			w.Install(Revision{Status: "superseded"}, Deployment)
			w.Store(Revision{Status: "superseded"}, first)
			w.Store(Revision{Number: 2}, once)
			w.DryRun("upgrade", "", once)
		}
	}
	CheckRules(t, map[string]Rule{
		"is put back":             {Story: after(twice), Want: `updates Deployment | updates .env[name="A"]`},
		"is not what others took": {Story: after(once), Want: `undoes Deployment | restores .env[name="A"]`},
	})
}
