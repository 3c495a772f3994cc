package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/policies"
)

func TestAutoHasEveryPresetWithHelmLast(t *testing.T) {
	loaded, err := policySettings{Policies: []string{autoPolicy}}.load(localFiles)
	require.NoError(t, err)
	names := loaded.names()
	assert.ElementsMatch(t, policies.Presets(), names)
	assert.Equal(t, "helm", names[len(names)-1])
}
