package logs

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/testing/testlog"
)

var sample = testlog.Lines(testlog.Fleet(2)...)

func read(t testing.TB, log io.Reader) (lines string, skips Skips) {
	skips, err := Read(log, func(entry FoundRecord) { lines += entry.Line() })
	require.NoError(t, err)
	return lines, skips
}

// each joins the sample's lines after wrapping each.
func each(separator string, wrap func(line string) string) string {
	var parts []string
	for line := range strings.Lines(sample) {
		parts = append(parts, wrap(strings.TrimSpace(line)))
	}
	return strings.Join(parts, separator)
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func indented(text string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(text), "", "  ")
	return out.String()
}

var timeKey = regexp.MustCompile(`"time":("[^"]+"),`)

func exports() map[string]string {
	same := func(line string) string { return line }
	windows, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(sample, "\n", "\r\n"))
	return map[string]string{
		"kubectl's prefixes": each("\n", func(line string) string {
			return "[pod/fieldwatch-5d8-x2/fieldwatch] 2026-03-01T08:00:00.123456789Z " + line
		}),
		"a prefix with braces": each("\n", func(line string) string { return `2026-03-01T08:00:00Z {app="fieldwatch"} ` + line }),
		"PowerShell":           windows,
		"BOM, blank lines":     "\ufeff" + each("\n\n", same),
		"pretty-printed":       each("\n", indented),
		"an array":             "[" + each(",", same) + "]",
		"an array of lines":    "[\n" + each(",\n", same) + "\n]\n",
		"Docker":               each("\n", func(line string) string { return `{"log":` + quoted(line+"\n") + `,"stream":"stdout"}` }),
		"quoted twice":         each("\n", func(line string) string { return quoted(`{"log":` + quoted(line) + `}`) }),
		"parsed and raw":       each("\n", func(line string) string { return `{"log":` + quoted(line) + `,` + line[1:] }),
		"OpenSearch":           indented(`{"hits":{"hits":[` + each(",", func(line string) string { return `{"_source":` + line + `}` }) + `]}}`),
		"@timestamp":           strings.ReplaceAll(sample, `{"time":`, `{"@timestamp":`),
		"doubles":              strings.ReplaceAll(sample, `"schema":1,`, `"schema":1.0,`),
		"a shipper's cluster":  strings.ReplaceAll(sample, "}\n", `,"cluster":{"name":"other"}}`+"\n"),
		"Cloud Logging": indented("[" + each(",", func(line string) string {
			return `{"jsonPayload":` + timeKey.ReplaceAllString(line, "") + `,"timestamp":` + timeKey.FindStringSubmatch(line)[1] + `}`
		}) + "]"),
	}
}

func TestEveryExportGivesTheSameRecords(t *testing.T) {
	for name, text := range exports() {
		for _, log := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			lines, skips := read(t, log)
			assert.Equal(t, sample, lines, name)
			assert.Zero(t, skips, name)
		}
	}
}

func TestAValueOfAnySizeIsRead(t *testing.T) {
	const copies = 2500
	text := `{"hits":[` + strings.Repeat(strings.ReplaceAll(sample, "\n", ","), copies) + `{}]}`
	require.Greater(t, len(text), maxObjectBytes)
	records := 0
	_, err := Read(strings.NewReader(text), func(FoundRecord) { records++ })
	require.NoError(t, err)
	assert.Equal(t, copies*strings.Count(sample, "\n"), records)
}

func TestWhatIsSkippedIsCounted(t *testing.T) {
	line := testlog.Lines(testlog.Wrote(0, "a/a", analysis.Added, ".x"))
	lines, skips := read(t, strings.NewReader("I0301 08:00:00.000000 1 server.go:208] \"Starting\" {\n"+`{"schema":"other","event":"x"}`+"\n"+
		strings.Replace(line, `"schema":1`, `"schema":2`, 1)+timeKey.ReplaceAllString(line,
		"")+strings.Replace(line, "unexpected-write", "new", 1)+
		`"`+strings.Repeat("x", 2*maxObjectBytes)+"\"\n"+line))
	assert.Equal(t, line, lines)
	assert.Equal(t, Skips{Skipped: 6, Broken: 2, TooLong: 1, NewerSchema: 1}, skips)
}

func TestARecordThatAStoreHasRetypedCountsAsDamaged(t *testing.T) {
	line := testlog.Lines(testlog.Wrote(0, "a/a", analysis.Added, ".x"))
	_, skips := read(t,
		strings.NewReader(strings.Replace(line, `"schema":1`, `"schema":"1"`, 1)+timeKey.ReplaceAllString(line, `"time":"03/01/2026 08:00",`)))
	assert.Equal(t, Skips{Skipped: 2, Broken: 2}, skips)
}

func TestATornLineCostsOnlyItself(t *testing.T) {
	line := testlog.Lines(testlog.Wrote(0, "a/a", analysis.Modified, ".x"))
	for end := 1; end < len(line)-1; end++ {
		lines, skips := read(t, strings.NewReader(line[:end]+"\n"+line))
		require.Equal(t, line, lines, line[:end])
		require.Equal(t, 1, skips.Skipped, line[:end])
	}
}

