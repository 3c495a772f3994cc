package upgrades

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

const accessOfShop = `# It is cluster-scoped.
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: "{{ .Release.Namespace }}"},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: User, name: shop}]}`

// asAccount runs the guide's lines that make the account, and returns the start of a script that uses it.
func (s *story) asAccount(flags string) string {
	install := fromGuide(s.T, "An account for pull requests", "sh")
	install = strings.Replace(install, "manifests/dry-run-account/install.sh shop",
		testcluster.Root("manifests", "dry-run-account", "install.sh")+" "+flags+" "+s.namespace, 1)
	config := filepath.Join(s.TempDir(), "config")
	s.mustShell(install + fmt.Sprintf(`cp "$KUBECONFIG" %s; export KUBECONFIG=%[1]s
		kubectl config set-credentials gate --token "$token"
		kubectl config set-context --current --user gate`, config))
	return "export KUBECONFIG=" + config + "\n"
}

func TestTheDryRunAccount(t *testing.T) {
	s := shop(t, "helm")
	const gate = gateOfShop + " --force-conflicts --accept deployment/api --diff"
	account := s.asAccount("")
	assert.Contains(t, s.mustShell(account+gate), "takes away an edit by kubectl-set")
	require.NoError(t, os.WriteFile(filepath.Join(s.dir, "templates", "access.yaml"), []byte(accessOfShop), 0o600))
	assert.Equal(t, 2, s.shell(account+gate).ExitCode, "it may not look at cluster-scoped kinds yet")

	account = s.asAccount("--cluster-scoped")
	ofAdmin := s.mustShell(gate)
	assert.Contains(t, ofAdmin, "+  name: cluster-admin")
	assert.Equal(t, ofAdmin, s.mustShell(account+gate))
	comment := s.shell(account + "touch values.yaml; " + fakeGitHub + fromGuide(t, "Gate an upgrade", "sh"))
	assert.Equal(t, 1, comment.ExitCode, comment.Stderr)
	assert.Contains(t, comment.Stdout, "## fieldwatch: fails · release `shop`")

	s.mustShell("kubectl -n shop run pod --image=a; kubectl -n shop create serviceaccount admin")
	for _, write := range []string{
		"kubectl -n shop create configmap a", "kubectl -n shop delete deployment api", "kubectl -n shop label secret api a=b",
		"kubectl -n shop scale deployment api --replicas=2", "kubectl -n shop exec pod -- sh", "kubectl -n shop create token admin",
		`echo '{}' | kubectl create -f - --raw '/api/v1/namespaces/` + s.namespace + `/serviceaccounts/admin/token?dryRun=All'`,
		"kubectl -n shop create rolebinding a --clusterrole=admin --user=a", "kubectl -n shop delete rolebinding fieldwatch-gate",
		"kubectl create clusterrolebinding a --clusterrole=cluster-admin --user=a", "kubectl delete namespace " + s.namespace,
		"kubectl delete validatingwebhookconfiguration dead", "kubectl label clusterrole fieldwatch-gate a=b",
		"helm upgrade shop ./chart -n shop --force-conflicts",
	} {
		assert.Contains(t, s.shell(account+write).Stderr, "may only preview", write)
	}
	for _, kind := range []string{"validatingadmissionpolicy", "validatingadmissionpolicybinding"} {
		assert.Contains(t, s.shell(account+"kubectl delete "+kind+" fieldwatch-gate").Stderr, "cannot delete", kind)
	}
}
