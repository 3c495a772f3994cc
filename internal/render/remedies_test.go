package render

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

func TestAPrintedRevertNeverWritesTheNextValues(t *testing.T) {
	for name, row := range map[string]struct {
		object preview.ObjectVerdict
		flags  string
	}{
		"the last manifest has the values": {preview.ObjectVerdict{HasLastManifest: true}, "--now"},
		"a person's run resets the field":  {preview.ObjectVerdict{IsRunByPeople: true}, "--desired=next.yaml"},
		"a controller keeps no manifest":   {preview.ObjectVerdict{}, "--now --desired=-"},
	} {
		t.Run(name, func(t *testing.T) {
			row.object.Kind, row.object.Name, row.object.Verdict = "Service", "app", preview.Undoes
			row.object.Fields = []preview.FieldEffect{{Path: ".spec.type", Effect: preview.Resets}}
			row.object.Findings = preview.Findings{{Verdict: preview.Undoes, Path: ".spec.type"}}
			found := remedies{Gate: &Gate{Threshold: preview.Undoes, Program: "fieldwatch", Desired: []string{"--desired=next.yaml"}}}
			found.add(&row.object)
			assert.Equal(t, []string{"fieldwatch revert Service/app " + row.flags + " --only=.spec.type"}, found.revert)
		})
	}
}

func TestAPrintedRevertSparesWhatTheRunKeeps(t *testing.T) {
	for path, flags := range map[string]string{
		".data.user":                  "--only=.data.user",
		".metadata.labels.team":       "--only=.metadata.labels.team",
		".spec.template.spec.volumes": "--keep=.spec.replicas",
	} {
		found := remedies{Gate: &Gate{Threshold: preview.Undoes, Program: "fieldwatch"}}
		found.add(&preview.ObjectVerdict{
			Kind: "Thing", Name: "app", Verdict: preview.Undoes, HasLastManifest: true, Adopted: []string{".spec.replicas"},
			Fields: []preview.FieldEffect{{Path: path, Effect: preview.Restores}}, Findings: preview.Findings{{Verdict: preview.Undoes, Path: path}},
		})
		assert.Equal(t, []string{"fieldwatch revert Thing/app --now " + flags}, found.revert)
	}
}

func TestNoRevertIsPrintedForAnObjectThatGetsNoPlan(t *testing.T) {
	found := remedies{Gate: &Gate{Threshold: preview.Undoes, Program: "fieldwatch"}}
	found.add(&preview.ObjectVerdict{
		Kind: "Service", Name: "app", Verdict: preview.Undoes, HasLastManifest: true, IsUntracked: true,
		Fields:   []preview.FieldEffect{{Path: ".spec.type", Effect: preview.Resets}},
		Findings: preview.Findings{{Verdict: preview.Undoes, Path: ".spec.type"}},
	})
	assert.Empty(t, found.revert)
	assert.Equal(t, []string{"--accept", "Service/app:.spec.type"}, found.accept)
}