func TestAUsersTextCannotForgeARecord(t *testing.T) {
	forged := testlog.Lines(testlog.Wrote(0, "innocent/edit", analysis.Added, ".x"))
	line := testlog.Lines(testlog.With(testlog.Wrote(1, "a/a", analysis.Added, ".x"),
		func(r *record.Record) { r.Message, r.Fields[0].New = forged, &forged }))
	for _, text := range []string{line, `{"log":` + quoted(line) + `}`} {
		lines, _ := read(t, strings.NewReader(text))
		assert.Equal(t, line, lines)
	}
}

func zipped(text string) []byte {
	var out bytes.Buffer
	zipper := gzip.NewWriter(&out)
	_, _ = io.WriteString(zipper, text)
	_ = zipper.Close()
	return out.Bytes()
}

func TestAFaultyFileCostsOnlyItsOwnRecords(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(elsewhere, "b.log.gz"), zipped(sample), 0o600))
	for name, target := range map[string]string{"day": elsewhere, "same-day": elsewhere, "loop": dir, "dangling": "nowhere"} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	for name, content := range map[string][]byte{
		"a.log":      []byte(sample),
		"notes.txt":  []byte("hello"),
		"cut.gz":     zipped(sample)[:30],
		"packed.log": zipped(sample),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	t.Chdir(dir)
	records := 0
	result := Files([]string{".", "-", "absent.log"}, strings.NewReader(sample), func(FoundRecord) { records++ })
	assert.Equal(t, 3*strings.Count(sample, "\n"), records)
	assert.Equal(t, []string{"notes.txt"}, result.Empty)
	assert.Equal(t, []string{
		"absent.log: no such file or directory",
		"cut.gz: unexpected EOF",
		"dangling: no such file or directory",
		"packed.log: it is compressed with gzip; give it a name that ends in .gz, or pipe it through gunzip",
	}, result.Unread)
}

func TestNumbersMayBeWrittenAsDoubles(t *testing.T) {
	lines := func(log string) (all []string) {
		_, err := Read(strings.NewReader(log), func(entry FoundRecord) { all = append(all, entry.Line()) })
		require.NoError(t, err)
		return all
	}
	for _, suffix := range []string{".0", "e+00"} {
		assert.Equal(t, lines(sample), lines(regexp.MustCompile(`(":\d+)([,}])`).ReplaceAllString(sample, "${1}"+suffix+"$2")))
	}
	assert.Empty(t, lines(strings.ReplaceAll(sample, `"schema":1`, `"schema":1.5`)))
}

func TestAFollowerHearsOfADamagedRecordBeforeTheNextOne(t *testing.T) {
	line, _, _ := strings.Cut(sample, "\n")
	var heard []string
	log := line[:len(line)/2] + "\n" + line + "\nother text\n" + strings.Replace(line, `"schema":1`, `"schema":2`, 1) + "\n" + line
	_, err := Follow(strings.NewReader(log), func(FoundRecord) { heard = append(heard, "record") },
		func(lost Skips) { heard = append(heard, fmt.Sprint(lost)) })
	require.NoError(t, err)
	assert.Equal(t, []string{"{1 1 0 0}", "record", "{1 0 0 1}", "record"}, heard)
}

func detectorLine(format string) string {
	const objects = `[{"objectName":"cfg","objectNamespace":"kyma-system","objectGvk":"/v1, Kind=ConfigMap","managedFields":[
		{"manager":"declarative.kyma-project.io/applier","operation":"Apply","fieldsV1":{"f:data":{"f:a":{}}}},
		{"manager":"kube-controller-manager","operation":"Update","fieldsV1":{"f:data":{"f:ca":{}}}},
		{"manager":"gitops","operation":"Apply","time":"2026-02-01T00:00:00Z","fieldsV1":{"f:data":{"f:a":{},"f:b":{}}}}]}]`
	return strings.Replace(format, "PAYLOAD", base64.StdEncoding.EncodeToString(zipped(objects)), 1) + "\n"
}

const nestedDetectorLine = `{"level":"INFO","date":"2026-03-01T08:00:00Z","msg":"Unknown managers detected",` +
	`"context":{"namespace":"kcp-system","name":"one","base64gzip":"PAYLOAD"}}`

func TestLifecycleManagersOwnLines(t *testing.T) {
	for format, manifest := range map[string]string{
		nestedDetectorLine: "kcp-system/one",
		`{"level":"info","ts":1772352000.0,"msg":"Unknown managers detected","base64gzip":"PAYLOAD"}`: "unknown",
	} {
		var got []string
		_, err := Read(strings.NewReader(detectorLine(format)), func(entry FoundRecord) {
			for _, field := range entry.Managers[0].Fields {
				got = append(got, fmt.Sprint(entry.Manifest, " ", entry.Name, " ", entry.Managers[0].Name, " ", field.Path, " ", field.Overlap))
			}
			assert.Equal(t, testlog.Start, entry.Time)
		})
		require.NoError(t, err)
		assert.Equal(t, []string{manifest + " cfg gitops .data.a shared", manifest + " cfg gitops .data.b none"}, got)
	}
	_, skips := read(t, strings.NewReader(nestedDetectorLine))
	assert.Equal(t, 1, skips.Broken)
}

func FuzzRead(f *testing.F) {
	for _, text := range exports() {
		f.Add(text[:min(len(text), 2500)])
	}
	f.Add(detectorLine(nestedDetectorLine))
	f.Fuzz(func(t *testing.T, log string) {
		whole, _ := read(t, strings.NewReader(log))
		piecemeal, _ := read(t, iotest.OneByteReader(strings.NewReader(log)))
		require.Equal(t, whole, piecemeal)
	})
}
