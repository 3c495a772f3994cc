//go:build alerts

package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// This build has no alerting plugin, so the test runs each monitor's query and trigger script itself.
func TestOpenSearchMonitors(t *testing.T) {
	search := startOpenSearch(t)
	quiet, alarming := alertLogs(t)
	search.send("PUT", "/_index_template/fieldwatch", alertFile(t, "index-template.json"))
	search.load("fieldwatch-quiet", quiet)
	search.load("fieldwatch-alarming", alarming) // It has no heartbeat.
	search.load("untemplated", alarming)

	want := map[string][]string{
		"field-taken":       {"/field-taken"},
		"field-added":       {"/field-added"},
		"opted-out":         {"opted Namespace"},
		"paused":            {"paused the reconciliation of ManagedResource"},
		"wrong-user":        {"/wrong-user"},
		"tracking-lost":     {"/reset", "/unmarked"},
		"object-deleted":    {"/deleted"},
		"pause-lifted":      {"resumed the reconciliation of ManagedResource"},
		"heartbeat-missing": nil,
	}
	files, err := os.ReadDir(testcluster.Root("manifests", "alerts", "opensearch", "monitors"))
	require.NoError(t, err)
	require.Len(t, files, len(want)+1)
	for name, fragments := range want {
		monitor := alertFile(t, "monitors/"+name+".json")
		fires, messages := search.run(monitor, "fieldwatch-alarming", time.Now())
		assert.True(t, fires, name)
		assert.Len(t, messages, len(fragments), name)
		for _, fragment := range fragments {
			assert.Contains(t, fmt.Sprint(messages), fragment, name)
		}
		_, untemplated := search.run(monitor, "untemplated", time.Now())
		assert.ElementsMatch(t, messages, untemplated, "%s in an index from before the template", name)
		fires, _ = search.run(monitor, "fieldwatch-quiet", time.Now())
		assert.False(t, fires, "%s in a quiet log", name)
		fires, _ = search.run(monitor, "fieldwatch-*", time.Now().Add(time.Hour))
		assert.Equal(t, name == "heartbeat-missing", fires, "%s an hour later", name)
	}

	t.Run("reviews-stalled", func(t *testing.T) { checkStalled(t, openSearch{t, search.url}) })
	t.Run("a cluster falls silent", func(t *testing.T) { checkSilence(t, openSearch{t, search.url}) })
	t.Run("the fleet", func(t *testing.T) { checkFleet(t, openSearch{t, search.url}, alarming) })

	mapped := parseJSON(t, alertFile(t, "index-template.json")).Get("template", "mappings", "properties")
	for line := range strings.Lines(quiet + alarming) {
		for key := range parseJSON(t, line).Members() {
			assert.False(t, mapped.Get(key).Absent(), "the template maps %s", key)
		}
	}
}

// checkStalled has two replicas in each case, because the API server may well call only one.
func checkStalled(t *testing.T, search openSearch) {
	for name, log := range map[string]struct{ minutes, growth int }{"stalled": {50, 0}, "busy": {50, 1}, "new": {10, 0}} {
		var lines strings.Builder
		for ago := 0; ago <= log.minutes; ago += 5 {
			for instance, reviews := range []int{0, 100 - ago*log.growth} {
				beat := record.Record{
					Time:   time.Now().Add(-time.Duration(ago) * time.Minute),
					Event:  record.Heartbeat,
					Totals: &record.Totals{Instance: strconv.Itoa(instance), Reviews: reviews},
				}
				beat.ClusterID = "one"
				lines.WriteString(beat.Line())
				beat.ClusterID, beat.Reviews = "a busy one", 100-ago
				lines.WriteString(beat.Line())
			}
		}
		search.load("fieldwatch-"+name, lines.String())
		fires, _ := search.run(alertFile(t, "monitors/reviews-stalled.json"), "fieldwatch-"+name, time.Now())
		assert.Equal(t, name == "stalled", fires, name)
	}
}

// checkSilence has clusters without names, as the README's install makes them.
func checkSilence(t *testing.T, search openSearch) {
	for name, minutesAgo := range map[string]time.Duration{"silent": 20, "alive": 5} {
		beat := func(id string, ago time.Duration) string {
			return (&record.Record{Time: time.Now().Add(-ago * time.Minute), Event: record.Heartbeat, ClusterID: id}).Line()
		}
		search.load("fieldwatch-"+name, beat("a", 1)+beat("b", minutesAgo)+beat("", 30))
		fires, _ := search.run(alertFile(t, "monitors/heartbeat-missing.json"), "fieldwatch-"+name, time.Now())
		assert.Equal(t, name == "silent", fires, name)
	}
}

