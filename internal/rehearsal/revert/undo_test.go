package revert_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/revert"
	"github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

// revertedAtOnce is a release of one object, on which someone's JSON Patch has been reverted.
func revertedAtOnce(t *testing.T, manifest, patch string) *story {
	s := &story{World: testowner.New(t), manifest: manifest, dir: t.TempDir()}
	s.API.KeepsNulls = true
	s.Install(testowner.Revision{IsServerSide: true}, manifest)
	objects := s.API.Client(s.Parse(manifest), "shop")
	_, err := objects.Patch(t.Context(), "app", types.JSONPatchType, []byte(patch), metav1.PatchOptions{FieldManager: "kubectl-patch"})
	require.NoError(t, err)
	s.edited = s.state()
	said := s.calmly(func(w revert.Writer) { w.Apply(t.Context(), s.Plan(plan.Choice{Now: true, Additions: true}), s.dir) })
	require.Equal(t, revert.Done, said.State, said.Why)
	return s
}

func (s *story) undoCalmly() revert.Outcome {
	folder, err := revert.Open(s.folder())
	require.NoError(s, err)
	return s.calmly(func(w revert.Writer) { w.Undo(s.Context(), folder) })
}

func TestAnUndoGivesACustomKindItsNullsBack(t *testing.T) {
	for _, patch := range []string{
		`[{"op":"replace","path":"/spec/size","value":null}]`,
		`[{"op":"add","path":"/spec/more","value":{"a":null,"b":1}}]`,
		`[{"op":"add","path":"/spec/more","value":[{"a":null},null]}]`,
		`[{"op":"add","path":"/spec/more","value":{"":null,"b":{"":1}}}]`,
	} {
		s := revertedAtOnce(t, testowner.Gadget, patch)
		assert.Equal(t, revert.Done, s.undoCalmly().State, patch)
		assert.Equal(t, s.edited, s.state(), patch)
	}
}

// Each row happens between a revert and its undo, and changes no value.
func TestAnUndoMindsANewHolderAndNotALostOne(t *testing.T) {
	const manifest = "{apiVersion: example.com/v1, kind: Gadget, metadata: {name: app}, spec: {size: 1, colour: red}}"
	for name, row := range map[string]struct {
		between func(*story)
		want    revert.State
	}{
		"someone applies the same value": {func(s *story) { s.Apply("ci", testowner.Gadget) }, revert.Unchanged},
		"the owner lets go": {
			func(s *story) {
				s.Edit("test", manifest, "metadata: {managedFields: [{manager: helm, operation: Apply, apiVersion: example.com/v1, "+
					"fieldsType: FieldsV1, fieldsV1: {'f:spec': {'f:colour': {}}}}]}")
			},
			revert.Done,
		},
	} {
		s := revertedAtOnce(t, manifest, `[{"op":"replace","path":"/spec/size","value":2}]`)
		row.between(s)
		assert.Equal(t, row.want, s.undoCalmly().State, name)
		assert.Equal(t, row.want == revert.Done, s.edited.values == s.state().values, name)
	}
}
