package upgrades

import (
	"bytes"
	"fmt"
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
			"--description": 2, "-f": 2, "--instal": 2, "-- --dry-run=none": 2,
		} {
			said, _ := cluster.Dev.Gate(s.helm, s.arguments(strings.Fields(flags))...)
			assert.Equal(s, exitCode, said.ExitCode, "%s: %s", flags, said.Stderr)
			assert.Equal(s, before, s.live(s.chart[0]), flags)
		}
	})
}

// withFolderCRD puts a CRD with the extra field into the chart's crds folder.
func (s *story) withFolderCRD(change func(manifest string) string) object {
	crd := object{kind: "CustomResourceDefinition", name: "parts." + s.namespace + ".example.com", hasExtra: true}
	folder := filepath.Join(s.dir, "charts", "parts")
	require.NoError(s, os.MkdirAll(filepath.Join(folder, "crds"), 0o700))
	require.NoError(s, os.WriteFile(filepath.Join(folder, "Chart.yaml"), []byte("{apiVersion: v2, name: parts, version: 1.0.0}"), 0o600))
	require.NoError(s, os.WriteFile(filepath.Join(folder, "crds", "parts.yaml"), []byte(change(crd.manifest())), 0o600))
	return crd
}

func asItIs(manifest string) string { return manifest }

// gateAndRun checks the gate's verdict on an install, and then whether the real one works.
func (s *story) gateAndRun(verdict string, flags ...string) (said string) {
	s.writeChart()
	require.NoError(s, cluster.AwaitSchemas(s.Context()))
	flags = append(flags, "--install", "--create-namespace")
	gate, _ := cluster.Dev.Gate(s.helm, s.arguments(flags)...)
	assert.Regexp(s, `^VERDICT.*\n`+verdict+" ", gate.Stdout, gate.Stderr)
	result := s.run(flags...)
	assert.Equal(s, verdict == "fails", result.ExitCode != 0, result.Stderr)
	return gate.Stdout
}

func (s *story) byHelm(three, four string) string {
	if s.helm == "helm3" {
		return three
	}
	return four
}

func TestFolderCRDs(t *testing.T) {
	for name, test := range map[string]func(*story){
		"used": func(s *story) {
			s.chart = append(s.chart, object{kind: "Part", name: "part", of: s.withFolderCRD(asItIs).name})
			assert.Contains(s, s.gateAndRun("updates"), "updates: 4")
			assert.NotContains(s, s.gateAndRun("updates"), "crds folder")
			s.withFolderCRD(strings.NewReplacer("extra:", "newer:").Replace)
			assert.Contains(s, s.gateAndRun("clean"), "crds folder")
		},
		"invalid": func(s *story) {
			s.withFolderCRD(strings.NewReplacer("scope: Namespaced", "scope: Elsewhere").Replace)
			s.gateAndRun("fails")
		},
		"asked-for": func(s *story) {
			crd := s.withFolderCRD(asItIs)
			template := fmt.Sprintf("{{ if .Capabilities.APIVersions.Has %q }}\n%s\n{{ end }}",
				strings.TrimPrefix(crd.name, "parts.")+"/v1", object{kind: "ConfigMap", name: "late", fault: "an invalid label"}.manifest())
			s.writeChart()
			require.NoError(s, os.WriteFile(filepath.Join(s.dir, "templates", "late.yaml"), []byte(template), 0o600))
			gate, _ := cluster.Dev.Gate(s.helm, s.arguments([]string{"--install", "--create-namespace"})...)
			assert.Regexp(s, `^VERDICT.*\nfails `, gate.Stdout, gate.Stderr)
			// Helm can render before discovery has the new kind. It then fails in its next run.
			assert.NoError(s, testcluster.Poll(func() (bool, error) { return s.run("--install", "--create-namespace").ExitCode != 0, nil }))
		},
		"held": func(s *story) {
			s.create(s.withFolderCRD(strings.NewReplacer("extra:", "newer:").Replace))
			s.gateAndRun(s.byHelm("updates", "fails"))
		},
		"narrowed": func(s *story) {
			crd := s.withFolderCRD(strings.NewReplacer("extra:", "newer:").Replace)
			require.NoError(s, cluster.Dev.Apply("helm", crd.manifest()))
			part := object{kind: "Part", name: "theirs", of: crd.name, namespace: "default", hasExtra: true}
			require.NoError(s, testcluster.Poll(func() (bool, error) { s.create(part); return s.live(part) != nil, nil }))
			s.gateAndRun(s.byHelm("updates", "destroys"))
		},
	} {
		t.Run(name, func(t *testing.T) { underEachHelm(t, test) })
	}
}

func TestHelmsHabits(t *testing.T) {
	for name, test := range map[string]func(*story){
		"name-label": func(s *story) {
			namespace := object{kind: "Namespace", name: s.namespace}.manifest()
			require.NoError(s, cluster.Dev.Apply("platform", strings.Replace(namespace, "tier: web", "name: other", 1)))
			s.gateAndRun(s.byHelm("updates", "fails"))
		},
		"twice": func(s *story) {
			s.gateAndRun("updates", "--no-hooks")
			s.chart = append(s.chart, object{kind: "Service", name: "a"}, object{kind: "Service", name: "a"})
			s.gateAndRun(s.byHelm("fails", "updates"), strings.Fields(s.byHelm("", "--server-side=false"))...)
		},
		"driver": func(s *story) {
			s.gateAndRun("updates")
			cluster.Dev.HelmVariables = []string{"HELM_DRIVER=configmap"}
			defer func() { cluster.Dev.HelmVariables = nil }()
			s.chart = []object{{kind: "PersistentVolumeClaim", name: "data"}}
			assert.NotContains(s, s.gateAndRun("updates"), "ConfigMap")
			s.chart = []object{{kind: "Service", name: "a"}}
			assert.NotContains(s, s.gateAndRun("destroys"), "ConfigMap")
		},
		"unknown-field": func(s *story) {
			crd := object{kind: "CustomResourceDefinition", name: "parts." + s.namespace + ".example.com"}
			s.chart = append(s.chart, crd)
			s.gateAndRun("updates")
			s.chart = append(s.chart, object{kind: "Part", name: "part", of: crd.name, hasExtra: true})
			assert.Contains(s, s.gateAndRun(s.byHelm("leaves", "fails")), ".spec.extra")
			assert.Contains(s, s.gateAndRun(s.byHelm("leaves", "fails")), ".spec.extra")
		},
	} {
		t.Run(name, func(t *testing.T) { underEachHelm(t, test) })
	}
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
