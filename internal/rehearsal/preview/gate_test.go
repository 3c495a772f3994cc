package preview_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	. "github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

func TestWhatOpensAGate(t *testing.T) {
	const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: app}}"
	hotfix := func(w *World) {
		w.Install(Revision{}, Deployment)
		w.SetImage()
		w.Desired = Deployment
	}
	alsoScaled := func(w *World) { hotfix(w); w.Edit("kubectl-scale", Deployment, "spec: {replicas: 5}") }
	alsoLabelled := func(w *World) { hotfix(w); w.Edit("kubectl-label", Deployment, "metadata: {labels: {a: b}}") }
	dropsClaim := func(w *World) {
		w.Install(Revision{}, ConfigMap, claim)
		w.DryRun("upgrade", "", ConfigMap)
	}
	conflict := func(w *World) {
		w.Install(Revision{IsServerSide: true}, Deployment)
		w.SetImage()
		w.Desired = Deployment
	}
	handedOver := func(w *World) {
		w.Install(Revision{}, Deployment)
		w.Edit("helm", Deployment, "spec: {replicas: 5}")
	}
	noAnswer := func(w *World) { hotfix(w); w.Break("patch", "Deployment") }
	rolledBack := func(w *World) {
		second := strings.Replace(Deployment, "app:1", "app:2", 1)
		w.Store(Revision{Number: 2, Status: "superseded"}, second)
		w.Install(Revision{Number: 3, Description: "Rollback to 1"}, Deployment)
		w.DryRun("upgrade", "", second)
	}
	for name, test := range map[string]struct {
		story  func(*World)
		accept string
		// stands is the gravest verdict that counts, and isIdle is true if the flag gets a note.
		stands preview.Verdict
		isIdle bool
	}{
		"nothing":                     {story: hotfix, stands: preview.Undoes},
		"the object":                  {story: hotfix, accept: "Deployment/app", stands: preview.Clean},
		"a wildcard":                  {story: hotfix, accept: "*/*", stands: preview.Clean},
		"the field":                   {story: hotfix, accept: "deployments.apps/a*:*.image", stands: preview.Clean},
		"what is around the field":    {story: hotfix, accept: "deployment/app:.spec.template", stands: preview.Clean},
		"another name":                {story: hotfix, accept: "deployment/ap", stands: preview.Undoes, isIdle: true},
		"another kind":                {story: hotfix, accept: "service/app", stands: preview.Undoes, isIdle: true},
		"one of two fields":           {story: alsoScaled, accept: "deployment/app:.spec.replicas", stands: preview.Undoes},
		"the loss, and not the rest":  {story: alsoLabelled, accept: "deployment/app:.spec", stands: preview.Leaves},
		"a claim":                     {story: dropsClaim, accept: "PersistentVolumeClaim/app", stands: preview.Updates},
		"a field of a claim":          {story: dropsClaim, accept: "*/app:.spec", stands: preview.Destroys, isIdle: true},
		"a conflict":                  {story: conflict, accept: "*", stands: preview.Fails, isIdle: true},
		"a hand-over, in a gate":      {story: func(w *World) { handedOver(w); w.Desired = Deployment }, stands: preview.Clean},
		"a hand-over, outside a gate": {story: handedOver, stands: preview.Undoes},
		"a removal is no hand-over": {
			story:  func(w *World) { hotfix(w); w.Edit("helm", Deployment, "spec: {replicas: null}") },
			accept: "*/*:*.image", stands: preview.Undoes,
		},
		"no answer":                {story: noAnswer, accept: "*/*:.spec", stands: preview.Unknown, isIdle: true},
		"no answer, and no matter": {story: noAnswer, accept: "deployment/app", stands: preview.Clean},
		"a rollback":               {story: rolledBack, accept: "deployment/*", stands: preview.Undoes, isIdle: true},
		"a rollback, by its name":  {story: rolledBack, accept: "release/shop", stands: preview.Updates},
	} {
		t.Run(name, func(t *testing.T) {
			w := New(t)
			test.story(w)
			w.Accept = strings.Fields(test.accept)
			previews := w.Preview()
			open := slices.DeleteFunc(previews.AllFindings(), func(finding preview.Finding) bool { return finding.Accepted })
			assert.Equal(t, test.stands, open.Verdict(), Gist(previews))
			assert.Equal(t, test.stands != previews.Verdict(), previews.Components[0].Accepted)
			isOfIdle := func(note reason.Reason) bool { return note.Code == reason.AcceptsNothing }
			assert.Equal(t, test.isIdle, slices.ContainsFunc(previews.Remarks, isOfIdle))
		})
	}
}

func TestWhatMayBeNewIsAtWorstUndone(t *testing.T) {
	w := New(t)
	w.Apply("kustomize-controller", Marked(ConfigMap, "labels: {kustomize.toolkit.fluxcd.io/name: apps}"))
	w.Desired = strings.Replace(ConfigMap, "level: info", "level: info, new: a", 1)
	previews := w.Preview()
	assert.Equal(t, preview.Undecided, previews.Gate(preview.Undoes))
	assert.Equal(t, preview.Open, previews.Gate(preview.Destroys))
}

func TestAMilderThresholdHidesNoCheckThatFailed(t *testing.T) {
	w := New(t)
	w.Install(Revision{}, ConfigMap, Gadget)
	w.Edit("kubectl-edit", Gadget, "spec: {size: 2}")
	w.Forbid("list", "PersistentVolumeClaim")
	w.DryRun("upgrade", "", ConfigMap)
	previews := w.Preview()
	assert.Equal(t, preview.Shut, previews.Gate(preview.Undoes))
	assert.Equal(t, preview.Undecided, previews.Gate(preview.Destroys))
	assert.Equal(t, preview.Undecided, previews.Gate(preview.Fails))
}

func TestAHandOverIsNoConsentToALoss(t *testing.T) {
	const volume = "{apiVersion: v1, kind: PersistentVolume, metadata: {name: app}, spec: {persistentVolumeReclaimPolicy: Delete}}"
	w := New(t)
	w.Install(Revision{}, volume)
	w.Edit("helm", volume, "{spec: {persistentVolumeReclaimPolicy: Retain}, status: {phase: Released}}")
	w.DryRun("upgrade", "", volume)
	previews := w.Preview()
	assert.True(t, previews.Objects[0].Fields[0].Accepted)
	assert.Equal(t, preview.Shut, previews.Gate(preview.Destroys))
}

func TestOnlyAProgramWritesAgain(t *testing.T) {
	const injected = "{apiVersion: example.com/v1, kind: Gadget, metadata: {name: app}, spec: {size: 1, caBundle: none}}"
	for manager, want := range map[string]bool{"cainjector": true, "kubectl-edit": false} {
		w := New(t)
		w.Install(Revision{IsServerSide: true}, injected)
		w.Edit(manager, injected, "spec: {caBundle: real, size: null}")
		object := w.Preview().Objects[0]
		assert.Equal(t, want, object.Fields[0].Rewritten, manager)
		require.Len(t, object.IfForced, 2)
		assert.Equal(t, preview.Restores, object.IfForced[1].Effect)
	}
}
