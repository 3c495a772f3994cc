package shape

import (
	"maps"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// Tests returns operations that fail if the object differs at the paths, or if a list's items on the way have moved.
// It leaves out values that may be a credential or cannot be tested, and reports whether it did.
func Tests(object *Node, paths []fieldpath.Path) (tests Patch, isComplete bool) {
	isComplete = true
	tested := map[*Node]bool{}
	test := func(node *Node) {
		if !tested[node] {
			tests = append(tests, NewOperation("test", node.Pointer(), node.Value))
		}
		tested[node] = true
	}
	for _, node := range reliedOn(object, paths) {
		for item := node.Parent; item != nil; item = item.Parent {
			for _, key := range item.keys() {
				test(key)
			}
		}
		if node.MayBeSecret() || node.HasFreeText() || !IsTestable(node.Value) {
			isComplete = false
		} else {
			test(node)
		}
	}
	return tests, isComplete
}

// IsTestable is false for a value with a null in a list, at whose test the API server's handler panics.
func IsTestable(content any) bool {
	switch content := content.(type) {
	case Tree:
		return !slices.ContainsFunc(slices.Collect(maps.Values(content)), func(member any) bool { return !IsTestable(member) })
	case []any:
		return !slices.ContainsFunc(content, func(item any) bool { return item == nil || !IsTestable(item) })
	default:
		return true
	}
}

// manyChildren are tested through their parent, because the API server takes at most 10,000 operations in a patch.
const manyChildren = 100

// reliedOn has the parent in place of a value that is absent, because a JSON Patch cannot test for absence.
func reliedOn(object *Node, paths []fieldpath.Path) (nodes []*Node) {
	edits, children := make([]Place, len(paths)), map[*Node]int{}
	for i, path := range paths {
		edits[i] = PlaceOf(object, object, path)
		children[edits[i].Within]++
	}
	listed := map[*Node]bool{}
	for _, edit := range edits {
		switch {
		case len(edit.Old) > 0 && children[edit.Within] <= manyChildren:
			nodes = append(nodes, edit.Old...)
		case listed[edit.Within], edit.Within.Parent == nil, edit.Within.Parent.Parent == nil && edit.Within.id == "f:metadata":
			// The root and its metadata change with every status write.
		default:
			listed[edit.Within] = true
			nodes = append(nodes, edit.Within)
		}
	}
	return nodes
}

// keys returns the fields that name an item.
func (n *Node) keys() (keys []*Node) {
	if n.step.Key == nil {
		return nil
	}
	for _, key := range *n.step.Key {
		keys = append(keys, n.childrenAt("f:"+key.Name)...)
	}
	return keys
}
