package webhook

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/fieldwatch/fieldwatch/internal/records/recordlog"
)

// BenchmarkReview times the handler alone, on reviews that `go run ./hack/measure record`
// saved from a real API server. `make bench` measures the whole server.
func BenchmarkReview(b *testing.B) {
	for _, name := range []string{"reapply", "upgrade", "set-image", "set-env"} {
		b.Run(name, func(b *testing.B) {
			review, err := os.ReadFile("testdata/benchmarks/" + name + ".json")
			require.NoError(b, err)
			f := newFixture(b, func(o *Options) { o.Log = &Log{Log: recordlog.New(io.Discard, recordlog.Options{})} })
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

// BenchmarkCustomScale shows what remembering a CRD saves, against a server on loopback: 342 µs against 600 µs.
func BenchmarkCustomScale(b *testing.B) {
	for _, cached := range []bool{true, false} {
		b.Run(fmt.Sprint("cached=", cached), func(b *testing.B) {
			configure, _ := parentsServer(b)
			f := newFixture(b, configure)
			for b.Loop() {
				if !cached {
					f.auditor.parents.scalables = cache.NewExpiring()
				}
				f.allow(scaleReview("example.com/v1/widgets", "", `"replicas":3`))
			}
		})
	}
}