// checkFleet wants the same groups from the files, from the index, and from the aggregation.
func checkFleet(t *testing.T, search openSearch, log string) {
	var fleet strings.Builder
	for i := range 3 {
		for n, line := range slices.Collect(strings.Lines(log)) {
			if n%3 >= i { // Each cluster lacks some of the findings.
				fleet.WriteString(strings.Replace(line, `"cluster":"test"`, fmt.Sprintf(`"cluster":"c%d"`, i), 1))
			}
		}
	}
	search.load("fieldwatch-fleet", fleet.String())
	fromFile := fieldwatch(cluster.Admin, fleet.String(), "report", "-", "-o", "json")
	fromIndex := fieldwatch(cluster.Admin, "", "report", "--opensearch", search.url+"/fieldwatch-fleet", "-o", "json")
	require.Zero(t, fromIndex.ExitCode, fromIndex.Stderr)
	assert.JSONEq(t, fromFile.Stdout, fromIndex.Stdout)

	var wrapped strings.Builder
	for line := range strings.Lines(fleet.String()) {
		fmt.Fprintf(&wrapped, `{"cluster":"the-shippers","kind":"log","namespace":"fieldwatch","log":%s}`+"\n", strings.TrimSpace(line))
	}
	search.load("wrapped", wrapped.String())
	fromWrapped := fieldwatch(cluster.Admin, "", "report", "--opensearch", search.url+"/wrapped", "--cluster-name", "c1", "-o", "csv")
	assert.Equal(t, fieldwatch(cluster.Admin, fleet.String(), "report", "-", "--cluster-name", "c1", "-o", "csv").Stdout, fromWrapped.Stdout)
	assert.Contains(t, fromWrapped.Stdout, "\nc1,")

	reported, aggregated := map[string]string{}, map[string]string{}
	for group := range parseJSON(t, fromFile.Stdout).Get("groups").Items() {
		reported[group.Get("name").Str()+" "+group.Get("manager").Str()+" "+group.Get("path").Str()] = group.Get("clusters").Text
	}
	answer := search.send("POST", "/fieldwatch-fleet/_search", alertFile(t, "fleet.json"))
	for bucket := range answer.Get("aggregations", "groups", "buckets").Items() {
		aggregated[bucket.Get("key", "name").Str()+" "+bucket.Get("key", "managerAndPath").Str()] = bucket.Get("clusters", "value").Text
	}
	require.NotEmpty(t, reported)
	assert.Equal(t, reported, aggregated)
}

func alertFile(t *testing.T, name string) string {
	text, err := os.ReadFile(testcluster.Root("manifests", "alerts", "opensearch", name))
	require.NoError(t, err)
	return string(text)
}

type openSearch struct {
	t   *testing.T
	url string
}

func startOpenSearch(t *testing.T) openSearch {
	// It runs from a copy: it writes into its own folder, and its user may have no way into the checkout.
	dir := t.TempDir()
	prefix := filepath.Join(dir, "opensearch")
	require.NoError(t, exec.Command("cp", "-a", tool(t, "opensearch"), prefix).Run())
	home := filepath.Join(prefix, "libexec", "opensearch")
	require.NoError(t, os.MkdirAll(filepath.Join(home, "plugins"), 0o755))
	address, err := testcluster.FreeAddress()
	require.NoError(t, err)
	_, port, _ := net.SplitHostPort(address)
	command := exec.Command(filepath.Join(home, "bin", "opensearch"),
		"-Enetwork.host=127.0.0.1", "-Ehttp.port="+port, "-Ediscovery.type=single-node",
		"-Ecluster.routing.allocation.disk.threshold_enabled=false", "-Epath.data="+dir+"/data", "-Epath.logs="+dir+"/logs")
	command.Dir = dir
	command.Env = append(os.Environ(), "OPENSEARCH_JAVA_HOME="+filepath.Join(prefix, "lib", "jvm"), "OPENSEARCH_TMPDIR="+dir)
	if os.Geteuid() == 0 { // OpenSearch refuses to run as root.
		const nobody = 65534
		require.NoError(t, exec.Command("chown", "-hR", strconv.Itoa(nobody), filepath.Dir(dir)).Run())
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	var output testcluster.Output
	command.Stdout, command.Stderr = &output, &output
	require.NoError(t, command.Start())
	t.Cleanup(func() { _ = command.Process.Kill(); _ = command.Wait() })

	search := openSearch{t, "http://" + address}
	err = wait.PollUntilContextTimeout(t.Context(), time.Second, 3*time.Minute, false, func(context.Context) (bool, error) {
		response, err := http.Get(search.url + "/_cluster/health?wait_for_status=yellow")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK, nil
	})
	require.NoError(t, err, output.String())
	return search
}

func (o openSearch) send(method, path, body string) rawjson.Value {
	request, err := http.NewRequest(method, o.url+path, strings.NewReader(body))
	require.NoError(o.t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	require.NoError(o.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(o.t, err)
	require.Equal(o.t, http.StatusOK, response.StatusCode, string(answer))
	return parseJSON(o.t, string(answer))
}

func (o openSearch) load(index, log string) {
	var bulk strings.Builder
	for line := range strings.Lines(log) {
		bulk.WriteString(`{"index":{}}` + "\n" + line)
	}
	answer := o.send("POST", "/"+index+"/_bulk?refresh=true", bulk.String())
	require.Equal(o.t, "false", answer.Get("errors").Text, answer.Text)
}

func (o openSearch) run(monitor, index string, now time.Time) (fires bool, messages []string) {
	first := func(key string) rawjson.Value { return slices.Collect(parseJSON(o.t, monitor).Get(key).Items())[0] }
	query := strings.ReplaceAll(first("inputs").Get("search", "query").Text, "{{period_end}}", strconv.FormatInt(now.UnixMilli(), 10))
	found := o.send("POST", "/"+index+"/_search", query)
	script := "def ctx = params; " + first("triggers").Get("condition", "script", "source").Str()
	verdict := o.send("POST", "/_scripts/painless/_execute",
		fmt.Sprintf(`{"script":{"source":%q,"params":{"results":[%s]}}}`, script, found.Text))
	for hit := range found.Get("hits", "hits").Items() {
		messages = append(messages, hit.Get("_source", "msg").Str())
	}
	return verdict.Get("result").Str() == "true", messages
}

func parseJSON(t *testing.T, text string) rawjson.Value {
	value, err := rawjson.Index(text)
	require.NoError(t, err)
	return value
}
