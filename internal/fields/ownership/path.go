package ownership

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// Path names a field in structured-merge-diff's notation, one step an element:
//
//	Path{".spec", ".containers", `[name="app"]`, ".image"}
//
// The steps stay apart because a map key may itself hold dots. Paths share
// their steps, so many paths below one long key take little memory until they
// are joined.
type Path []string

func (p Path) String() string {
	return strings.Join(p, "")
}

// Compare orders paths as their texts are ordered, without joining them.
func (p Path) Compare(other Path) int {
	var left, right string
	for {
		for left == "" && len(p) > 0 {
			left, p = p[0], p[1:]
		}
		for right == "" && len(other) > 0 {
			right, other = other[0], other[1:]
		}
		n := min(len(left), len(right))
		if n == 0 || left[:n] != right[:n] {
			return cmp.Compare(left, right)
		}
		left, right = left[n:], right[n:]
	}
}

// HasPrefix reports whether the path is prefix or lies below it.
func (p Path) HasPrefix(prefix Path) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

// isCollection recognises the usual maps and lists of unrelated members. Once
// nobody holds anything in one, managedFields alone cannot tell it from a leaf.
func (p Path) isCollection() bool {
	last := p[len(p)-1]
	if len(p) == 1 {
		return slices.Contains([]string{".metadata", ".spec", ".status", ".data", ".binaryData"}, last)
	}
	return last == ".metadata" || (p[len(p)-2] == ".metadata" &&
		slices.Contains([]string{".labels", ".annotations", ".finalizers", ".ownerReferences"}, last))
}

func stepOf(element fieldpath.PathElement) string {
	if element.Value == nil || !(*element.Value).IsMap() {
		return element.String()
	}
	// The library prints a map in a set in random order.
	serialized, err := fieldpath.SerializePathElement(element)
	if err != nil || MayHoldSecret(serialized) {
		return "[=…]"
	}
	return "[=" + strings.TrimPrefix(serialized, valuePrefix) + "]"
}

// stepOfItem turns k:{"name":"app"} into [name="app"]. Only such a plain name
// is spelled without the library, which takes BenchmarkReview/set-env from 161 allocations to 137.
func stepOfItem(key string) (string, error) {
	name, named := strings.CutPrefix(key, `k:{"name":"`)
	if name, closed := strings.CutSuffix(name, `"}`); named && closed && !strings.ContainsFunc(name, mayBeEscaped) {
		return `[name="` + name + `"]`, nil
	}
	element, err := fieldpath.DeserializePathElement(key)
	if err != nil {
		return "", err
	}
	return stepOf(element), nil
}

// children calls visit once for each step that a set has at its top. below is nil for a leaf.
func children(set *fieldpath.Set, visit func(element fieldpath.PathElement, below *fieldpath.Set)) {
	set.Children.Iterate(func(element fieldpath.PathElement) {
		below, _ := set.Children.Get(element)
		visit(element, below)
	})
	set.Members.Iterate(func(element fieldpath.PathElement) {
		if _, visited := set.Children.Get(element); !visited {
			visit(element, nil)
		}
	})
}

// PathOf spells a path of a field set as records do.
func PathOf(path fieldpath.Path) Path {
	steps := make(Path, len(path))
	for i, element := range path {
		steps[i] = stepOf(element)
	}
	return steps
}
