package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// The tests share one cluster and run one at a time, each with its own webhook and namespaces.
var (
	cluster  *testcluster.Cluster
	auditLog string
)

func TestMain(m *testing.M) {
	if err := withCluster(func() { m.Run() }); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withCluster(run func()) (err error) {
	logs, err := os.MkdirTemp("", "fieldwatch-audit-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(logs)
	auditLog = filepath.Join(logs, "audit.log")
	// A write that starts from a stale cache is reviewed twice, and the tests count records.
	cluster, err = testcluster.Start("watch-cache=false", "audit-log-path="+auditLog,
		"audit-policy-file="+testcluster.Root("e2e", "testdata", "audit-policy.yaml"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if err := cluster.InstallTestKinds(); err != nil {
		return err
	}
	run()
	return nil
}

// kubectl splits the command at spaces, and returns what it printed.
func kubectl(t *testing.T, user *testcluster.User, command string, args ...any) string {
	t.Helper()
	return kubectlWith(t, user, "", command, args...).Stdout
}

func kubectlWith(t *testing.T, user *testcluster.User, stdin, command string, args ...any) testcluster.Result {
	t.Helper()
	result, err := user.Kubectl(stdin, strings.Fields(fmt.Sprintf(command, args...))...)
	require.NoError(t, err)
	return result
}

func ownerApplies(t *testing.T, manifest string) {
	t.Helper()
	require.NoError(t, cluster.Owner.Apply(testcluster.OwnerManager, manifest))
}

// fieldwatch runs a command to its end. The caller checks the exit code.
func fieldwatch(user *testcluster.User, stdin string, args ...string) testcluster.Result {
	result, _ := testcluster.Run(testcluster.Command(user.Kubeconfig, cluster.Fieldwatch, args...), stdin)
	return result
}

func tool(t *testing.T, name string) string {
	path, err := testcluster.Tool(name)
	require.NoError(t, err)
	return path
}

func helm(t *testing.T, user *testcluster.User, args ...string) (testcluster.Result, error) {
	t.Helper()
	return user.Helm("helm", args...)
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	require.NoError(t, testcluster.Poll(func() (bool, error) { return condition(), nil }), "waiting until %s", what)
}

var (
	uniqueNames int
	notInAName  = regexp.MustCompile(`[^a-z0-9]+`)
)

func uniqueName(t *testing.T) string {
	uniqueNames++
	return fmt.Sprintf("%.30s%s", notInAName.ReplaceAllString(strings.ToLower(t.Name()), ""), "-"+strconv.Itoa(uniqueNames))
}

const optIn = "fieldwatch.dev/audit=enabled"

func newNamespace(t *testing.T, labels ...string) string {
	name := uniqueName(t)
	kubectlWith(t, cluster.Admin, manifest("v1", "Namespace", "", name, labels, ""), "create -f -")
	return name
}
