package main

import (
	"slices"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestChangedFilesAreTakenUpAndFaultyOnesAreNot(t *testing.T) {
	dir := t.TempDir()
	const header = "apiVersion: fieldwatch.dev/v1alpha1\nkind: FieldPolicy\nmetadata: {name: own}\n"
	writeFile(t, dir, "own.yaml", header+"spec: {extends: helm}")
	flags := &policyFlags{
		sources:      []string{defaultPolicy},
		settingsFile: writeFile(t, dir, "settings.json", `{"policies": ["flux"]}`),
		isGiven:      func(string) bool { return false },
	}
	files, _, err := newReloader(flags, logr.Discard())
	require.NoError(t, err)
	inForce := func() (gist []string) {
		for policy := range files.Policies().All() {
			gist = slices.Concat(gist, []string{policy.Name}, policy.Spec.Owner.Users)
		}
		return gist
	}
	assert.Equal(t, []string{"flux"}, inForce())
	assert.False(t, files.reload())

	writeFile(t, dir, "settings.json", `{"policies": ["own.yaml"], "ownerUsers": ["ci"]}`)
	assert.True(t, files.reload())
	assert.Equal(t, []string{"own", "ci"}, inForce())

	writeFile(t, dir, "own.yaml", header+"spec: {extends: helm, allw: []}")
	assert.True(t, files.reload())
	assert.Equal(t, []string{"own", "ci"}, inForce())
	assert.ErrorContains(t, files.Err(), "allw")

	writeFile(t, dir, "own.yaml", header+"spec: {extends: helm, owner: {users: [bot]}}")
	assert.True(t, files.reload())
	assert.Equal(t, []string{"own", "bot", "ci"}, inForce())
	assert.NoError(t, files.Err())
}
