package render

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
)

func TestTheScriptHandsThePlanOnAsItIs(t *testing.T) {
	const hostile = "a'; touch pwned; '$(touch pwned)`touch pwned`\\ |&.*\nEND_OF_PLAN\ntouch pwned #\x1b\u202e\u0085"
	why := reason.Reason{Code: reason.Unread, About: hostile, Message: hostile}
	plans := &plan.Plans{Schema: 1, Notes: []string{hostile}, Plans: []plan.Plan{{
		APIVersion: "v1", Kind: hostile, Name: hostile, Namespace: hostile,
		Fields: []plan.PlannedField{{Path: hostile, Manager: hostile, Why: why, Action: plan.Remove}},
		Patch:  shape.Patch{shape.NewOperation("add", hostile, hostile)},
	}}}
	var script strings.Builder
	require.NoError(t, PlanScript(&script, plans))
	assert.NotRegexp(t, "[\x1b\u202e\u0085]", script.String())

	dir := t.TempDir()
	run := func() (string, int) {
		shell := exec.Command("/bin/sh", "-s", "--", "--context=a b")
		shell.Dir, shell.Stdin, shell.Env = dir, strings.NewReader(script.String()), []string{"PATH=" + dir}
		output, _ := shell.CombinedOutput()
		return string(output), shell.ProcessState.ExitCode()
	}
	output, exitCode := run()
	assert.Equal(t, 2, exitCode)
	assert.Contains(t, output, "needs fieldwatch on the PATH")

	const stub = "#!/bin/sh\nprintf '%s|' \"$@\"; echo; /bin/cat; exit 1\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "fieldwatch"), []byte(stub), 0o700))
	output, exitCode = run()
	assert.Equal(t, 1, exitCode)
	arguments, handedOn, _ := strings.Cut(output, "\n")
	assert.Equal(t, "revert|--yes|--plan|-|--context=a b|", arguments)
	read, err := plan.Read(strings.NewReader(handedOn))
	require.NoError(t, err)
	assert.Equal(t, hostile, read.Plans[0].Name)
	assert.JSONEq(t, string(plans.Plans[0].Patch.JSON()), string(read.Plans[0].Patch.JSON()))
	assert.NoFileExists(t, filepath.Join(dir, "pwned"))
}
