package pattern

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTheStarIsAWildcard(t *testing.T) {
	for _, test := range []struct {
		pattern, text string
		want          bool
	}{
		{"helm", "helm", true}, {"helm", "helm-controller", false}, {"helm", "Helm", false},
		{"a*", "a/b:c", true}, {"*c", "abc", true}, {"a*b*c", "abbc", true}, {"a*a", "a", false}, {"a*bc*c", "abc", false},
		{"a?", "ab", false}, {"[a]", "a", false}, {"a.b", "axb", false},
	} {
		assert.Equal(t, test.want, Matches(test.pattern, test.text), "%+v", test)
	}
}

func TestPathsMatchWholeSteps(t *testing.T) {
	image := []string{".spec", ".containers", `[name="app"]`, ".image"}
	for _, pattern := range []string{".spec", ".spec.containers", `.spec.containers[name="app"]`, ".spec.containers[*].image"} {
		assert.True(t, NewPaths([]string{pattern}).Covers(image), pattern)
	}
	assert.False(t, NewPaths([]string{".spec.container"}).Covers(image))
	assert.False(t, NewPaths([]string{".metadata.labels.app"}).Covers([]string{".metadata", ".labels", ".app.kubernetes.io/name"}))
	assert.False(t, NewPaths(nil).Covers(image))
}

func TestPathsAgreeWithTryingEachPattern(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	texts := func(most, longest int) []string {
		result := make([]string, random.IntN(most+1))
		for i := range result {
			for range 1 + random.IntN(longest) {
				result[i] += string("aab.*"[random.IntN(5)])
			}
		}
		return result
	}
	for range 3000 {
		patterns := texts(2*fewPatterns, 6)
		paths := NewPaths(patterns)
		for range 10 {
			path, want := texts(4, 2), false
			if len(path) > 0 && random.IntN(8) == 0 {
				path[random.IntN(len(path))] += strings.Repeat("a", 600)
			}
			for i := range path {
				want = want || Any(patterns, strings.Join(path[:i+1], ""))
			}
			require.Equal(t, want, paths.Covers(path), "%q on %q", patterns, path)
		}
	}
}

func BenchmarkPaths(b *testing.B) {
	for _, format := range []string{".data.other-%d", ".data.*-other-%d"} {
		for _, count := range []int{1, fewPatterns, fewPatterns + 1, 20_000} {
			patterns := make([]string, count)
			for i := range patterns {
				patterns[i] = fmt.Sprintf(format, i)
			}
			b.Run(fmt.Sprint(count, " like ", patterns[0]), func(b *testing.B) {
				for b.Loop() {
					paths := NewPaths(patterns)
					for i := range 10_000 {
						paths.Covers([]string{".data", fmt.Sprint(".key-", i)})
					}
				}
			})
		}
	}
}

func BenchmarkAny(b *testing.B) {
	users := []string{"system:serviceaccount:kube-system:*", "system:kube-controller-manager", "system:apiserver", "system:node:*"}
	for b.Loop() {
		Any(users, "dev@example.com")
	}
}
