package report

import (
	"maps"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/pattern"
	"github.com/fieldwatch/fieldwatch/internal/record"
)

// manySiblings is how many keys of one map stand for all that start like them.
const manySiblings = 3

// generalize returns few patterns that cover the paths. It takes any item for
// the one that a field is in, all of a status, and a common start for many keys.
func generalize(paths []string) []string {
	siblings := map[string][]string{}
	for _, path := range paths {
		steps := record.Steps(path)
		if steps[0] == ".status" {
			steps = steps[:1]
		}
		last := len(steps) - 1
		for i, step := range steps[:last] {
			// A variable's name says what it is; a container's only where.
			if strings.HasPrefix(step, "[") && i > 0 && strings.HasSuffix(strings.ToLower(steps[i-1]), "containers") {
				steps[i] = "[*]"
			}
		}
		parent := strings.Join(steps[:last], "") + domainOf(steps[last])
		siblings[parent] = append(siblings[parent], strings.Join(steps, ""))
	}
	var patterns []string
	for _, parent := range slices.Sorted(maps.Keys(siblings)) {
		members := slices.Compact(slices.Sorted(slices.Values(siblings[parent])))
		start := commonStart(members[0], members[len(members)-1])
		// A start that is only the parent would allow the writer every other key too.
		if saysMore := strings.HasSuffix(parent, "/") || len(start) > len(parent)+len(`.ab`) && !strings.HasSuffix(start, `="`); len(members) >= manySiblings && saysMore {
			members = []string{strings.ToValidUTF8(start, "") + "*"}
		}
		patterns = append(patterns, members...)
	}
	return withoutCovered(patterns)
}

// domainOf returns ".example.com/" for the key example.com/name.
func domainOf(step string) string {
	if !strings.HasPrefix(step, ".") {
		return ""
	}
	return step[:strings.Index(step, "/")+1]
}

func commonStart(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:n]
}

// withoutCovered drops the patterns that lie below another.
func withoutCovered(patterns []string) []string {
	all := pattern.NewPaths(patterns)
	patterns = slices.DeleteFunc(patterns, func(path string) bool {
		steps := record.Steps(path)
		return all.Covers(steps[:len(steps)-1])
	})
	slices.Sort(patterns)
	return patterns
}
