package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// planned returns the gist of each field's plan.
func planned(t *testing.T, desired string, args ...string) (plans plan.Plans, gists []string) {
	t.Helper()
	result := fieldwatch(cluster.Admin, desired, append([]string{"plan", "--additions", "-o", "json"}, args...)...)
	require.Zero(t, result.ExitCode, result.Stdout+result.Stderr)
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &plans))
	for _, p := range plans.Plans {
		for _, f := range p.Fields {
			gists = append(gists, fmt.Sprint(p.Kind, " ", strings.TrimPrefix(f.Path, container), " ", f.Drift, " ", f.Action))
		}
	}
	return plans, gists
}

func scriptFor(t *testing.T, desired string, args ...string) string {
	t.Helper()
	result := fieldwatch(cluster.Admin, desired, append([]string{"plan", "--additions", "-o", "script"}, args...)...)
	require.Zero(t, result.ExitCode, result.Stderr)
	return result.Stdout
}

func runScript(t *testing.T, script string) (result testcluster.Result, dir string) {
	dir = t.TempDir()
	result, _ = cluster.Dev.Shell(dir, script) // Callers check the exit code.
	return result, dir
}

func TestAPlanAndTheOwnersApplyRevertEverything(t *testing.T) {
	log, namespace := serve(t), newNamespace(t, optIn)
	desired := deployment(namespace) + widget(namespace) + configMap(namespace) +
		managed("v1", "Secret", namespace, "stringData: {a: owners-password}") +
		managed("v1", "PersistentVolumeClaim", namespace, "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
	ownerApplies(t, desired)
	read := func(path string) string {
		return kubectl(t, cluster.Admin, "-n %s get deploy,widget,secret app -o jsonpath=%s", namespace, path)
	}
	const content = "{.items[*].spec}{.items[*].data}{.items[*].metadata.labels}"
	pristine := read(content)
	for _, edit := range []string{
		"set image deploy/app app=hotfix", "set env deploy/app DEBUG=1", "scale deploy app --replicas=0",
		`patch deploy app -p {"spec":{"template":{"spec":{"containers":[` +
			`{"name":"app","livenessProbe":{"httpGet":{"port":80}},"resources":{"limits":{"cpu":null}}}]}}}}`,
		`patch secret app -p {"stringData":{"a":"devs-password","b":"devs-password"}}`,
		`patch widget app --type=merge -p {"metadata":{"labels":{"team":"a"},"finalizers":["example.com/keep"]},"spec":{"tags":["b"]}}`,
		`patch pvc app -p {"spec":{"volumeName":"disk"}}`, "delete configmap app",
	} {
		kubectl(t, cluster.Dev, "-n %s %s", namespace, edit)
	}
	versions := read("{.items[*].metadata.resourceVersion}")
	arguments := []string{"-n", namespace, "--desired", "-", "--method", "server-side"}
	plans, gists := planned(t, desired, arguments...)
	assert.Subset(t, gists, []string{
		"ConfigMap  missing leave",
		"Deployment .spec.replicas overrides leave",
		`Deployment .env[name="DEBUG"] adds hand-over`,
		"Deployment .image overrides hand-over",
		"Deployment .livenessProbe.httpGet.port adds hand-over",
		"Deployment .resources.limits.cpu missing leave",
		"PersistentVolumeClaim .spec.volumeName adds leave",
		"Secret .data.a overrides hand-over",
		"Secret .data.b adds hand-over",
		`Widget .metadata.finalizers[="example.com/keep"] adds leave`,
		"Widget .metadata.labels.team adds hand-over",
	})
	for _, p := range plans.Plans {
		assert.Equal(t, p.Kind == "Deployment", p.RestartsPods, p.Kind)
	}
	_, blind := planned(t, "", "-n", namespace)
	assert.Subset(t, blind, []string{"Deployment .image unknown leave", `Deployment .env[name="DEBUG"] unknown hand-over`})
	_, forced := planned(t, desired, "-n", namespace, "--desired", "-")
	assert.Contains(t, forced, "Deployment .image overrides leave", "the preset's owner forces, and so needs no help with an overwrite")
	_, narrowed := planned(t, desired, append(arguments, "--manager=kubectl-set")...)
	assert.Equal(t, []string{`Deployment .env[name="DEBUG"] adds hand-over`, "Deployment .image overrides hand-over"}, narrowed)
	script := scriptFor(t, desired, arguments...)
	text := fieldwatch(cluster.Admin, desired, append([]string{"plan", "--additions"}, arguments...)...).Stdout
	assert.Regexp(t, `livenessProbe \(7 fields\) +kubectl-patch +adds +hands it over +removes it`, text)
	assert.NotRegexp(t, "password|cGFzc3dvcm|Bhc3N3b3Jk|wYXNzd29y", script+text)
	assert.Equal(t, versions, read("{.items[*].metadata.resourceVersion}"), "planning stores nothing")

	drifted := read(content + "{.items[*].metadata.generation}")
	result, dir := runScript(t, script)
	require.Zero(t, result.ExitCode, result.Stderr)
	assert.Equal(t, drifted, read(content+"{.items[*].metadata.generation}"), "a hand-over changes no value")
	saved, err := filepath.Glob(filepath.Join(dir, "*", "?.json"))
	require.NoError(t, err)
	require.Len(t, saved, 3)
	info, err := os.Stat(saved[0])
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())
	result, dir = runScript(t, script)
	assert.Empty(t, savedFolders(t, dir))
	assert.Equal(t, 3, strings.Count(result.Stdout, "has been patched already"), result.Stderr)
	assert.Zero(t, result.ExitCode)
	result, _ = runScript(t, strings.Replace(script, plans.ClusterID, "another", 1))
	assert.Contains(t, result.Stderr, "not the cluster")
	assert.Equal(t, 2, result.ExitCode)

	kubectlWith(t, cluster.Owner, desired, "apply --server-side --field-manager=%s -f -", testcluster.OwnerManager)
	assert.Equal(t, pristine, read(content))
	_, gists = planned(t, desired, arguments...)
	assert.Equal(t,
		[]string{"PersistentVolumeClaim .spec.volumeName adds leave", `Widget .metadata.finalizers[="example.com/keep"] adds leave`}, gists)

	assert.Equal(t, []string{"PersistentVolumeClaim .spec.volumeName stays", `Widget .metadata.finalizers[="example.com/keep"] stays`},
		openFindings(t, log.withScan(t, namespace)))
}

