//go:build node

package node

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

const (
	owner  = "kubectl --as=" + testcluster.OwnerUser + " --as-group=system:masters"
	module = `{apiVersion: v1, kind: ConfigMap,
    metadata: {name: app, namespace: kyma-system, labels: {operator.kyma-project.io/managed-by: kyma}}, data: {a: "1"}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: app, labels: {operator.kyma-project.io/managed-by: kyma}}}`
	awaitRollout = "kubectl -n fieldwatch rollout status deployment/fieldwatch --timeout=3m"
	ownSettings  = " --set image.repository=example.com/fieldwatch,certificates.mode=self-managed,webhook.repeatWindow=0"
)

func try(command string) testcluster.Result {
	result, _ := testcluster.Run(exec.Command("sh", "-ec", command), "---\n"+module) // Callers check the exit code.
	return result
}

func run(t *testing.T, command string) string {
	t.Helper()
	result := try(command)
	require.Zero(t, result.ExitCode, "%s\n%s%s", command, result.Stdout, result.Stderr)
	return result.Stdout
}

func await(t *testing.T, command, pattern string) (result testcluster.Result) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		result = try(command)
		assert.Regexp(t, pattern, result.Stdout, result.Stderr)
	}, 3*time.Minute, time.Second, command)
	return result
}

// follow starts a command that goes on until the test ends.
func follow(t *testing.T, command string) *testcluster.Output {
	process, output := exec.CommandContext(t.Context(), "sh", "-c", "exec "+command), &testcluster.Output{}
	process.Stdout, process.Stderr = output, output
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) }
	require.NoError(t, process.Start())
	t.Cleanup(func() { _ = process.Wait() })
	return output
}

func prepare(t *testing.T) {
	run(t, "kubectl create namespace kyma-system; kubectl create namespace fieldwatch")
	run(t, "kubectl label namespace fieldwatch pod-security.kubernetes.io/enforce=restricted")
	t.Cleanup(func() {
		run(t, "helm uninstall fieldwatch -n fieldwatch; kubectl delete clusterrole app; kubectl delete namespace kyma-system fieldwatch")
	})
	ownerApplies(t)
}

func ownerApplies(t *testing.T) {
	run(t, owner+" apply --server-side --force-conflicts --field-manager="+testcluster.OwnerManager+" -f -")
}

func readmeCommand(t *testing.T, start string) string {
	return documentedCommand(t, "README.md", start)
}

// documentedCommand returns the command of a page that starts with these words.
func documentedCommand(t *testing.T, page, start string) string {
	return findIn(t, page, `(?m)^(`+start+`(?:.*\\\n)*.*)`)
}

// findIn returns the first group of a pattern.
func findIn(t *testing.T, page, pattern string) string {
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	found := regexp.MustCompile(pattern).FindStringSubmatch(string(text))
	require.NotNil(t, found, pattern)
	return found[1]
}

func optIn(t *testing.T) {
	run(t, strings.Replace(readmeCommand(t, "kubectl label"), " shop ", " kyma-system ", 1))
}

