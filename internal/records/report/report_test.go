package report

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/logs"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/testing/golden"
	"github.com/fieldwatch/fieldwatch/internal/testing/testlog"
)

func storeOf(t *testing.T, log string) (*history.Store, logs.Result) {
	store := history.NewStore()
	skips, err := logs.Read(strings.NewReader(log), store.Add)
	require.NoError(t, err)
	return store, logs.Result{Skips: skips}
}

func build(t *testing.T, options Options, records ...*record.Record) *Report {
	store, read := storeOf(t, testlog.Lines(records...))
	return Build(store, read, options)
}

func readFile(t *testing.T, name string) string {
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(text)
}

// The files are what commit 6741f26 logged, and the report that it made of that. Never change them.
func TestAReleasedLogIsReadWholeAndTheReportKeepsItsKeys(t *testing.T) {
	log := readFile(t, "testdata/schema-1.log")
	store, read := storeOf(t, log+log)
	report := Build(store, read, Options{})
	assert.Equal(t, strings.Count(log, "\n"), report.Input.Records)
	encoded, err := jsonv2.Marshal(report)
	require.NoError(t, err)
	var released, current map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(readFile(t, "testdata/released-report.json")), &released))
	require.NoError(t, json.Unmarshal(encoded, &current))

	// The outlooks have been corrected since, and with them what counts as a finding and what is proposed for it.
	corrected := map[string][]string{
		"findings": {"outlook", "evidence", "change", "count", "last"}, "proposals": {"rules", "notes", "yaml"},
	}
	for key, want := range released {
		if key != "outlooks" {
			golden.Contains(t, string(want), string(current[key]), corrected[key]...)
		}
	}
	var got []string
	for _, f := range report.Findings {
		got = append(got, fmt.Sprint(f.Change, " ", f.Count, " ", f.Outlook))
	}
	assert.Equal(t, []string{
		"modified 3 fight", "added 1 restarts-pods", "modified 1 reclaimed", "removed 1 resolved", "claimed 1 shared", "added 1 stays",
		"forced-replacement 1 held", "held 0 shared", "held 0 shared", "added 1 resolved", "modified 1 reclaimed",
	}, got)
	assert.Len(t, report.Outlooks, len(outlook.Meanings))
}

func TestAFleetIsGrouped(t *testing.T) {
	report := build(t, Options{}, testlog.Fleet(40)...)
	var got []string
	for _, g := range report.Groups {
		got = append(got, fmt.Sprint(g.Module, " ", g.Manager, " ", g.Clusters, " of ", g.Of, " ", g.Users, " ", g.Outlooks))
	}
	assert.Equal(t, []string{
		"telemetry kubectl-set 20 of 40 [dev@example.com] [{restarts-pods 20 }]",
		"telemetry kubectl-edit 8 of 40 [webdev@example.com] [{reclaimed 8 }]",
	}, got)
	var gaps []string
	for _, c := range report.Clusters {
		if c.Silent || c.Dropped > 0 || c.LatestScan.IsZero() {
			gaps = append(gaps, fmt.Sprint(c.Cluster, " ", c.Silent, " ", c.Dropped))
		}
	}
	assert.Equal(t, []string{"prod-1 true 0", "prod-2 false 7", "prod-3 false 0"}, gaps)
	assert.Equal(t, "ops@example.com", report.Paused[0].User)
}

func TestGroupsRankByTheClustersInWhichTheyAreOpen(t *testing.T) {
	var records []*record.Record
	for n := range 5 {
		add := func(r *record.Record) { r.Cluster, records = fmt.Sprint("c", n), append(records, r) }
		add(testlog.Wrote(0, "a/a", analysis.Added, ".wide"))
		if n > 0 {
			add(testlog.Wrote(1, "b/b", analysis.Removed, ".wide"))
		}
		if n < 2 {
			add(testlog.Wrote(2, "a/a", analysis.Added, ".open"))
		}
	}
	var got []string
	for _, g := range build(t, Options{}, records...).Groups {
		if g.Manager == "a" {
			got = append(got, fmt.Sprint(g.Path, " ", g.OpenClusters, " ", g.Clusters))
		}
	}
	assert.Equal(t, []string{".open 2 2", ".wide 1 5"}, got)
}

func TestOnlyAScanTakesAClusterOutOfAGroupsTotal(t *testing.T) {
	var records []*record.Record
	inCluster := func(n int, r *record.Record) {
		r.Cluster = fmt.Sprint("c", n)
		records = append(records, r)
	}
	for n := range 10 {
		inCluster(n, testlog.Heartbeat(0, 0))
		if n < 6 {
			inCluster(n, testlog.Wrote(1, "dev/edit", analysis.Added, ".closed"))
			inCluster(n, testlog.TookBack(2, "edit", ".closed"))
		}
	}
	inCluster(0, testlog.Wrote(3, "dev/edit", analysis.Added, ".open"))
	for n, scope := range map[int]string{8: record.WholeCluster, 9: "cluster -n other"} {
		inCluster(n, &record.Record{
			Time:       testlog.Start,
			Schema:     1,
			Event:      record.ScanSummary,
			ScanTotals: &record.ScanTotals{Scope: scope, Policies: []string{"kyma"}},
		})
	}
	var got []string
	for _, g := range build(t, Options{}, records...).Groups {
		got = append(got, fmt.Sprint(g.Path, " ", g.Clusters, " of ", g.Of))
	}
	assert.Equal(t, []string{".open 1 of 9", ".closed 6 of 9"}, got)
}

