package e2e

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestAScriptSurvivesStatusWrites(t *testing.T) {
	s := newShop(t, "helm3", shopDeployment)
	writeStatus := func(ctx context.Context, manager string, n int) error {
		patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":%q,"status":"True","message":"%d"}]}}`, manager, n)
		_, err := cluster.Admin.Client.AppsV1().Deployments(s.namespace).
			Patch(ctx, "app", types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: manager}, "status")
		return err
	}
	// Entries are in the order of their times and then their names, so this one moves from before the editor's to behind it.
	require.NoError(t, writeStatus(t.Context(), "k3s", 0))
	s.kubectl(`patch deploy app -p {"spec":{"revisionHistoryLimit":3,"minReadySeconds":5}}`)
	script := scriptFor(t, "", "-n", s.namespace)
	time.Sleep(time.Second)
	require.NoError(t, writeStatus(t.Context(), "k3s", 1))

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	go func() {
		for n := 0; writeStatus(ctx, "kubelet", n) == nil; n++ {
			time.Sleep(300 * time.Millisecond)
		}
	}()
	assert.NotEmpty(t, s.plan(), "so does a plan")
	result, _ := runScript(t, script)
	require.Zero(t, result.ExitCode, result.Stderr)
	assert.Equal(t, "10", s.kubectl("get deploy app -o jsonpath={.spec.revisionHistoryLimit}{.spec.minReadySeconds}"))
	assert.Contains(t, s.kubectl("get deploy app --show-managed-fields -o jsonpath={.metadata.managedFields[*].manager}"), "k3s")
	s.requireClean()
}

func TestAScriptStopsWhenSomeoneComesToShareAField(t *testing.T) {
	s := newShop(t, "helm3", shopSettings)
	s.kubectl(`patch cm settings -p {"data":{"extra":"1"}}`)
	script := scriptFor(t, "", "-n", s.namespace)
	require.NoError(t, cluster.Dev.Apply("bot", manifest("v1", "ConfigMap", s.namespace, "settings", nil, `data: {extra: "1"}`)))
	result, _ := runScript(t, script)
	assert.Equal(t, 1, result.ExitCode)
	assert.Contains(t, result.Stderr, "Its field .data.extra has changed since, or has another holder")
}

var undoCommand = regexp.MustCompile(`run: (sh \S+)`)

func TestAScriptCanBeUndone(t *testing.T) {
	templates := shopDeployment + "---\n{apiVersion: v1, kind: Secret, metadata: {name: app}, stringData: {a: owners-password}}\n" +
		"---\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: app}, spec: {size: 1}}\n"
	for _, mode := range []string{"--server-side=true", "--server-side=false"} {
		s := newShop(t, "helm", templates, mode)
		s.kubectl("set env deploy/app DEBUG=1")
		s.kubectl(`patch secret app -p {"stringData":{"b":"devs-password"}}`)
		s.kubectl(`patch widget app --type=merge -p {"spec":{"size":2}}`)
		state := func() string {
			return s.kubectl("get deploy,secret,widget app --show-managed-fields " +
				"-o jsonpath={.items[*]['spec','data']}{.items[*].metadata.managedFields}")
		}
		edited := state()
		revertAndUndo := func(between func()) string {
			result, dir := runScript(t, scriptFor(t, "", "-n", s.namespace))
			require.Zero(t, result.ExitCode, result.Stderr)
			require.NotEqual(t, edited, state())
			between()
			undone, _ := cluster.Dev.Shell(dir, undoCommand.FindStringSubmatch(result.Stdout)[1])
			return undone.Stdout + undone.Stderr
		}

		output := revertAndUndo(func() {})
		assert.Equal(t, 3, strings.Count(output, "Put back"), output)
		assert.Equal(t, edited, state(), mode)

		output = revertAndUndo(func() { s.kubectl("set image deploy/app app=later") })
		assert.Equal(t, 3, strings.Count(output, "Put back"), output)
		assert.Regexp(t, "DEBUG.*later", s.podSpec())

		output = revertAndUndo(func() { s.kubectl("set env deploy/app DEBUG=2") })
		assert.Contains(t, output, "Did not put back Deployment "+s.namespace+"/app. Its field "+container+`.env[name="DEBUG"]`)
		assert.Contains(t, s.podSpec(), `"2"`)
	}
}

func TestAScriptShowsNoControlCharacter(t *testing.T) {
	s := newShop(t, "helm", `---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "x\e[8m'$(y)"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: app}, stringData: {a: b}}
`)
	s.kubectl("label role,secret -l app.kubernetes.io/managed-by=Helm team=a")
	script := scriptFor(t, "", "-n", s.namespace)
	first, _ := runScript(t, script)
	require.Zero(t, first.ExitCode, first.Stderr)
	s.kubectl("delete role,secret -l team=a")
	second, _ := runScript(t, script)
	assert.NotContains(t, script+first.Stdout+first.Stderr+second.Stdout+second.Stderr, "\x1b")
	assert.Equal(t, 2, strings.Count(second.Stderr, "It has been deleted since"))
}
