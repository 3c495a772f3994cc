package render

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
)

// stubKubectl has moved the patch's entry from the first place to the second.
const stubKubectl = `#!/bin/sh
printf '%s|' "$@" >>calls
case "$*" in
*kube-system*) printf id ;;
*'{.apiVersion}'*) printf '%s\n' 'Update v1 status:other' "Update v1 :$MANAGER" ;;
*) echo answer ;;
esac
`

func TestNamesStayTextInTheScript(t *testing.T) {
	const manager = "a'; touch pwned; '$(touch pwned)`touch pwned`\\ |&.*"
	const hostile = manager + "\ntouch pwned #\x1b\u202e"
	patch := shape.Patch{shape.NewOperation("test", hostile, hostile), shape.NewOperation("test", plan.EntriesPointer+"0/manager", manager)}
	why := reason.Reason{Code: reason.Unread, About: hostile, Message: hostile}
	plans := &plan.Plans{ClusterID: "id", Plans: []plan.Plan{
		{
			Kind:         hostile,
			Name:         hostile,
			Namespace:    hostile,
			Fields:       []plan.PlannedField{{Path: hostile, Manager: hostile, Why: why, Action: plan.Remove}},
			Patch:        patch,
			PatchEntries: []metav1.ManagedFieldsEntry{{Manager: manager, Operation: "Update", APIVersion: "v1"}},
		},
		{Name: hostile, Fault: why},
	}}
	var script strings.Builder
	require.NoError(t, PlanScript(&script, plans))

	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kubectl"), []byte(stubKubectl), 0o700))
	shell := exec.Command("sh", "-s", "--", "--context=a b")
	shell.Dir, shell.Stdin = dir, strings.NewReader(script.String())
	shell.Env = []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "MANAGER=" + manager}
	output, _ := shell.CombinedOutput()
	assert.Equal(t, 1, shell.ProcessState.ExitCode(), "one object has no plan")
	assert.Contains(t, string(output), "Patched ")
	assert.NotRegexp(t, "[\x1b\u202e]", script.String()+string(output))
	assert.NoFileExists(t, filepath.Join(dir, "pwned"))

	read := func(pattern string) string {
		found, err := filepath.Glob(filepath.Join(dir, pattern))
		require.NoError(t, err)
		require.Len(t, found, 1)
		content, err := os.ReadFile(found[0])
		require.NoError(t, err)
		return string(content)
	}
	assert.Contains(t, read("calls"), "--context=a b|patch|-f|")
	patch[1].Path = plan.EntriesPointer + "1/manager"
	assert.JSONEq(t, string(patch.JSON()), read("fieldwatch-saved.*/1.patch.json"))
}
