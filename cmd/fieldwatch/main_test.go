package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type outcome struct {
	stdout, stderr string
	exitCode       int
}

// fieldwatch runs a command line that is split at spaces, where no cluster is configured.
func fieldwatch(t *testing.T, stdin, line string) outcome {
	t.Setenv("KUBECONFIG", os.DevNull)
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	var stdout, stderr strings.Builder
	root := newRootCommand("fieldwatch")
	root.SetArgs(strings.Fields(line))
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	code := run(t.Context(), root)
	return outcome{stdout: stdout.String(), stderr: stderr.String(), exitCode: code}
}

func writeFile(t *testing.T, dir, name, content string) string {
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

const savedObject = `{"apiVersion":"v1","kind":"ConfigMap",
"metadata":{"name":"a","namespace":"n","labels":{"operator.kyma-project.io/managed-by":"kyma"},
"managedFields":[{"manager":"kubectl-edit","operation":"Update","apiVersion":"v1","time":"2026-03-01T08:00:00Z",
"fieldsV1":{"f:data":{"f:a":{}}}}]}}`

func TestAFlagWithoutEffectSaysSo(t *testing.T) {
	for line, want := range map[string]string{
		"scan -f - --exclude-namespaces n":   "--exclude-namespaces has no effect without --opted-in",
		"scan -f - --object-selector a=b":    "--object-selector has no effect without --opted-in",
		"scan -f - -A -n other":              "--namespace has no effect with --all-namespaces",
		"scan -f - --context prod":           "--context has no effect with -f",
		"scan -f - --owner-user u":           "--owner-user has no effect",
		"scan -f - --cluster-name prod":      "--cluster-name has no effect without -o json",
		"preview --exclude-namespaces n":     "--exclude-namespaces has no effect",
		"report - --context prod":            "--context has no effect when files",
		"report - --opensearch-ca-file x":    "--opensearch-ca-file has no effect",
		"history -f - --webhook-namespace x": "--webhook-namespace has no effect",
	} {
		assert.Contains(t, fieldwatch(t, savedObject, line).stderr, want, line)
	}
	assert.Empty(t, fieldwatch(t, savedObject, "scan -f - -n n --opted-in --exclude-namespaces x -o table").stderr)
}

func TestTextAndTableAreOneFormatAndAFileMayFollowF(t *testing.T) {
	assert.Equal(t, fieldwatch(t, savedObject, "scan -f - -o table"), fieldwatch(t, savedObject, "scan -f - -o text"))
	assert.Equal(t, fieldwatch(t, fleet, "report -"), fieldwatch(t, fleet, "report -f - -o table"))
	assert.Equal(t, fieldwatch(t, fleet, "history -f -"), fieldwatch(t, fleet, "history -f - -o table"))
	assert.Contains(t, fieldwatch(t, "", "plan -f absent.yaml -o table").stderr, "absent.yaml")
	assert.Contains(t, fieldwatch(t, fieldwatch(t, "", "policy show helm").stdout, "policy validate -f -").stdout, "is valid")
	assert.Equal(t, exitTrouble, fieldwatch(t, fleet, "report - -o yaml").exitCode)
}

func TestTheHelpListsKubectlsFlagsOnce(t *testing.T) {
	for _, command := range []string{"scan", "preview", "plan", "revert", "report", "history", "doctor"} {
		help := fieldwatch(t, "", command+" --help").stdout
		assert.Contains(t, help, "--namespace", command)
		assert.NotContains(t, help, "--client-key", command)
		assert.Contains(t, help, "fieldwatch help options", command)
	}
	assert.Contains(t, fieldwatch(t, "", "help options").stdout, "--client-key")
	assert.Regexp(t, `Take edits back:\n +plan .*\n +revert `, fieldwatch(t, "", "--help").stdout)
}

func TestTheHelpsFlagsFitTheWidth(t *testing.T) {
	for _, command := range []string{"serve", "scan", "preview", "revert", "report", "helm upgrade"} {
		_, flags, hasFlags := strings.Cut(fieldwatch(t, "", command+" --help").stdout, "\nFlags:\n")
		require.True(t, hasFlags, command)
		for line := range strings.Lines(flags) {
			assert.LessOrEqual(t, len(strings.TrimSpace(line)), terminalOf(nil).Width, line)
		}
	}
}

func TestAnAuditLogThatNamesNobodyIsNoSilentSuccess(t *testing.T) {
	dir := t.TempDir()
	for path, want := range map[string]string{
		writeFile(t, dir, "other.log", "some text\n"):                        "has no audit event",
		writeFile(t, dir, "bare.log", `{"auditID":"1","verb":"patch"}`+"\n"): "lacks a key",
		filepath.Join(dir, "absent.log"):                                     "no such file",
		"-":                                                                  "only once",
	} {
		got := fieldwatch(t, savedObject, "scan -f - --audit-log "+path)
		assert.Equal(t, exitTrouble, got.exitCode, path)
		assert.Contains(t, got.stderr, want)
	}
}
