package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// buildOutsider gives the program a module with fieldwatch's own requirements, so that nothing needs to be fetched.
func buildOutsider(t *testing.T) string {
	const module = "github.com/fieldwatch/fieldwatch"
	dir := t.TempDir()
	for _, source := range []string{"go.mod", "go.sum", "e2e/testdata/outsider/main.go"} {
		content, err := os.ReadFile(testcluster.Root(source))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, filepath.Base(source)), content, 0o600))
	}
	for _, args := range [][]string{
		{"mod", "edit", "-module=example.com/outsider", "-require=" + module + "@v0.0.0", "-replace=" + module + "=" + testcluster.Root()},
		{"build", "-o", "outsider"},
	} {
		command := exec.Command("go", args...)
		command.Dir = dir
		_, err := testcluster.Run(command, "")
		require.NoError(t, err)
	}
	return filepath.Join(dir, "outsider")
}

func TestAnotherModuleCanMatchJudgeAndServe(t *testing.T) {
	certificate, certDir := newCertificate(t), t.TempDir()
	require.NoError(t, certificate.WriteTo(certDir))
	address, err := testcluster.FreeAddress()
	require.NoError(t, err)
	var stdout, stderr testcluster.Output
	outsider := exec.CommandContext(t.Context(), buildOutsider(t), address, certDir)
	outsider.Stdout, outsider.Stderr = &stdout, &stderr
	require.NoError(t, outsider.Start())

	const review = `{"request":{"uid":"1","operation":"DELETE","oldObject":{"kind":"Pod","metadata":{"name":"p","labels":{"shop":"1"}}}}}`
	eventually(t, "it answers", func() bool {
		response, err := testcluster.Client(certificate).Post("https://"+address+"/audit", "application/json", strings.NewReader(review))
		return err == nil && response.Body.Close() == nil
	})
	require.NoError(t, outsider.Process.Signal(syscall.SIGTERM))
	require.NoError(t, outsider.Wait())
	assert.Equal(t, "shop unexpected-write CREATE\n", stderr.String())
	assert.Regexp(t, `"event":"unexpected-write".*"cluster":"outside","policy":"shop"`, stdout.String())
}
