package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldwatch/fieldwatch/internal/testing/testlog"
)

var fleet = testlog.Lines(testlog.Fleet(6)...)

func heartbeat(minute, reviews int) string {
	r := testlog.Heartbeat(minute, 0)
	r.Reviews = reviews
	return r.Line()
}

func TestAnEmptyAnswerSaysWhatItRestsOn(t *testing.T) {
	const noneUnexpected = "had answered 50,000 reviews by its last heartbeat, at 2026-03-01T09:00:00Z, " +
		"and these records show none as unexpected."
	for log, want := range map[string]string{
		heartbeat(0, 0) + heartbeat(60, 50_000):                noneUnexpected,
		heartbeat(0, 0) + heartbeat(60, 0):                     "had never been called",
		heartbeat(0, 0) + heartbeat(5, 12) + heartbeat(60, 12): "It had been sent no write since 2026-03-01T08:05:00Z.",
	} {
		for _, line := range []string{"history -f -", "report -", "report - -o html", "report - -o csv"} {
			got := fieldwatch(t, log, line)
			assert.Zero(t, got.exitCode, got.stderr)
			assert.Contains(t, strings.ReplaceAll(got.stdout+got.stderr, "\n", " "), want, line)
			assert.Contains(t, got.stdout+got.stderr, "between 2026-03-01T08:00:00Z and 2026-03-01T09:00:00Z", line)
		}
	}
	assert.Contains(t, fieldwatch(t, fleet, "history -f - --since 2026-04-01").stderr,
		"leave out every record. The records reach from 2026-03-01T")
}

func TestAFaultySourceCostsOnlyItsOwnRecords(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "good.log", fleet)
	writeFile(t, dir, "cut.gz", "\x1f\x8b\x08")
	for _, line := range []string{"report ", "report -o json ", "report -o html ", "history -f "} {
		got := fieldwatch(t, "", line+dir)
		assert.Equal(t, exitTrouble, got.exitCode, line)
		assert.Contains(t, got.stdout, "HTTP_PROXY", line)
		assert.Contains(t, got.stderr, "cut.gz: unexpected EOF", line)
	}
}

func TestAReplicaOnADeadNodeCostsOnlyItsOwnRecords(t *testing.T) {
	var pods corev1.PodList
	for _, name := range []string{"alive", "dead"} {
		pods.Items = append(pods.Items,
			corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: name}, Status: corev1.PodStatus{Phase: corev1.PodRunning}})
	}
	apiServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/api/v1/pods":
			w.Header().Set("Content-Type", "application/json")
			assert.NoError(t, json.NewEncoder(w).Encode(pods))
		case "/api/v1/namespaces/n/pods/alive/log":
			_, _ = io.WriteString(w, fleet)
		default:
			http.Error(w, "no route to host", http.StatusInternalServerError)
		}
	}))
	defer apiServer.Close()
	config := fmt.Sprintf("{clusters: [{name: mock, cluster: {server: %q}}], "+
		"contexts: [{name: c, context: {cluster: mock}}], current-context: c}", apiServer.URL)
	got := fieldwatch(t, "", "history --cluster mock --kubeconfig "+writeFile(t, t.TempDir(), "config", "---\n"+config))
	assert.Equal(t, exitTrouble, got.exitCode)
	assert.Contains(t, got.stdout, "HTTP_PROXY", "a cluster of the kubeconfig is no filter")
	assert.Contains(t, got.stderr, "Could not read all of pod dead")
}

func TestFollowingSaysWhatItSkips(t *testing.T) {
	got := fieldwatch(t, fleet[:200]+"\n"+fleet, "history --follow -f -")
	assert.Contains(t, got.stdout, "HTTP_PROXY")
	assert.Contains(t, got.stderr, "Skipped 1 line with a damaged record")
	assert.Equal(t, exitTrouble, fieldwatch(t, "other text\n", "history --follow -f -").exitCode)
}

func TestClusterFiltersAndTheReportSaysSo(t *testing.T) {
	got := fieldwatch(t, fleet, "report - --cluster prod-0 --outlook open")
	assert.Equal(t, fieldwatch(t, fleet, "report - --cluster-name prod-0 --outlook open"), got)
	assert.True(t, strings.HasPrefix(got.stdout, "1 finding, 1 open"), got.stdout)
	assert.Contains(t, got.stdout, "only what matches --cluster-name prod-0 --outlook open")
	require.Contains(t, got.stdout, "Still paused")
}
