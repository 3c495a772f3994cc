package analysis_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/testing/testfields"
	"github.com/fieldwatch/fieldwatch/internal/testing/teststage"
)

func TestAnItemOfAListThatWasAtomicMayBeTheOwners(t *testing.T) {
	atomic := testfields.NewServer(testfields.Kind{
		GroupKind: schema.GroupKind{Group: "apps", Kind: "Deployment"}, Versions: []string{"v1"},
		Properties: `spec: {type: object, x-kubernetes-preserve-unknown-fields: true}`,
	})
	const value = `.spec.template.env[name="X"].value`
	spec := teststage.Tree{}
	teststage.Put(teststage.Tree{"spec": spec}, value, "1")
	manifest := teststage.Manifest(spec)
	manifest.SetLabels(map[string]string{"managed": "true"})
	applied, err := atomic.Write(nil, testfields.Request{Object: manifest, Manager: teststage.Owner, Apply: true})
	require.NoError(t, err)

	// In the stage's own schema, the list has keys.
	stage := teststage.New(teststage.Tree{})
	stage.Live = applied
	edit := stage.Set("dev/edit", value, "2").Records[0]
	assert.Equal(t, analysis.UnknownOverlap, edit.Fields[0].Overlap)
}
