package plan

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNamesStayTextInTheScript(t *testing.T) {
	const hostile = "a'; touch pwned; '$(touch pwned)`touch pwned`\\\ntouch pwned #\x1b"
	plans := &Plans{ClusterID: "id", Plans: []Plan{
		{Kind: hostile, Name: hostile, Namespace: hostile, Fields: []Field{{Path: hostile, Manager: hostile, Reason: hostile}}, Patch: []Operation{operation("test", hostile, hostile)}},
		{Name: hostile, Error: hostile},
	}}
	var script strings.Builder
	require.NoError(t, Script(&script, plans))
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kubectl"), []byte("#!/bin/sh\nprintf '%s|' \"$@\" >>calls; printf id\n"), 0o700))
	shell := exec.Command("sh", "-s", "--", "--context=a b")
	shell.Dir, shell.Stdin, shell.Env = dir, strings.NewReader(script.String()), []string{"PATH=" + dir + ":" + os.Getenv("PATH")}
	output, err := shell.CombinedOutput()
	require.NoError(t, err, string(output))

	assert.NoFileExists(t, filepath.Join(dir, "pwned"))
	calls, err := os.ReadFile(filepath.Join(dir, "calls"))
	require.NoError(t, err)
	assert.Contains(t, string(calls), "--context=a b|patch|--namespace="+hostile+"|../"+hostile+"|")
	saved, err := filepath.Glob(filepath.Join(dir, "fieldwatch-saved.*", "1.patch.json"))
	require.NoError(t, err)
	require.Len(t, saved, 1)
	patch, err := os.ReadFile(saved[0])
	require.NoError(t, err)
	assert.JSONEq(t, string(encode(plans.Plans[0].Patch)), string(patch))
}
