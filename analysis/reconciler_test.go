package analysis_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

var _ reconcile.Reconciler = &Auditor{}

func TestTheDocsShowTheReconcilerThatCompiles(t *testing.T) {
	source, err := os.ReadFile("reconciler_example_test.go")
	require.NoError(t, err)
	page, err := os.ReadFile("../docs/library.md")
	require.NoError(t, err)
	assert.Contains(t, string(page), strings.TrimPrefix(string(source), "package analysis_test\n\n"))
}
