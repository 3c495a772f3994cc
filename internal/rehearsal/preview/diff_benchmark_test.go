package preview

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// BenchmarkDiff changes every tenth line of a file.
func BenchmarkDiff(b *testing.B) {
	for _, kilobytes := range []int{9, 90, 900} {
		step := &judgedStep{before: owner.Stub("ConfigMap", "a", "b"), after: owner.Stub("ConfigMap", "a", "b")}
		var was, is strings.Builder
		for i := 0; was.Len() < kilobytes*1000; i++ {
			fmt.Fprintf(&was, "setting.%d = 1\n", i)
			fmt.Fprintf(&is, "setting.%d = %d\n", i, min(i%10, 1))
		}
		step.before.Object["data"] = map[string]any{"file": was.String()}
		step.after.Object["data"] = map[string]any{"file": is.String()}
		b.Run(fmt.Sprint(kilobytes, "kB"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				step.diff(true)
			}
		})
	}
}
