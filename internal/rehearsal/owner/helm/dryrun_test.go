package helm

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// dryRunOf has a shell script stand in for Helm.
func dryRunOf(t *testing.T, script, line string) DryRun {
	program := filepath.Join(t.TempDir(), "helm")
	require.NoError(t, os.WriteFile(program, []byte("#!/bin/sh\n"+script), 0o700))
	arguments, err := ParseArguments(strings.Fields("shop ./chart " + line))
	require.NoError(t, err)
	return DryRun{Program: program, Arguments: arguments, Namespace: "shop"}
}

func TestHelmsMessageHasNoneOfTheUsersValues(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("values.yaml", []byte("auth: {password: hunter22}"), 0o600))
	require.NoError(t, os.WriteFile("password.txt", []byte("hunter22\n"), 0o600))
	for line, mayBeRepeated := range map[string]bool{
		"--set replicas=2,password=hunter22":       false,
		"--set-string password=hunter22":           false,
		"--set-literal=password=hunter22":          false,
		`--set-json auth={"password":"hunter22"}`:  false,
		"--password hunter22":                      false,
		"-f values.yaml":                           true,
		"-f other.yaml,values.yaml":                true,
		"--set-file a=other,password=password.txt": true,
	} {
		dryRun := dryRunOf(t, "echo 'Error: UPGRADE FAILED: too weak: hunter22' >&2; exit 1", line)
		rendering, err := dryRun.Render(t.Context(), nil)
		require.NoError(t, err)
		assert.Regexp(t, "^too weak", rendering.Failure, line)
		assert.NotContains(t, rendering.Failure, "hunter22", line)
		assert.Equal(t, mayBeRepeated, dryRun.MayBeRepeated(), line)
	}
}

func TestWhatHelmPrints(t *testing.T) {
	const release = `{"name": "shop", "namespace": "shop", "info": {"status": "pending-upgrade"}, "manifest": ""}`
	for script, wantError := range map[string]string{
		"echo '" + release + "'":                   "",
		"echo 'Pulled: a'; echo '" + release + "'": "",
		"echo Happy Helming":                       "has not printed a release",
		"exit 3":                                   "running Helm",
	} {
		rendering, err := dryRunOf(t, script, "--no-hooks").Render(t.Context(), nil)
		if wantError != "" {
			assert.ErrorContains(t, err, wantError)
		} else if assert.NoError(t, err, script) {
			assert.Equal(t, Flags{SkipsHooks: true}, rendering.Flags)
		}
	}
}
