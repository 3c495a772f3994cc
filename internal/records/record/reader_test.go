package record

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// hotfixLine is a line whose message and fields differ with n.
func hotfixLine(n int) []byte {
	return fmt.Appendf(nil, `{"time":"2026-03-01T08:00:00Z","level":"WARN",`+
		`"msg":"dev (kubectl-set) took 1 field of Deployment shop/api-%d: .spec.template.spec.containers[name=\"app\"].image",`+
		`"schema":1,"event":"unexpected-write","policy":"helm","apiVersion":"apps/v1","kind":"Deployment","namespace":"shop",`+
		`"name":"api","operation":"UPDATE","user":"dev","groups":["team","system:authenticated"],"manager":"kubectl-set",`+
		`"fields":[{"path":".spec.template.spec.containers[name=\"app\"].image","change":"modified","overlap":"taken",`+
		`"exclusive":false,"others":["helm-%[1]d"],"old":"api:1","new":"hotfix:%[1]d"}]}`, n)
}

// readAndReuse compares with Decode, and then treats the records as a history does: it takes their values, and releases them.
func readAndReuse(t *testing.T, reader *Reader, line []byte) {
	t.Helper()
	want, err := Decode(line)
	require.NoError(t, err)
	got, err := reader.Read(line)
	require.NoError(t, err)
	require.Equal(t, want.Line(), got.Line())
	for i := range got.Fields {
		got.Fields[i].New = nil
	}
	got.Release()
}

func TestAReaderCarriesNothingFromOneRecordToTheNext(t *testing.T) {
	lines := [][]byte{
		hotfixLine(1),
		[]byte(`{"schema":1,"event":"heartbeat"}`),
		hotfixLine(2),
		[]byte(`{"msg":"shipped","schema":1.0,"cluster":{"name":"a"},"groups":["a"],"fields":[{"path":".a"}]}`),
		[]byte(`{"schema":1,"event":"inventory","msg":null,"groups":null,"fields":[]}`),
		[]byte(`{"schema":1,"groups":["a","b"],"groups":["c"],"fields":[{"path":".a","others":["x"]}],"fields":[{"path":".b"}]}`),
	}
	var reader Reader
	for range 2 {
		for _, first := range lines {
			for _, second := range lines {
				readAndReuse(t, &reader, first)
				readAndReuse(t, &reader, second)
			}
		}
		// The second round finds the reader full.
		for n := range 10_000 {
			readAndReuse(t, &reader, hotfixLine(n))
		}
		require.Empty(t, reader.keys.Message.earlier)
		require.Empty(t, reader.keys.Fields.earlier)
	}
}

func TestAReaderRefusesAValueOfAnotherTypeEachTime(t *testing.T) {
	var reader Reader
	for range 2 {
		_, err := reader.Read([]byte(`{"schema":1,"fields":[{"path":7}]}`))
		require.Error(t, err)
	}
}

func BenchmarkReader(b *testing.B) {
	for _, distinct := range []int{100, 100_000} {
		lines := make([][]byte, distinct)
		for n := range lines {
			lines[n] = hotfixLine(n)
		}
		measure := func(name string, decode func([]byte) (*Record, error)) {
			b.Run(fmt.Sprintf("%d distinct/%s", distinct, name), func(b *testing.B) {
				b.ReportAllocs()
				for n := 0; b.Loop(); n++ {
					r, err := decode(lines[n%distinct])
					require.NoError(b, err)
					r.Release()
				}
			})
		}
		measure("Decode", Decode)
		measure("Reader", new(Reader).Read)
	}
}

func TestATimeThatAStoreHasRewritten(t *testing.T) {
	for _, spelled := range []string{
		"2026-03-01 08:00:00.5Z", "2026-03-01T08:00:00.500+0000", "2026-03-01 09:00:00.5 +01:00", "2026-03-01 08:00:00.5",
		"2026-03-01 08:00:00.5+00", "2026-03-01 08:00:00.5 +0000 UTC",
	} {
		r, err := Decode([]byte(`{"schema": 1, "time": "` + spelled + `"}`))
		require.NoError(t, err, spelled)
		assert.Equal(t, time.Date(2026, 3, 1, 8, 0, 0, 5e8, time.UTC), r.Time.UTC(), spelled)
	}
	_, err := Decode([]byte(`{"schema": 1, "time": "03/01/2026"}`))
	assert.Error(t, err)
}
