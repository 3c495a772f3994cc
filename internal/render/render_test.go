package render

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/logs"
	"github.com/fieldwatch/fieldwatch/internal/records/report"
	"github.com/fieldwatch/fieldwatch/internal/testing/testlog"
	"github.com/fieldwatch/fieldwatch/internal/testing/teststage"
)

func storeOf(t testing.TB, log string) *history.Store {
	store := history.NewStore()
	_, err := logs.Read(strings.NewReader(log), store.Add)
	require.NoError(t, err)
	return store
}

func asJSON(out io.Writer, r *report.Report) error { return JSON(out, r) }

func written(t testing.TB, write func(io.Writer, *report.Report) error, log string, filter report.Filter) string {
	var out strings.Builder
	require.NoError(t, write(&out, report.Build(storeOf(t, log), logs.Result{}, report.Options{Filter: filter})))
	return out.String()
}

func historyOf(t testing.TB, writer History, log string) string {
	var out strings.Builder
	writer.Out = &out
	lines, _ := report.History(storeOf(t, log), logs.Result{}, report.Filter{}, nil)
	require.NoError(t, writer.Write(lines))
	return out.String()
}

func TestAFleetFitsAScreenAndFiltersLeadToFindings(t *testing.T) {
	log := testlog.Lines(testlog.Fleet(3000)...)
	text := written(t, asText, log, report.Filter{})
	assert.Less(t, strings.Count(text, "\n"), 100)
	assert.Regexp(t,
		`Deployment kyma-system/telemetry-manager +\S+HTTP_PROXY"\] +kubectl-set +1,500 of 3,000 clusters, open +stays in template`, text)
	assert.Contains(t, text, "1 cluster went silent: prod-1\n  1 cluster dropped records: prod-2\n  1 cluster never scanned: prod-3\n")

	one := written(t, asText, log, report.Filter{Clusters: []string{"prod-10"}})
	assert.Contains(t, one, "telemetry:1.0 → telemetry:hotfix")
	assert.Contains(t, written(t, asText, log, report.Filter{Clusters: []string{"prod"}}), "No finding matches the filters.")
}

func TestAHistoryFitsATerminal(t *testing.T) {
	log := testlog.Lines(testlog.Fleet(1)...)
	assert.Equal(t, `2026-03-01T08:01:00Z  Deployment kyma-system/telemetry-manager  dev@example.com (kubectl-set)
  added  …containers[name="manager"].env[name="HTTP_PROXY"]
      [the owner's next apply leaves it, and a revert would restart the pods]
2026-03-01T08:02:00Z  Deployment kyma-system/telemetry-manager  webdev@example.com (kubectl-edit)
  overwrote the owner's  …containers[name="manager"].image  telemetry:1.0 → telemetry:hotfix
      [the owner took it back at 2026-03-01T08:03:00Z]
2026-03-01T08:03:00Z  Deployment kyma-system/telemetry-manager  klm (lifecycle-manager)
  took back  …containers[name="manager"].image
2026-03-01T09:10:00Z  Deployment kyma-system/telemetry-manager  ops@example.com (kubectl-label)
  paused  the object
`, historyOf(t, History{Terminal: Terminal{Width: 100}}, log))
	assert.Contains(t, historyOf(t, History{Terminal: Terminal{Colour: true}}, log), "\x1b[32mtook back\x1b[0m")
}

func TestARemovedProbeIsOneLineOfAHistory(t *testing.T) {
	removal := testlog.Wrote(0, "dev/edit", analysis.Removed, ".probe.port")
	removal.Fields = append(removal.Fields, removal.Fields[0])
	removal.Fields[0].Path, removal.Fields[0].Whole, removal.Fields[1].Whole = ".probe.path", ".probe", ".probe"
	assert.Regexp(t, `^.*\n  removed.* \.probe \(2 fields\).*\n$`, historyOf(t, History{Terminal: Terminal{Width: 100}}, removal.Line()))
}

var asText = Terminal{Width: 200}.Report

func TestAHistorySaysThatAFieldWentToTheOwner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stage := teststage.New(teststage.Tree{"a": "1"})
		stage.Set("dev/edit", ".spec.a", "2").Store()
		stage.HandOver("admin/patch", "edit").Store()
		assert.Contains(t, historyOf(t, History{Terminal: Terminal{Width: 100}}, stage.Log()), "  handed over to the owner  .spec.a\n")
	})
}

func TestTheReportFitsATerminal(t *testing.T) {
	for _, filter := range []report.Filter{{}, {Clusters: []string{"prod-10"}}} {
		for line := range strings.Lines(written(t, Terminal{Width: 80}.Report, testlog.Lines(testlog.Fleet(40)...), filter)) {
			assert.LessOrEqual(t, widthOf(strings.TrimSuffix(line, "\n")), 80, line)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	log, everything := testlog.HostileLog(), report.Filter{}
	outputs := []string{historyOf(t, History{ShowCluster: true}, log), historyOf(t, History{JSON: true}, log)}
	for _, write := range []func(io.Writer, *report.Report) error{asText, asJSON, CSV, HTML} {
		outputs = append(outputs, written(t, write, log, everything))
	}
	for _, output := range outputs {
		assert.Contains(t, output, "pwned")
		assert.False(t, strings.ContainsAny(output, "\x1b\u009b\u202e"))
	}
	assert.NotContains(t, written(t, HTML, log, everything), "<img")

	var decoded struct{ Findings []struct{ User string } }
	require.NoError(t, json.Unmarshal([]byte(written(t, asJSON, log, everything)), &decoded))
	assert.Equal(t, testlog.Hostile, decoded.Findings[0].User)

	rows, err := csv.NewReader(strings.NewReader(written(t, CSV, log, everything))).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 2)
	assert.True(t, strings.HasPrefix(rows[1][0], "'=1+1;'@x"), rows[1][0])
}

func FuzzReport(f *testing.F) {
	f.Add(testlog.HostileLog())
	f.Add(testlog.Lines(testlog.Fleet(1)...))
	f.Add(`{"time":"2026-01-01T00:00:00Z","schema":1,"event":"unexpected-write","operation":"DELETE","trackingReset":true,` +
		`"versions":2,"fields":[{"change":"reassigned","toOwner":true,"others":["a"]}]}
{"time":"2026-01-01T00:00:00Z","schema":1,"event":"inventory","status":"untracked","managers":[{"fields":[{"path":"].","whole":"."}]}]}`)
	f.Fuzz(func(t *testing.T, log string) {
		r := report.Build(storeOf(t, log), logs.Result{}, report.Options{})
		var document, others strings.Builder
		require.NoError(t, JSON(&document, r))
		require.True(t, json.Valid([]byte(document.String())))
		for _, write := range []func(io.Writer, *report.Report) error{asText, CSV, HTML} {
			require.NoError(t, write(&others, r))
		}
		require.NotContains(t, others.String()+historyOf(t, History{}, log), "\x1b")
		for _, finding := range r.Findings {
			require.NotEmpty(t, finding.Evidence)
		}
	})
}
