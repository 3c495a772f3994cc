//go:build dist

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// unpackArchive returns the folder of this platform's archive, which `make dist` has packed.
func unpackArchive(t *testing.T) string {
	archives, err := filepath.Glob(testcluster.Root("dist", "fieldwatch-*-"+runtime.GOOS+"-"+runtime.GOARCH+".tar.gz"))
	require.NoError(t, err)
	require.Len(t, archives, 1)
	content, err := os.ReadFile(archives[0])
	require.NoError(t, err)
	checksums, err := os.ReadFile(testcluster.Root("dist", "checksums.txt"))
	require.NoError(t, err)
	name := filepath.Base(archives[0])
	assert.Contains(t, string(checksums), fmt.Sprintf("%x  %s", sha256.Sum256(content), name))

	dir := t.TempDir()
	_, err = testcluster.Run(testcluster.Command("", "tar", "-C", dir, "-xzf", archives[0]), "")
	require.NoError(t, err)
	return filepath.Join(dir, strings.TrimSuffix(name, ".tar.gz"))
}

func TestTheArchiveWorksAsACommandAndAsThePlugin(t *testing.T) {
	folder := unpackArchive(t)
	for _, helm := range []string{"helm3", "helm"} {
		s := newShop(t, helm, shopDeployment)
		s.kubectl("set image deploy/app app=app:hotfix")
		run := func(script string) testcluster.Result {
			return s.shell(fmt.Sprintf("export HELM_DATA_HOME=%s; helm=%s; folder=%s; %s", t.TempDir(), tool(t, helm), folder, script))
		}
		assert.Contains(t, run("$folder/fieldwatch scan -n NAMESPACE").Stdout, "kubectl-set")
		assert.Regexp(t, `^v[34]\.`, run("FIELDWATCH_HELM=$helm $folder/fieldwatch-helmfile version --short").Stdout)
		assert.Contains(t, run("$helm template $folder/manifests/chart --set webhook.pathKey=0123456789abcdef").Stdout, "kind: Deployment")

		gate := run("$helm plugin install $folder && $helm fieldwatch upgrade shop " + s.chart + " -n NAMESPACE")
		assert.Equal(t, 1, gate.ExitCode, gate.Stderr)
		assert.Contains(t, gate.Stdout, "held by kubectl-set")
	}
}
