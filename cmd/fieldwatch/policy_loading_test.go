package main

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/policies"
)

func TestAutoHasEveryPresetButKubectlsWithHelmLast(t *testing.T) {
	loaded, err := policySettings{Policies: []string{autoPolicy}}.load(localFiles)
	require.NoError(t, err)
	names := loaded.names()
	assert.ElementsMatch(t, policies.Presets(), append(slices.Clone(names), "kubectl"))
	assert.Equal(t, "helm", names[len(names)-1])
}