func TestTheReadmesCommands(t *testing.T) {
	prepare(t)
	run(t, readmeCommand(t, "helm install"))
	optIn(t)
	await(t, "fieldwatch doctor", `ok +reach`)

	ownerApplies(t)
	advice := await(t, "fieldwatch doctor", `warning +owners +`+testcluster.OwnerUser)
	t.Log("\n" + advice.Stdout)
	assert.Zero(t, advice.ExitCode)
	assert.Contains(t, advice.Stdout, "Writes to 1 of 2 managed objects are watched. Not opted in: 1 cluster-scoped.")
	remedies := regexp.MustCompile(`  Run: (.*)`).FindAllStringSubmatch(advice.Stdout, -1)
	require.Len(t, remedies, 2)
	for _, remedy := range remedies {
		run(t, remedy[1]+" --set scan.enabled=true,events.enabled=true; "+awaitRollout)
	}
	healthy := await(t, "fieldwatch doctor", `^(ok .*\n)+$`)
	t.Log("\n" + healthy.Stdout)
	assert.Zero(t, healthy.ExitCode)

	run(t, "kubectl -n kyma-system patch configmap app -p '{\"data\": {\"a\": \"2\"}}'")
	described := await(t, "kubectl -n kyma-system describe configmap app",
		`Warning +UnexpectedWrite .* admin \(kubectl-patch\) changed \.data\.a`)
	t.Log("\n" + described.Stdout)
	// Kubectl follows at most five pods, and the scan's are not among the README's.
	for i := range 4 {
		run(t, fmt.Sprintf("kubectl -n fieldwatch create job scan-%d --from=cronjob/fieldwatch-scan", i))
	}
	run(t, "kubectl -n fieldwatch wait --for=condition=Complete jobs --all --timeout=3m")
	log := follow(t, readmeCommand(t, "kubectl -n fieldwatch logs"))
	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Contains(t, log.String(), "admin (kubectl-patch) took 1 field of ConfigMap kyma-system/app")
	}, time.Minute, time.Second)
	assert.Regexp(t, `"path": ?".data.a",(?s:.*)"surviving": ?true,(?s:.*)"outlook": ?"overrides"`, run(t, "fieldwatch report -o json"))

	// A change of policy keeps the pods, and so their history.
	run(t, "helm upgrade fieldwatch manifests/chart -n fieldwatch --reuse-values --set 'policy.presets={kyma,helm}'")
	await(t, "kubectl -n fieldwatch logs -l app.kubernetes.io/component=webhook --tail=-1",
		`Took up the changed policy files" policies=\["kyma","helm"\]`)
	assert.Contains(t, run(t, "fieldwatch history"), ".data.a")

	run(t, `kubectl -n fieldwatch patch service fieldwatch -p '{"spec": {"selector": {"cut": "off"}}}'`)
	run(t, "kubectl -n fieldwatch rollout restart deployment/fieldwatch; "+awaitRollout) // The API server keeps the connections that it has.
	assert.Equal(t, 1, await(t, "fieldwatch doctor", `ok +replicas .*\nFAULT +reach`).ExitCode)
	assert.Regexp(t, `apiserver_admission_webhook_fail_open_count\{name="[^"]+\.fieldwatch\.dev"`,
		run(t, "kubectl get --raw /metrics | grep fail_open"))
}

func TestAnUpgradeAndARestartLoseNoRecord(t *testing.T) {
	prepare(t)
	run(t, "helm install fieldwatch ../released/manifests/chart -n fieldwatch --set image.tag=released"+ownSettings+"; "+awaitRollout)
	optIn(t)
	history := follow(t, "fieldwatch history --follow -o json")
	require.Eventually(t, func() bool {
		try("kubectl -n kyma-system annotate configmap app --overwrite warm-up=$$")
		return strings.Contains(history.String(), "warm-up")
	}, 2*time.Minute, time.Second, history)

	writing, stop := context.WithCancel(t.Context())
	written := make(chan int, 1)
	go func() {
		count := 0
		for ; writing.Err() == nil; count++ {
			result := try(fmt.Sprintf("kubectl -n kyma-system annotate configmap app write-%d=x", count))
			assert.Zero(t, result.ExitCode, result.Stderr)
		}
		written <- count
	}()
	defer stop()
	run(t, "kubectl apply --server-side --force-conflicts -f manifests/chart/crds")
	upgrade := "helm upgrade fieldwatch manifests/chart -n fieldwatch" + ownSettings + "; " + awaitRollout
	assert.Contains(t, run(t, upgrade), "run this upgrade once more")
	await(t, "fieldwatch doctor", `warning +forgery`)
	await(t, "kubectl -n fieldwatch get pods -o name", `^(pod/.*\n){2}$`)
	run(t, upgrade)
	await(t, "fieldwatch doctor", `ok +reach (?s:.*)ok +forgery`)
	run(t, "kubectl -n fieldwatch rollout restart deployment/fieldwatch; "+awaitRollout)
	await(t, "kubectl -n fieldwatch get pods -o name", `^(pod/.*\n){2}$`)
	stop()

	count := <-written
	t.Logf("%d writes", count)
	require.Greater(t, count, 10)
	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		var lost []int
		for i := range count {
			if !strings.Contains(history.String(), fmt.Sprintf(`.write-%d"`, i)) {
				lost = append(lost, i)
			}
		}
		assert.Empty(t, lost)
	}, 30*time.Second, time.Second)
}
