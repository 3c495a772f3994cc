package report

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/golden"
	"github.com/fieldwatch/fieldwatch/internal/record"
)

func sampleLog(t testing.TB) string {
	log, err := os.ReadFile("testdata/schema-1.log")
	require.NoError(t, err)
	return string(log)
}

// The file is what a release logged. It must stay readable, unchanged, by every later one.
func TestStoredRecordsAreReadWhole(t *testing.T) {
	log := sampleLog(t)
	report := reportOf(t, log)
	assert.Equal(t, strings.Count(log, "\n"), report.Input.Records)
	assert.Zero(t, report.Input.Skipped)
	for _, share := range report.Outlooks {
		assert.Positive(t, share.Findings, share.Outlook)
	}
}

// The file is the report that commit 6741f26 made of that log. Never change it.
func TestTheReportKeepsTheReleasedKeysAndValues(t *testing.T) {
	released, err := os.ReadFile("testdata/released-report.json")
	require.NoError(t, err)
	golden.Contains(t, string(released), written(t, reportOf(t, sampleLog(t)).WriteJSON))
}

func TestLogsAsPeopleSaveThem(t *testing.T) {
	log := sampleLog(t)
	prefixed := func(prefix string) string {
		return prefix + strings.ReplaceAll(strings.TrimSuffix(log, "\n"), "\n", "\n"+prefix)
	}
	windows, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(log, "\n", "\r\n"))
	require.NoError(t, err)
	want := reportOf(t, log)
	for name, text := range map[string]string{
		"kubectl's prefixes": prefixed("[pod/fieldwatch-5d8-x2/fieldwatch] 2026-03-01T08:00:00.123456789Z "),
		"a node's log file":  prefixed("2026-03-01T08:00:00.123456789Z stdout F "),
		"PowerShell":         windows,
		"BOM, blank lines":   "\ufeff" + strings.ReplaceAll(log, "\n", "\n\n"),
	} {
		assert.Equal(t, want, reportOf(t, text), name)
	}
}

func TestSkippedLinesAndOtherGapsAreCounted(t *testing.T) {
	line := logOf(with(wrote(0, "a/a", ".x", analysis.Added, analysis.NoOverlap), func(r *record.Record) { r.FieldCount = 5 }))
	beat := func(instance string, dropped int) record.Record {
		return with(about(record.Heartbeat, 0), func(r *record.Record) { r.Totals = &record.Totals{Instance: instance, Dropped: dropped} })
	}
	report := reportOf(t, "I0301 08:00:00.000000 1 server.go:208] \"Starting\"\n"+`{"level":"info","msg":"another program"}`+"\n"+
		line[:len(line)/2]+"\n"+strings.Replace(line, `"schema":1`, `"schema":2`, 1)+strings.Repeat("x", 2*maxLineBytes)+"\n"+line,
		logOf(beat("a", 2), beat("a", 7), beat("b", 1)))
	assert.Equal(t, Input{Records: 4, First: start, Last: start, Skipped: 5, Broken: 1, TooLong: 1, NewerSchema: 1, Dropped: 8, UnlistedFields: 4}, report.Input)
	assert.Contains(t, report.Input.Gaps(), "Skipped 2 lines of other text, such as diagnostics.")
}

func detectorLine(t testing.TB, format string) string {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err := io.WriteString(zipper, `[{"objectName":"cfg","objectNamespace":"kyma-system","objectGvk":"/v1, Kind=ConfigMap","managedFields":[
		{"manager":"declarative.kyma-project.io/applier","operation":"Apply","fieldsV1":{"f:data":{"f:a":{}}}},
		{"manager":"kube-controller-manager","operation":"Update","fieldsV1":{"f:data":{"f:ca":{}}}},
		{"manager":"gitops","operation":"Apply","time":"2026-02-01T00:00:00Z","fieldsV1":{"f:data":{"f:a":{},"f:b":{}}}}]}]`)
	require.NoError(t, err)
	require.NoError(t, zipper.Close())
	return strings.Replace(format, "PAYLOAD", base64.StdEncoding.EncodeToString(zipped.Bytes()), 1) + "\n"
}

const nestedDetectorLine = `{"level":"INFO","date":"2026-03-01T08:00:00Z","msg":"Unknown managers detected","context":{"namespace":"kcp-system","name":"one","base64gzip":"PAYLOAD"}}`

func TestLifecycleManagersOwnLines(t *testing.T) {
	for _, format := range []string{nestedDetectorLine, `{"level":"info","ts":1772352000.0,"msg":"Unknown managers detected","base64gzip":"PAYLOAD"}`} {
		report := reportOf(t, detectorLine(t, format))
		var got []string
		for _, f := range report.Findings {
			got = append(got, fmt.Sprintf("%s %s %s %s", f.Label(), f.Path, f.Who, f.Outlook))
		}
		assert.Equal(t, []string{"ConfigMap kyma-system/cfg .data.a unknown (gitops) shared", "ConfigMap kyma-system/cfg .data.b unknown (gitops) stays"}, got)
		assert.Equal(t, start, report.Input.LatestScan)
	}
	twoClusters := detectorLine(t, nestedDetectorLine) + detectorLine(t, strings.Replace(nestedDetectorLine, `"one"`, `"two"`, 1))
	assert.Len(t, reportOf(t, twoClusters).Findings, 4)
	assert.Equal(t, 1, reportOf(t, nestedDetectorLine).Input.Broken)
}

func FuzzRead(f *testing.F) {
	lines := strings.SplitAfter(sampleLog(f), "\n")
	for i := 0; i+4 < len(lines); i += 3 {
		f.Add(strings.Join(lines[i:i+4], ""))
	}
	f.Add(hostileLog())
	f.Add(detectorLine(f, nestedDetectorLine))
	shared, err := NewTally()
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, log string) {
		tally := newTally(shared.known)
		require.NoError(t, tally.Read(strings.NewReader(log)))
		report := tally.Report()
		var asJSON, others bytes.Buffer
		require.NoError(t, report.WriteJSON(&asJSON))
		require.True(t, json.Valid(asJSON.Bytes()))
		require.NoError(t, report.WriteText(&others))
		require.NoError(t, report.WriteHTML(&others))
		require.NotContains(t, others.String(), "\x1b")
		for _, finding := range report.Findings {
			require.NotEmpty(t, finding.Evidence)
		}
	})
}
