package upgrades

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// release is a story that has no chance in it.
func release(t *testing.T, helm string) *story {
	s := &story{T: t, helm: helm, dir: t.TempDir(), namespace: strings.ToLower(strings.NewReplacer("/", "-", "_", "-").Replace(t.Name()))}
	s.chart = []object{{kind: "ConfigMap", name: "app", version: 1}}
	s.writeChart()
	return s
}

func (s *story) install() {
	result := s.run("--install", "--create-namespace")
	require.Zero(s, result.ExitCode, result.Stderr)
	s.chart[0].version++
	s.writeChart()
}

func underEachHelm(t *testing.T, test func(*story)) {
	for helm := range strings.SplitSeq(*helms, ",") {
		t.Run(helm, func(t *testing.T) { test(release(t, helm)) })
	}
}

func TestNoArgumentsMakeItUpgrade(t *testing.T) {
	underEachHelm(t, func(s *story) {
		s.install()
		before := s.live(s.chart[0])
		for flags, exitCode := range map[string]int{
			"--dry-run=none": 0, "--dry-run=false --output text": 0, "--description --dry-run=none": 0,
			"--description": 2, "-f": 2, "-- --dry-run=none": 2,
		} {
			said, _ := cluster.Dev.Gate(s.helm, s.arguments(strings.Fields(flags))...)
			assert.Equal(s, exitCode, said.ExitCode, "%s: %s", flags, said.Stderr)
			assert.Equal(s, before, s.live(s.chart[0]), flags)
		}
	})
}

func TestFirstInstallWithCRDs(t *testing.T) {
	underEachHelm(t, func(s *story) {
		crd := object{kind: "CustomResourceDefinition", name: "parts." + s.namespace + ".example.com"}
		require.NoError(s, os.Mkdir(filepath.Join(s.dir, "crds"), 0o700))
		require.NoError(s, os.WriteFile(filepath.Join(s.dir, "crds", "parts.yaml"), []byte(crd.manifest()), 0o600))
		s.chart = append(s.chart, object{kind: "Part", name: "part", of: crd.name})
		s.writeChart()
		said, err := cluster.Dev.Gate(s.helm, s.arguments([]string{"--install", "--create-namespace"})...)
		require.NoError(s, err, said.Stdout)
		assert.Contains(s, said.Stdout, "updates: 4")
		s.install()
	})
}

// installPlugin does without a build, as the archive does.
func (s *story) installPlugin() {
	folder := filepath.Join(s.TempDir(), "fieldwatch")
	text, err := os.ReadFile(testcluster.Root("plugin.yaml"))
	require.NoError(s, err)
	text, _, _ = bytes.Cut(text, []byte("platformHooks:"))
	require.NoError(s, os.Mkdir(folder, 0o700))
	require.NoError(s, os.WriteFile(filepath.Join(folder, "plugin.yaml"), text, 0o600))
	require.NoError(s, os.Symlink(cluster.Fieldwatch, filepath.Join(folder, "fieldwatch")))
	_, err = cluster.Dev.Helm(s.helm, "plugin", "install", folder)
	require.NoError(s, err)
	s.Cleanup(func() {
		_, err := cluster.Dev.Helm(s.helm, "plugin", "uninstall", "fieldwatch")
		assert.NoError(s, err)
	})
}

func TestPluginObeysHelm(t *testing.T) {
	underEachHelm(t, func(s *story) {
		s.install()
		s.installPlugin()
		_, err := cluster.Dev.Kubectl("", "-n", s.namespace, "patch", "configmap", "app", "-p", `{"data": {"b": "theirs"}}`)
		require.NoError(s, err)

		// Only the context of the flag leads anywhere.
		config, err := clientcmd.LoadFromFile(cluster.Dev.Kubeconfig)
		require.NoError(s, err)
		context, kubeconfig := config.CurrentContext, filepath.Join(s.TempDir(), "config")
		config.CurrentContext = ""
		require.NoError(s, clientcmd.WriteToFile(*config, kubeconfig))
		gate := slices.Concat([]string{"fieldwatch"}, s.arguments([]string{"--kubeconfig", kubeconfig, "--kube-context", context}))

		said, _ := cluster.Dev.Helm(s.helm, gate...)
		assert.Equal(s, 1, said.ExitCode, said.Stderr)
		assert.Contains(s, said.Stdout, ".data.b  held by kubectl-patch")

		said, _ = cluster.Dev.Helm(s.helm, append(gate, "--kube-as-user", "visitor")...)
		assert.NotZero(s, said.ExitCode)
		assert.Contains(s, said.Stdout+said.Stderr, `User "visitor" cannot`)
		assert.NotContains(s, said.Stdout, "kubectl-patch")
	})
}
