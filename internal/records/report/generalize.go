package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// A widening sorts a path into a family of paths that differ in one place, or into none, and has a pattern for a family.
type widening struct {
	familyOf func(steps []string) string
	// patternOf takes the sorted members. It returns "" if they have too little in common.
	patternOf func(family string, members []string) string
}

var widenings = []widening{
	{familyOf: inAnyContainer, patternOf: theFamily},
	{familyOf: inStatus, patternOf: theFamily},
	{familyOf: parentAndDomain, patternOf: theCommonStart},
}

// generalize widens paths to patterns, but only along what was seen to vary: a rule that allows more would hide other writes.
func generalize(paths usages) usages {
	for _, widening := range widenings {
		paths = widening.apply(paths)
	}
	return paths
}

func (w widening) apply(paths usages) usages {
	families := map[string][]string{}
	for path := range paths {
		family := w.familyOf(record.Steps(path))
		families[family] = append(families[family], path)
	}
	widened := make(usages, len(paths))
	for family, members := range families {
		common := ""
		if family != "" && len(members) >= recurring {
			slices.Sort(members)
			common = w.patternOf(family, members)
		}
		for _, path := range members {
			entryOf(widened, cmp.Or(common, path)).add(paths[path])
		}
	}
	return widened
}

// inAnyContainer leaves other items alone. A variable's name says what it is, and a container's only where.
func inAnyContainer(steps []string) string {
	for i := 1; i < len(steps)-1; i++ {
		if strings.HasPrefix(steps[i], "[") && strings.HasSuffix(strings.ToLower(steps[i-1]), "containers") {
			return strings.Join(steps[:i], "") + "[*]" + strings.Join(steps[i+1:], "")
		}
	}
	return ""
}

func inStatus(steps []string) string {
	if steps[0] != ".status" {
		return ""
	}
	return steps[0]
}

func theFamily(family string, _ []string) string { return family }

// parentAndDomain adds ".example.com/" for the key example.com/name.
func parentAndDomain(steps []string) string {
	last := len(steps) - 1
	parent := strings.Join(steps[:last], "")
	if !strings.HasPrefix(steps[last], ".") {
		return parent
	}
	return parent + steps[last][:strings.Index(steps[last], "/")+1]
}

// theCommonStart wants more than the parent, which would allow the writer every other key too.
func theCommonStart(parent string, members []string) string {
	first, last := members[0], members[len(members)-1]
	n := 0
	for n < min(len(first), len(last)) && first[n] == last[n] {
		n++
	}
	start := first[:n]
	// Everybody's keys are under Kubernetes' own domains, and the owner's markers too.
	isOwnDomain := strings.HasSuffix(parent, "/") && !strings.HasSuffix(parent, "kubernetes.io/") && !strings.HasSuffix(parent, "k8s.io/")
	isLongEnough := len(start) > len(parent)+len(`.ab`) && !strings.HasSuffix(start, `="`) && !strings.HasSuffix(start, "=")
	if !isOwnDomain && !isLongEnough {
		return ""
	}
	return strings.ToValidUTF8(start, "") + "*"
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
