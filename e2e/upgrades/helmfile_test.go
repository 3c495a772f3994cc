package upgrades

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

const threeReleases = `
releases:
- {name: a, namespace: NAMESPACE, chart: CHART, values: [{level: LEVEL}]}
- {name: b, namespace: NAMESPACE, chart: CHART, values: [{level: LEVEL}], needs: [a]}
- {name: c, namespace: NAMESPACE, chart: CHART, values: [{level: LEVEL}], needs: [b]}
`

func TestHelmfile(t *testing.T) {
	program, err := testcluster.Tool("helmfile")
	require.NoError(t, err)
	underEachHelm(t, func(s *story) {
		const template = `kind: ConfigMap
apiVersion: v1
metadata: {name: {{ .Release.Name }}, labels: {level: {{ .Values.level }} } }
data: {key: a}`
		require.NoError(s, os.WriteFile(filepath.Join(s.dir, "templates", "all.yaml"), []byte(template), 0o600))
		helmfile := func(level, command string, before ...string) testcluster.Result {
			state := strings.NewReplacer("NAMESPACE", s.namespace, "CHART", s.dir, "LEVEL", level).Replace(threeReleases)
			return s.shell(fmt.Sprintf("%s\necho '%s' > helmfile.yaml; HOME=$PWD %s --helm-binary %s %s 2>&1",
				strings.Join(before, ""), state, program, testcluster.Root("fieldwatch-helmfile"), command))
		}
		levels := func() string {
			return s.mustShell("kubectl -n shop get configmap a b c -o jsonpath='{.items[*].metadata.labels.level}'")
		}
		said := helmfile("old", "sync")
		require.Zero(s, said.ExitCode, said.Stdout)
		assert.Zero(s, helmfile("old", "diff --detailed-exitcode").ExitCode)
		assert.Equal(s, 2, helmfile("new", "diff --detailed-exitcode").ExitCode)

		s.mustShell(`kubectl -n shop patch configmap b -p '{"data": {"key": null}}'`)
		said = helmfile("new", "diff")
		assert.Equal(s, 1, said.ExitCode)
		for _, name := range []string{"a", "b", "c"} {
			assert.Contains(s, said.Stdout, "+++ ConfigMap "+s.namespace+"/"+name+" (changed)")
		}
		assert.NotContains(s, said.Stdout, "UPDATED")
		assert.Equal(s, "old old old", levels())

		said = helmfile("new", "sync")
		assert.Equal(s, 1, said.ExitCode)
		assert.Equal(s, "new old old", levels())
		consent := regexp.MustCompile(`export FIELDWATCH_FLAGS=.*`).FindString(said.Stdout)
		said = helmfile("new", "apply", consent)
		assert.Zero(s, said.ExitCode, said.Stdout)
		assert.Equal(s, "new new new", levels())

		s.mustShell(`kubectl -n shop patch configmap b -p '{"data": {"key": "hotfix"}}'`)
		said = helmfile("next", "sync")
		assert.Equal(s, 1, said.ExitCode)
		forcing := regexp.MustCompile(`--args=[a-z-]+`).FindString(said.Stdout)
		said = helmfile("next", "sync "+forcing, regexp.MustCompile(`export FIELDWATCH_FLAGS=.*`).FindString(said.Stdout))
		assert.Zero(s, said.ExitCode, said.Stdout)
		assert.Equal(s, "next next next", levels())
	})
}
