package pattern

import (
	"slices"
	"sort"
	"strings"
)

// Paths matches many paths against many patterns, at about the cost of one
// pattern. It is for one goroutine at a time.
//
// Sorted patterns are a trie: those with a common start are neighbours, so one
// search advances all of them by a byte.
type Paths struct {
	patterns []string
	// steps is the last path, and reached[i] where its first i steps led. The next path mostly starts the same way.
	steps   []string
	reached [][]branch
}

// branch is the patterns from lo to hi, which share their first depth bytes and have matched so far.
type branch struct{ lo, hi, depth int }

// NewPaths leaves the slice as it is.
func NewPaths(patterns []string) *Paths {
	return &Paths{patterns: patterns}
}

// Covers reports whether a pattern names the path or one of its parents. It
// compares whole steps, so .labels.app does not cover the label app.example.com/x.
func (p *Paths) Covers(path []string) bool {
	if len(p.patterns) == 0 {
		return false
	}
	if len(p.patterns) <= fewPatterns && isShort(path) {
		return p.coversByTrying(path)
	}
	if p.reached == nil {
		p.patterns = slices.Sorted(slices.Values(p.patterns))
		p.reached = [][]branch{p.enter(nil, branch{lo: 0, hi: len(p.patterns), depth: 0})}
	}
	for i, step := range path {
		if i == len(p.steps) || p.steps[i] != step {
			p.steps, p.reached = append(p.steps[:i], step), append(p.reached[:i+1], p.advance(p.reached[i], step))
		}
		// A pattern that ends here sorts before the longer ones of its branch.
		if slices.ContainsFunc(p.reached[i+1], func(b branch) bool { return len(p.patterns[b.lo]) == b.depth }) {
			return true
		}
	}
	return false
}

// fewPatterns are quicker to try in turn than to walk together.
// That takes BenchmarkReview/set-env from 178 allocations to 137. BenchmarkPaths has the other case: 10,000 paths
// take 12 ms against 20,000 patterns, where trying each would take a time that grows with their number.
const fewPatterns = 8

// isShort is false for a path that would cost too much to join, as each of many below one long key would.
func isShort(path []string) bool {
	const maxBytes = 512
	size := 0
	for _, step := range path {
		size += len(step)
	}
	return size <= maxBytes
}

func (p *Paths) coversByTrying(path []string) bool {
	whole, end := strings.Join(path, ""), 0
	for _, step := range path {
		end += len(step)
		if Any(p.patterns, whole[:end]) {
			return true
		}
	}
	return false
}

func (p *Paths) advance(from []branch, text string) []branch {
	branches, next := slices.Clone(from), []branch(nil)
	for i := 0; i < len(text) && len(branches) > 0; i++ {
		for _, b := range branches {
			if p.followsStar(b) {
				next = p.enter(next, b)
			}
			next = p.enter(next, p.narrow(b, text[i]))
		}
		branches, next = next, branches[:0]
	}
	return branches
}

// enter adds a branch, and those that follow when its next star stands for nothing.
func (p *Paths) enter(branches []branch, b branch) []branch {
	for b.lo < b.hi && (!p.followsStar(b) || !slices.Contains(branches, b)) {
		branches, b = append(branches, b), p.narrow(b, '*')
	}
	return branches
}

func (p *Paths) followsStar(b branch) bool {
	return b.depth > 0 && p.patterns[b.lo][b.depth-1] == '*'
}

// narrow returns the patterns of a branch whose next byte is c.
func (p *Paths) narrow(b branch, c byte) branch {
	firstAbove := func(limit int) int {
		return b.lo + sort.Search(b.hi-b.lo, func(i int) bool {
			pattern := p.patterns[b.lo+i]
			return len(pattern) > b.depth && int(pattern[b.depth]) > limit
		})
	}
	return branch{lo: firstAbove(int(c) - 1), hi: firstAbove(int(c)), depth: b.depth + 1}
}
