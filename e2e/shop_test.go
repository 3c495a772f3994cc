package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// shop is a Helm release of a chart that a test writes.
type shop struct {
	*testing.T
	name, namespace, chart string
	// tool is "helm" or "helm3".
	tool string
}

const (
	shopDeployment = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers:
      - name: app
        image: example.com/app:1
        env:
        - {name: A, value: a}
`
	shopSettings = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {level: info}}\n"
)

func newShop(t *testing.T, tool, templates string, flags ...string) *shop {
	s := &shop{T: t, name: "shop", namespace: newNamespace(t), chart: t.TempDir(), tool: tool}
	s.write(templates)
	require.NoError(t, s.upgrade(flags...))
	return s
}

func (s *shop) write(templates string) {
	require.NoError(s, os.MkdirAll(filepath.Join(s.chart, "templates"), 0o700))
	require.NoError(s, os.WriteFile(filepath.Join(s.chart, "templates", "all.yaml"), []byte(templates), 0o600))
	require.NoError(s, os.WriteFile(filepath.Join(s.chart, "Chart.yaml"), []byte("{apiVersion: v2, name: shop, version: 1.0.0}"), 0o600))
}

func (s *shop) upgrade(flags ...string) error {
	_, err := cluster.Admin.Helm(s.tool, append([]string{"upgrade", "--install", s.name, s.chart, "-n", s.namespace}, flags...)...)
	return err
}

func (s *shop) template() string {
	result, err := cluster.Admin.Helm(s.tool, "template", s.name, s.chart, "-n", s.namespace)
	require.NoError(s, err)
	return result.Stdout
}

func (s *shop) kubectl(command string, args ...any) string {
	s.Helper()
	return kubectl(s.T, cluster.Dev, "-n "+s.namespace+" "+command, args...)
}

func (s *shop) podSpec() string {
	return s.kubectl("get deploy app -o jsonpath={.spec.template.spec}")
}

func (s *shop) plan(args ...string) []string {
	_, gists := planned(s.T, "", append(args, "-n", s.namespace)...)
	return gists
}

func (s *shop) revert(args ...string) {
	result, _ := runScript(s.T, scriptFor(s.T, "", append(args, "-n", s.namespace)...))
	require.Zero(s, result.ExitCode, result.Stderr)
}

func (s *shop) requireClean() {
	for _, command := range []string{"scan", "preview"} {
		result := fieldwatch(cluster.Admin, "", command, "--policy=helm", "-n", s.namespace, "--exit-code")
		require.Zero(s, result.ExitCode, result.Stdout+result.Stderr)
	}
	require.Empty(s, s.preview().gists)
}

func (s *shop) preview(args ...string) previewed {
	return previewAs(s.T, cluster.Admin, "", append(args, "-n", s.namespace)...)
}

// gate previews the chart as it now is.
func (s *shop) gate(user *testcluster.User, args ...string) previewed {
	return previewAs(s.T, user, s.template(), append(args, "-n", s.namespace, "--component", s.name, "--desired", "-")...)
}

type previewed struct {
	preview.Previews
	exitCode int
	// gists have each object's verdict, with its fields.
	gists []string
}

func previewAs(t *testing.T, user *testcluster.User, desired string, args ...string) previewed {
	t.Helper()
	result := fieldwatch(user, desired, append([]string{"preview", "-o", "json", "--exit-code"}, args...)...)
	p := previewed{exitCode: result.ExitCode}
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &p.Previews), result.Stderr)
	for _, object := range p.Objects {
		gist := fmt.Sprintf("%s %s/%s", object.Verdict, object.Kind, object.Name)
		for _, field := range object.Fields {
			words := fmt.Sprint(field.Effect, " ", strings.TrimPrefix(field.Path, container), " ", field.Manager)
			gist += " | " + strings.Join(strings.Fields(words), " ")
		}
		p.gists = append(p.gists, gist)
	}
	return p
}
