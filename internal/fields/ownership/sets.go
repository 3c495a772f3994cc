package ownership

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// Below returns what a set has inside a path.
func Below(set *fieldpath.Set, path fieldpath.Path) *fieldpath.Set {
	for _, step := range path {
		set = set.WithPrefix(step)
	}
	return set
}

// Touches reports whether a set has a path, or anything inside it.
func Touches(set *fieldpath.Set, path fieldpath.Path) bool {
	return set.Has(path) || !Below(set, path).Empty()
}

// Overlaps reports whether a set has a path, anything inside it, or anything around it.
func Overlaps(set *fieldpath.Set, path fieldpath.Path) bool {
	for _, step := range path {
		if set.Members.Has(step) {
			return true
		}
		set = set.WithPrefix(step)
	}
	return !set.Empty()
}

// LeavesAt returns the innermost paths that a set has at or inside a path.
func LeavesAt(set *fieldpath.Set, path fieldpath.Path) (leaves []fieldpath.Path) {
	Below(set, path).Leaves().Iterate(func(inner fieldpath.Path) {
		leaves = append(leaves, slices.Concat(path, inner))
	})
	if len(leaves) == 0 && set.Has(path) {
		return []fieldpath.Path{path}
	}
	return leaves
}

// isKey reports whether a path is one of the fields that name its list item.
func isKey(path fieldpath.Path) bool {
	last := len(path) - 1
	return last > 0 && isKeyField(path[last-1], path[last])
}
