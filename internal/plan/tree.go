package plan

import (
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/value"
)

// tree is an object of any kind.
type tree = map[string]any

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// valueAt follows a path as far as it leads, and returns how many of its steps exist.
func valueAt(node any, path fieldpath.Path) (found any, depth int) {
	for _, step := range path {
		var exists bool
		if step.FieldName != nil {
			members, _ := node.(tree)
			node, exists = members[*step.FieldName]
		} else if items, _ := node.([]any); indexOf(items, step) >= 0 {
			node, exists = items[indexOf(items, step)], true
		}
		if !exists {
			return nil, depth
		}
		depth++
	}
	return node, depth
}

func indexOf(items []any, step fieldpath.PathElement) int {
	return slices.IndexFunc(items, func(item any) bool {
		if step.Key == nil {
			return step.Value != nil && value.Equals(*step.Value, value.NewValueInterface(item))
		}
		members, _ := item.(tree)
		return !slices.ContainsFunc(*step.Key, func(key value.Field) bool {
			return !value.Equals(key.Value, value.NewValueInterface(members[key.Name]))
		})
	})
}

// cut removes what is at a path, in place. It returns the node, and the JSON Pointer that led there, or "" if there was nothing.
func cut(node any, path fieldpath.Path) (rest any, pointer string) {
	step := path[0]
	child, depth := valueAt(node, path[:1])
	if depth == 0 {
		return node, ""
	}
	if len(path) > 1 {
		if child, pointer = cut(child, path[1:]); pointer == "" {
			return node, ""
		}
	}
	if members, isMap := node.(tree); isMap {
		if members[*step.FieldName] = child; len(path) == 1 {
			delete(members, *step.FieldName)
		}
		return members, "/" + pointerEscapes.Replace(*step.FieldName) + pointer
	}
	items := node.([]any)
	i := indexOf(items, step)
	if len(path) == 1 {
		items = slices.Delete(items, i, i+1)
	}
	return items, "/" + strconv.Itoa(i) + pointer
}

// below returns what a set holds inside a path.
func below(set *fieldpath.Set, path fieldpath.Path) *fieldpath.Set {
	for _, step := range path {
		set = set.WithPrefix(step)
	}
	return set
}

// touches reports whether a set holds a path, or anything inside it.
func touches(set *fieldpath.Set, path fieldpath.Path) bool {
	return set.Has(path) || !below(set, path).Empty()
}

// isKey reports whether a path is one of the fields that name its list item.
func isKey(path fieldpath.Path) bool {
	last := len(path) - 1
	return last > 0 && path[last-1].Key != nil && path[last].FieldName != nil &&
		slices.ContainsFunc(*path[last-1].Key, func(key value.Field) bool { return key.Name == *path[last].FieldName })
}
