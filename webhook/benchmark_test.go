package webhook

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/audit"
)

// BenchmarkReview times the handler alone, on reviews that `go run ./hack/measure record`
// saved from a real API server. `make bench` measures the whole server.
func BenchmarkReview(b *testing.B) {
	for _, name := range []string{"reapply", "upgrade", "set-image", "set-env"} {
		b.Run(name, func(b *testing.B) {
			review, err := os.ReadFile("testdata/benchmarks/" + name + ".json")
			require.NoError(b, err)
			f := newFixture(b, func(o *Options) { o.Log = audit.NewLog(io.Discard, audit.LogOptions{}) })
			text, body := string(review), strings.NewReader("")
			request := httptest.NewRequest(http.MethodPost, auditPath, io.NopCloser(body))
			b.SetBytes(int64(len(review)))
			b.ReportAllocs()
			for b.Loop() {
				body.Reset(text)
				f.ServeHTTP(httptest.NewRecorder(), request)
			}
			require.Zero(b, f.auditor.log.Totals().Errors)
		})
	}
}