func TestAPlanGoesOnPastAnObjectThatItMayNotPatch(t *testing.T) {
	namespace := newNamespace(t)
	ownerApplies(t, configMap(namespace)+widget(namespace))
	kubectl(t, cluster.Dev, "-n %s label cm,widget app team=a", namespace)
	kubectl(t, cluster.Admin, "-n %s create role planner --verb=get,list --resource=cm,widgets", namespace)
	kubectl(t, cluster.Admin, "-n %s create role patcher --verb=patch --resource=widgets", namespace)
	for _, role := range []string{"planner", "patcher"} {
		kubectl(t, cluster.Admin, "-n %s create rolebinding %s --role=%[2]s --user=planner", namespace, role)
	}
	result := fieldwatch(cluster.Admin, "", "plan", "cm,widget", "--additions", "-n", namespace, "--as=planner", "--ignore-bindings")
	assert.Equal(t, 2, result.ExitCode)
	assert.Regexp(t, `(?s)ConfigMap .*No plan: .*cannot patch.*Widget .*hands it over.*a patch for 1 of 2`, result.Stdout)

	result = fieldwatch(cluster.Admin, "",
		"plan", "cm,widget", "--additions", "-n", namespace, "--as=planner", "--ignore-bindings", "-o", "script")
	assert.Equal(t, 2, result.ExitCode)
	assert.Regexp(t, `No plan for ConfigMap .*cannot patch`, result.Stderr, "stdout goes to a file")
	result, _ = runScript(t, result.Stdout)
	assert.Equal(t, 1, result.ExitCode, "the script does not pass for a whole revert")
	assert.Contains(t, result.Stdout, "Patched Widget")
}

func TestADesiredThatIsACopyIsRefused(t *testing.T) {
	namespace := newNamespace(t)
	ownerApplies(t, configMap(namespace))
	result := fieldwatch(cluster.Admin, kubectl(t, cluster.Admin, "-n %s get cm app -o yaml", namespace), "plan", "--desired", "-")
	assert.Equal(t, 2, result.ExitCode)
	assert.Contains(t, result.Stderr, "ConfigMap "+namespace+"/app is a copy from a cluster")
	assert.Empty(t, result.Stdout)
}

func TestAKeepThatNamesNothingStopsThePlan(t *testing.T) {
	namespace := newNamespace(t)
	ownerApplies(t, configMap(namespace))
	kubectl(t, cluster.Dev, `-n %s patch cm app -p {"data":{"c":"3","d":"4"}}`, namespace)
	_, gists := planned(t, "", "-n", namespace, "--keep", ".data.c")
	assert.Equal(t, []string{"ConfigMap .data.c unknown leave", "ConfigMap .data.d unknown hand-over"}, gists)
	result := fieldwatch(cluster.Admin, "", "plan", "--additions", "-n", namespace, "--keep", ".data.C", "-o", "script")
	assert.Equal(t, 2, result.ExitCode)
	assert.Contains(t, result.Stderr, "--keep .data.C names no field")
	assert.Empty(t, result.Stdout)
}

func TestAServiceAccountGoesUnderBothOfItsNamesWithoutAManifest(t *testing.T) {
	namespace := newNamespace(t)
	ownerApplies(t, deployment(namespace))
	edit := manifest("apps/v1", "Deployment", namespace, "app", nil, "spec: {template: {spec: {serviceAccountName: admin}}}")
	require.NoError(t, cluster.Dev.Apply("ci", edit))
	result, _ := runScript(t, scriptFor(t, "", "-n", namespace))
	require.Zero(t, result.ExitCode, result.Stderr)
	ownerApplies(t, deployment(namespace))
	assert.NotContains(t, kubectl(t, cluster.Admin, "-n %s get deploy app -o jsonpath={.spec}", namespace), "admin")
}
