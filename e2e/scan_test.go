package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

func decode(t *testing.T, log string) []record.Record {
	records, err := testcluster.Records(log)
	require.NoError(t, err)
	return records
}

// inventory returns a scan's records less what differs between scans, and its summary.
func inventory(t *testing.T, stdin string, args ...string) ([]record.Record, record.ScanTotals) {
	result := fieldwatch(cluster.Admin, stdin, append([]string{"scan", "-o", "json"}, args...)...)
	require.Zero(t, result.ExitCode, result.Stderr)
	records := decode(t, result.Stdout)
	for i := range records {
		records[i].Time, records[i].ScanID, records[i].ClusterID = (time.Time{}), "", ""
		if records[i].Holdings != nil {
			records[i].Saved = false
		}
	}
	last := len(records) - 1
	require.Equal(t, record.ScanSummary, records[last].Event)
	return records[:last], *records[last].ScanTotals
}

// driftedNamespace has a managed object of each status.
func driftedNamespace(t *testing.T) string {
	namespace := newNamespace(t)
	ownerApplies(t, deployment(namespace)+configMap(namespace)+widget(namespace)+
		managed("v1", "Event", namespace, "involvedObject: {namespace: "+namespace+"}"))
	kubectl(t, cluster.Owner,
		"-n %s annotate deploy app --field-manager=lifecycle-manager operator.kyma-project.io/owned-by=kcp-system/app", namespace)
	kubectl(t, cluster.Dev, "-n %s set env deploy/app DEBUG=1", namespace)
	require.NoError(t, cluster.Dev.Apply("gitops", manifest("apps/v1", "Deployment", namespace, "app", nil, "spec: {replicas: 1}")))
	kubectl(t, cluster.Dev, `-n %s patch cm app --type=merge -p {"metadata":{"managedFields":[{}]}}`, namespace)
	kubectl(t, cluster.Dev, "-n %s create cm unmanaged", namespace)
	// What is left of this entry is only a parent map.
	kubectl(t, cluster.Dev, "-n %s annotate widget app a=b", namespace)
	kubectl(t, cluster.Dev, "-n %s annotate widget app a-", namespace)
	return namespace
}

var aTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z`)

func TestScan(t *testing.T) {
	namespace := driftedNamespace(t)
	table := fieldwatch(cluster.Admin, "", "scan", "-n", namespace, "--exit-code")
	assert.Equal(t, 1, table.ExitCode)
	assert.Empty(t, table.Stderr)
	var lines []string
	for line := range strings.Lines(aTime.ReplaceAllString(strings.ReplaceAll(table.Stdout, namespace, "ns"), "TIME")) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	assert.Equal(t, []string{
		"MANAGER OBJECTS FIELDS LAST WRITE",
		"gitops 1 1 -",
		"kubectl-set 1 1 TIME",
		"",
		"kcp-system/app (policy kyma)",
		"OBJECT MANAGER FIELD HELD ENTRY'S TIME",
		"Deployment ns/app gitops .spec.replicas shared with the owner -",
		"Deployment ns/app kubectl-set " + container + `.env[name="DEBUG"] exclusive TIME`,
		"",
		"Objects of no component (policy kyma)",
		"OBJECT MANAGER FIELD HELD ENTRY'S TIME",
		"ConfigMap ns/app unknown (untracked: it has no managedFields) - -",
		"",
		// The Event has two groups, and the Widget two versions.
		"Scanned 5 objects, 4 managed: 2 clean, 1 with unexpected managers, 1 untracked.",
	}, lines)

	for args, want := range map[string]int{
		"deploy/app":          1,
		"deploy app":          1,
		"cm app unmanaged":    2,
		"Deployment.apps cm":  3,
		"cm,widgets":          3,
		"all":                 1,
		"cm -l " + kymaMarker: 1,
	} {
		_, totals := inventory(t, "", append(strings.Fields(args), "-n", namespace)...)
		assert.Equal(t, want, totals.Objects, args)
	}
	assert.Zero(t, fieldwatch(cluster.Admin, "", "scan", "-n", namespace, "widgets", "--exit-code").ExitCode)
	for _, target := range []string{"deploy/missing", "nosuchkind", "-n=nosuchnamespace"} {
		assert.Equal(t, 2, fieldwatch(cluster.Admin, "", "scan", target).ExitCode, target)
	}

	assert.Contains(t, fieldwatch(cluster.Admin, "", "scan", "-n", namespace, "--policy=helm").Stdout,
		"Passed over 4 objects of kyma (--policy kyma). --policy auto judges them all.")
	assert.Equal(t, table.Stdout, fieldwatch(cluster.Admin, "", "scan", "-n", namespace, "--policy=auto").Stdout)

	everything, _ := inventory(t, "")
	assert.True(t, slices.ContainsFunc(everything, func(r record.Record) bool { return r.Namespace == namespace }))

	plugins := t.TempDir()
	require.NoError(t, os.Symlink(cluster.Fieldwatch, filepath.Join(plugins, "kubectl-fieldwatch")))
	require.NoError(t, os.Symlink(cluster.Fieldwatch, filepath.Join(plugins, "kubectl_complete-fieldwatch")))
	t.Setenv("PATH", plugins)
	for typed, want := range map[string]string{
		"--policy a":      "argocd\nauto\n",
		"-o j":            "json\n",
		"widg":            "widgets.example.com\n",
		"-n " + namespace: namespace + "\n",
		"--context e":     "envtest\n",
	} {
		assert.Contains(t, kubectl(t, cluster.Admin, "__complete fieldwatch scan %s", typed), want)
	}
	assert.Equal(t, table.Stdout, kubectl(t, cluster.Admin, "fieldwatch scan -n %s", namespace))
	assert.Contains(t, kubectl(t, cluster.Admin, "fieldwatch scan --help"), "kubectl fieldwatch scan [KIND")
}

func TestScanOfSavedFiles(t *testing.T) {
	namespace := driftedNamespace(t)
	want, _ := inventory(t, "", "-n", namespace, "cm", "deploy", "widgets")
	get := func(what, format string) string {
		return kubectl(t, cluster.Admin, "-n %s get %s -o %s --show-managed-fields", namespace, what, format)
	}
	list := get("cm,deploy,widgets", "yaml")
	windows, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(list, "\n", "\r\n"))
	require.NoError(t, err)
	folder := filepath.Dir(writeFile(t, "a.YAML", get("deploy,widgets", "yaml")))
	require.NoError(t, os.MkdirAll(filepath.Join(folder, "more"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "more", "b.json"), []byte(get("cm,deploy", "json")), 0o600))

	for name, path := range map[string]string{
		"stdin":      "-",
		"JSON":       writeFile(t, "dump", "\ufeff"+get("cm,deploy,widgets", "json")),
		"documents":  writeFile(t, "a.yaml", get("widget/app", "yaml")+"---\n"+get("cm/app", "yaml")+"---\n"+get("deploy/app", "yaml")+"---\n"),
		"PowerShell": writeFile(t, "a.yaml", windows),
		"a folder":   folder,
	} {
		got, _ := inventory(t, list, "-f", path)
		assert.Equal(t, want, got, name)
	}

	stripped := fieldwatch(cluster.Admin, kubectl(t, cluster.Admin, "-n %s get deploy -o yaml", namespace), "scan", "-f", "-")
	assert.Equal(t, 2, stripped.ExitCode)
	assert.Contains(t, stripped.Stderr, "--show-managed-fields")
}

func TestScanReadsInPages(t *testing.T) {
	namespace := newNamespace(t)
	for i := range 510 {
		object := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: "c" + strconv.Itoa(i), Labels: map[string]string{"operator.kyma-project.io/managed-by": "kyma"}},
			Data:       map[string]string{"a": "b"},
		}
		_, err := cluster.Owner.Client.CoreV1().ConfigMaps(namespace).Create(t.Context(),
			object, metav1.CreateOptions{FieldManager: "catalog-sync"})
		require.NoError(t, err)
	}
	_, totals := inventory(t, "", "-n", namespace, "cm")
	assert.Equal(t, 510, totals.Clean)
}

func TestAnIncompleteScanNeverPassesAsClean(t *testing.T) {
	namespace := newNamespace(t)
	ownerApplies(t, configMap(namespace))
	limited, err := cluster.AddUser(uniqueName(t))
	require.NoError(t, err)
	user := strings.TrimSpace(kubectl(t, limited, "auth whoami -o jsonpath={.status.userInfo.username}"))
	kubectl(t, cluster.Admin, "-n %s create role reader --verb=list --resource=configmaps", namespace)
	kubectl(t, cluster.Admin, "-n %s create rolebinding reader --role=reader --user=%s", namespace, user)
	// Its Service does not exist, so the API server dials nothing.
	const spec = `spec: {group: broken.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1,
  service: {namespace: %s, name: none}}`
	broken := manifest("apiregistration.k8s.io/v1", "APIService", "", "v1.broken.example.com", nil, fmt.Sprintf(spec, namespace))
	require.NoError(t, cluster.Admin.Apply("test", broken))
	defer func() {
		kubectl(t, cluster.Admin, "delete apiservice v1.broken.example.com")
		eventually(t, "discovery has recovered", func() bool { return fieldwatch(cluster.Admin, "", "scan", "-n", namespace).ExitCode == 0 })
	}()

	var result testcluster.Result
	eventually(t, "the scan has its role and sees the broken API", func() bool {
		result = fieldwatch(limited, "", "scan", "-n", namespace, "-o", "json")
		return strings.Contains(result.Stdout, `"resource":"broken.example.com/v1"`) && strings.Contains(result.Stdout, `"managed":1,"clean":1`)
	})
	assert.Equal(t, 2, result.ExitCode)
	assert.Contains(t, result.Stdout, `"resource":"secrets"`)
	assert.Contains(t, result.Stderr, "incomplete")
	table := fieldwatch(limited, "", "scan", "-n", namespace).Stdout
	assert.Equal(t, 1, strings.Count(table, "you are forbidden to list them. Ask for a role"), table)
	assert.Less(t, strings.Count(table, "Could not read"), 4, table)
}
