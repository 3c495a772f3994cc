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
	said := s.calmly(func(w revert.Writer) { w.Apply(t.Context(), s.Plan(plan.Choice{Now: true}), s.dir) })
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
