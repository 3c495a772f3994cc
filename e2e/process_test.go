package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

func writeFile(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// policyFile saves a preset as a user would, with more keys at the end of its spec.
func policyFile(t *testing.T, preset, more string) string {
	return writeFile(t, preset+".yaml", fieldwatch(cluster.Admin, "", "policy", "show", preset).Stdout+more)
}

func TestEachPresetCanBeSavedAndValidated(t *testing.T) {
	rows := strings.Split(strings.TrimSpace(fieldwatch(cluster.Admin, "", "policy", "list").Stdout), "\n")[1:]
	require.Len(t, rows, 7)
	for _, row := range rows {
		name := strings.Fields(row)[0]
		result := fieldwatch(cluster.Admin, "", "policy", "validate", policyFile(t, name, ""))
		assert.Zero(t, result.ExitCode, result.Stderr)
		assert.Contains(t, result.Stdout, "FieldPolicy "+name+" is valid")
	}
}

func TestBadSettingsStopStartUp(t *testing.T) {
	result := fieldwatch(cluster.Admin, "", "serve", "--policy",
		policyFile(t, "kyma", "  logValue: true\n  allw: []\n"), "--policy", "kymo", "--object-selector", "a b")
	assert.Equal(t, 2, result.ExitCode)
	assert.Empty(t, result.Stdout)
	for _, cause := range []string{"spec.logValue", "spec.allw", `"kymo" is neither a file nor a preset`, "--object-selector"} {
		assert.Contains(t, result.Stderr, cause)
	}
	assert.Contains(t, fieldwatch(cluster.Admin, "", "serve", "--cert-dir", t.TempDir()).Stderr, "tls.crt")
}

func TestSIGTERMFlushesFoldedRecords(t *testing.T) {
	log, namespace := serve(t, "--repeat-window=1h"), newNamespace(t, optIn)
	ownerApplies(t, configMap(namespace))
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() {
			patch := `{"data":{"x":"` + strconv.Itoa(i) + `"}}`
			_, err := cluster.Dev.Client.CoreV1().ConfigMaps(namespace).Patch(t.Context(), "app",
				types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: "racer"})
			assert.NoError(t, err)
		})
	}
	writers.Wait()
	counted, err := log.RecordsCounted()
	require.NoError(t, err)
	require.NoError(t, log.Stop())

	records, err := testcluster.Records(log.Stdout.String())
	require.NoError(t, err)
	total := 0
	for _, record := range records {
		total += record.Count
	}
	assert.LessOrEqual(t, len(records), 4, "an add and a change, each once at once and once folded")
	assert.GreaterOrEqual(t, total, 20)
	assert.Equal(t, counted, total)
	assert.True(t, strings.HasSuffix(log.Stdout.String(), `"written":`+strconv.Itoa(total)+`,"dropped":0}`+"\n"),
		"the last line is a heartbeat")
}

func TestServeNeedsNoClusterAndOutlivesItsStdout(t *testing.T) {
	certificate, dir := newCertificate(t), t.TempDir()
	require.NoError(t, certificate.WriteTo(dir))
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	defer writer.Close()
	server := &testcluster.Server{Binary: cluster.Fieldwatch, Args: []string{"serve", "--cert-dir", dir}, Sink: writer}
	require.NoError(t, server.Start())
	defer func() { _ = server.Stop() }()

	review := `{"request":{"uid":"1","operation":"DELETE",` +
		`"oldObject":{"kind":"Pod","metadata":{"labels":{"operator.kyma-project.io/managed-by":"kyma"}}}}}`
	response, err := testcluster.Client(certificate).Post("https://"+server.WebhookAddress+"/audit",
		"application/json", strings.NewReader(review))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	eventually(t, "the drop is counted", func() bool { return metric(t, server, "fieldwatch_records_dropped_total") == 1 })
	require.NoError(t, server.Stop())
	assert.Contains(t, server.Stderr.String(), "dropped=1")
	assert.Equal(t, 1, strings.Count(server.Stderr.String(), "--owner-user"))
}

func newCertificate(t *testing.T, dnsNames ...string) testcluster.Certificate {
	certificate, err := testcluster.NewCertificate(dnsNames...)
	require.NoError(t, err)
	return certificate
}

func metric(t *testing.T, server *testcluster.Server, series string) float64 {
	value, err := server.Metric(series)
	require.NoError(t, err)
	return value
}
