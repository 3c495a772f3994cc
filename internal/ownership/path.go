package ownership

import (
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// Path names a field in structured-merge-diff's notation, one step an element:
//
//	Path{".spec", ".containers", `[name="app"]`, ".image"}
//
// The steps stay apart because a map key may itself hold dots.
type Path []string

func (p Path) String() string {
	return strings.Join(p, "")
}

func (p Path) hasPrefix(prefix Path) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

func pathOf(elements fieldpath.Path) Path {
	path := make(Path, len(elements))
	for i, element := range elements {
		path[i] = stepOf(element)
	}
	return path
}

func stepOf(element fieldpath.PathElement) string {
	// The library prints a map in a set in random order.
	if element.Value != nil && (*element.Value).IsMap() {
		if serialized, err := fieldpath.SerializePathElement(element); err == nil {
			return "[=" + strings.TrimPrefix(serialized, valuePrefix) + "]"
		}
	}
	return element.String()
}
