//go:build unix

package recordlog

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkGathering shows the CPU that gatherTime saves, for lines that reach a pipe a few at a time.
func BenchmarkGathering(b *testing.B) {
	cpu := func() int64 {
		var usage syscall.Rusage
		require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	for _, gather := range []time.Duration{0, gatherTime} {
		b.Run(gather.String(), func(b *testing.B) {
			reader, writer, err := os.Pipe()
			require.NoError(b, err)
			defer writer.Close()
			go func() { _, _ = io.Copy(io.Discard, reader) }()
			buffer, text, start := NewBuffer(writer, bufferBytes), strings.Repeat("x", 1000)+"\n", cpu()
			buffer.gather = gather
			const pause = 200 * time.Microsecond
			for b.Loop() {
				buffer.add(line{text, 1})
				for since := time.Now(); time.Since(since) < pause; {
					continue // Sleeping would cost more than what is measured.
				}
			}
			b.ReportMetric(float64(cpu()-start)/float64(b.N)-float64(pause), "cpu-ns/line")
		})
	}
}