func TestFiltersMatchExactlyAndKeepTheEvidence(t *testing.T) {
	for name, test := range map[string]struct {
		filter Filter
		want   string
	}{
		"a cluster":  {Filter{Clusters: []string{"prod-2"}}, "1 restarts-pods"},
		"a pattern":  {Filter{Clusters: []string{"prod-2*"}, Users: []string{"dev@*"}}, "6 restarts-pods"},
		"a user":     {Filter{Users: []string{"webdev@example.com"}}, "8 reclaimed"},
		"a module":   {Filter{Components: []string{"telemetry"}, Outlooks: []string{"reclaimed"}}, "8 reclaimed"},
		"part of it": {Filter{Namespaces: []string{"kyma"}}, ""},
	} {
		var got []string
		for _, share := range shares(build(t, Options{Filter: test.filter}, testlog.Fleet(40)...).Findings, false) {
			got = append(got, fmt.Sprint(share.Findings, " ", share.Outlook))
		}
		assert.Equal(t, test.want, strings.Join(got, ", "), name)
	}
}

func TestTheModuleIsNamedOnlyWhereItCanBeTold(t *testing.T) {
	const kyma = "kcp-system/0a1b2c3d-1111-2222-3333-444444444444-"
	for components, want := range map[string]string{
		kyma + "api-gateway-123":                          "api-gateway",
		kyma + "a-module-with-a-long-name":                "a-module-with-a-long-name",
		"kcp/k1-api-gateway-123 kcp/other-api-gateway-45": "api-gateway",
		"kcp/k1-api-gateway-123":                          "kcp/k1-api-gateway-123",
		"shop":                                            "shop",
		"shop-eu shop-us":                                 "",
	} {
		assert.Equal(t, want, moduleOf(strings.Fields(components)), components)
	}
}

func TestRetriesAreNotWrites(t *testing.T) {
	var records []*record.Record
	for attempt := range 12 {
		records = append(records, testlog.With(testlog.Wrote(attempt/6, "dev/edit", analysis.Modified, ".x"),
			func(r *record.Record) { r.RequestUID = fmt.Sprint(attempt) }))
	}
	report := build(t, Options{}, records...)
	assert.Equal(t, []int{2, 12, 2, 12},
		[]int{report.Findings[0].Count, report.Findings[0].Reviews, report.Writers[0].Count, report.Writers[0].Reviews})
	assert.Empty(t, report.Proposals)
}

func TestTheTimelineWidensItsStep(t *testing.T) {
	timeline := build(t, Options{}, testlog.Wrote(0, "a/a", analysis.Added, ".x"),
		testlog.TookBack(4, "a", ".x"), testlog.TookBack(100, "a", ".x")).Timeline
	assert.EqualValues(t, 300, timeline.StepSeconds)
	require.Len(t, timeline.Bars, 21)
	assert.Equal(t, Bar{Start: testlog.Start, Unexpected: 1, Reclaimed: 1}, timeline.Bars[0])
}

func TestTheDocsHaveEachOutlooksWords(t *testing.T) {
	page := readFile(t, "../../../docs/outlooks.md")
	for _, meaning := range outlook.Meanings {
		assert.Contains(t, page, fmt.Sprintf("| `%s` | %s | %s | %s |", meaning.Outlook, meaning.Label, meaning.Claim, meaning.Advice))
	}
}

func TestANamespacesReportHasItsOptOut(t *testing.T) {
	optOut := testlog.With(testlog.About(analysis.OptedOut, 1), func(r *record.Record) {
		r.APIVersion, r.Kind, r.Namespace, r.Name = "v1", "Namespace", "", "shop"
		r.User = "dev@example.com"
	})
	for namespace, want := range map[string]int{"shop": 1, "other": 0} {
		assert.Len(t, build(t, Options{Filter: Filter{Namespaces: []string{namespace}}}, optOut).OptOuts, want, namespace)
	}
}

func TestTheTimelineHasOnlyTheReclaimsFromTheWritersShown(t *testing.T) {
	timeline := build(t, Options{Filter: Filter{Users: []string{"ann"}}},
		testlog.Wrote(0, "ann/edit", analysis.Modified, ".x"), testlog.TookBack(1, "edit", ".x"),
		testlog.Wrote(2, "bob/edit", analysis.Modified, ".y"), testlog.TookBack(3, "edit", ".y")).Timeline
	var total Bar
	for _, bar := range timeline.Bars {
		total.Unexpected += bar.Unexpected
		total.Reclaimed += bar.Reclaimed
	}
	assert.Equal(t, Bar{Unexpected: 1, Reclaimed: 1}, total)
}

func TestARolloutRestartIsNotOpen(t *testing.T) {
	const restartedAt = ".spec.template.metadata.annotations.kubectl.kubernetes.io/restartedAt"
	for _, r := range []*record.Record{
		testlog.Wrote(0, "dev/kubectl-rollout", analysis.Added, restartedAt),
		testlog.Scanned(0, "kubectl-rollout", restartedAt),
	} {
		assert.Equal(t, outlook.Resolved, build(t, Options{}, r).Findings[0].Outlook, r.Event)
	}
}
