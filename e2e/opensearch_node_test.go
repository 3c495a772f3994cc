//go:build alerts && node

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// The tests on the node have held these records' alerts against Prometheus.
func TestTheMonitorsAgreeOnTheNodesRecords(t *testing.T) {
	log, err := os.ReadFile(testcluster.Root(".tools", "node-records.log"))
	require.NoError(t, err, "make test-node writes it")
	search := startOpenSearch(t)
	search.send("PUT", "/_index_template/fieldwatch", alertFile(t, "index-template.json"))
	search.load("fieldwatch-node", string(log))

	want := map[string][]string{}
	var first time.Time
	for _, r := range decode(t, string(log)) {
		want[string(r.Alert)] = append(want[string(r.Alert)], r.Message)
		if first.IsZero() || r.Time.Before(first) {
			first = r.Time
		}
	}
	require.Greater(t, len(want), 5)
	monitors, err := filepath.Glob(testcluster.Root("manifests", "alerts", "opensearch", "monitors", "*.json"))
	require.NoError(t, err)
	for _, file := range monitors {
		alert := strings.TrimSuffix(filepath.Base(file), ".json")
		if alert != "heartbeat-missing" && alert != "reviews-stalled" {
			fires, messages := search.run(alertFile(t, "monitors/"+alert+".json"), "fieldwatch-node", first)
			assert.Equal(t, len(want[alert]) > 0, fires, alert)
			assert.ElementsMatch(t, want[alert], messages, alert)
		}
	}
}
