package e2e

import (
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// There are no pods here. The tests on a node cover a healthy installation, and the heartbeats.
func TestDoctor(t *testing.T) {
	says := func(patterns ...string) {
		t.Helper()
		result := fieldwatch(cluster.Admin, "", "doctor")
		assert.Equal(t, 1, result.ExitCode, result.Stderr)
		for _, pattern := range patterns {
			assert.Regexp(t, regexp.MustCompile(`(?m)^`+pattern), result.Stdout)
		}
	}
	says(`FAULT +registration +No webhook configuration`)

	release := install(t, `--set-json=policy.presets=[]`,
		`--set-json=policy.custom={"team":{"managed":{"labels":["doctor-test"]},"owner":{"managers":["x"]}}}`)
	says(`ok +registration`, `FAULT +replicas +0 of 2`, `FAULT +reach .* new, opted-in Namespace`,
		`FAULT +certificate .* no caBundle.*\n +Run: .* describe certificates`,
		`FAULT +coverage +No object is managed`, `unknown +owners`)

	release.issue()
	log, in, out := release.start(), newNamespace(t, optIn), newNamespace(t)
	const marker = "doctor-test=1"
	clusterRole := managed("rbac.authorization.k8s.io/v1", "ClusterRole", "", "", marker)
	ownerApplies(t, configMap(in, marker)+configMap(out, marker)+configMap("kube-node-lease", marker)+clusterRole)
	defer kubectl(t, cluster.Admin, "delete clusterrole,configmap -A -l doctor-test")
	version := func() string {
		return kubectl(t, cluster.Admin, "-n %s get cm app -o jsonpath={.metadata.resourceVersion}", in)
	}
	before := version()
	says(`ok +reach .* ConfigMap `+in+`/app`, `(ok|FAULT) +certificate .*20\d\d-`,
		`warning +coverage +Writes to 1 of 4 .* 1 cluster-scoped, 1 in `+out+`\.\n +The next step restarts the pods.*\n`+
			` +Run: helm upgrade .* optIn.objectSelector=doctor-test$`,
		`warning +coverage +Only a scan covers 1 managed object, because the namespace kube-node-lease is excluded`)
	assert.Contains(t, fieldwatch(cluster.Admin, "", "doctor", "-o", "json").Stdout, `"verdict": "ok",`)
	assert.Equal(t, before, version())
	assert.Empty(t, log.next(t))

	kubectlWith(t, cluster.Admin, binding("orphan", "absent", "", "a"), "create -f -")
	defer kubectl(t, cluster.Admin, "delete fieldpolicybinding orphan")
	awaitReady(t, "fieldpolicybinding/orphan", "PolicyNotFound")
	kubectl(t, cluster.Admin, "label namespace %s team=hidden", out)
	other := stored("FieldPolicy", "other", "{managed: {labels: [other]}, owner: {managers: [x]}}")
	kubectlWith(t, cluster.Admin, other+binding("hiding", "other", "", "hidden"), "create -f -")
	defer kubectl(t, cluster.Admin, "delete fieldpolicy/other fieldpolicybinding/hiding")
	awaitReady(t, "fieldpolicybinding/hiding", "Bound")
	require.NoError(t, log.Signal(syscall.SIGSTOP))
	says(`FAULT +reach .* got no answer .* firewall`, `FAULT +policies .* orphan has no effect. PolicyNotFound`,
		`warning +coverage +Nothing is recorded for 2 objects .* bindings`) // A namespace selector matches the ClusterRole too.
}

func TestDoctorsRemedyForAnEditedRegistrationWorksByEitherMethod(t *testing.T) {
	for _, serverSide := range []string{"true", "false"} {
		t.Run(serverSide, func(t *testing.T) {
			release := install(t)
			_, err := helm(t, cluster.Admin, "upgrade", "fieldwatch", chart, "-n", release.namespace, "--reuse-values", "--server-side="+serverSide)
			require.NoError(t, err)
			kubectl(t, cluster.Admin,
				`patch validatingwebhookconfiguration fieldwatch --type=json -p [{"op":"replace","path":"/webhooks/0/timeoutSeconds","value":9}]`)
			kubectlWith(t, cluster.Admin, stored("FieldPolicy", "idle", "{extends: helm}"), "create -f -")
			defer kubectl(t, cluster.Admin, "delete fieldpolicy idle")

			advice := fieldwatch(cluster.Admin, "", "doctor").Stdout
			assert.Regexp(t, `warning +policies +The fieldpolicy idle has no effect, because no FieldPolicyBinding`, advice)
			remedy := regexp.MustCompile(`FAULT +registration .*\n +Run: helm (.*)`).FindStringSubmatch(advice)
			require.NotNil(t, remedy, advice)
			_, err = helm(t, cluster.Admin, strings.Fields(strings.Replace(remedy[1], "manifests/chart", chart, 1))...)
			require.NoError(t, err)
			assert.EqualValues(t, 2, *release.registration().Webhooks[0].TimeoutSeconds)
		})
	}
}
