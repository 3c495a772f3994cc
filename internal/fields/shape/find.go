package shape

import (
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// Outermost returns the paths that match, and none inside those.
func (n *Node) Outermost(matches func(fieldpath.Path) bool) (paths []fieldpath.Path) {
	for _, child := range n.Children() {
		if path := child.Path(); matches(path) {
			paths = append(paths, path)
		} else {
			paths = append(paths, child.Outermost(matches)...)
		}
	}
	return paths
}

var pointerUnescapes = strings.NewReplacer("~1", "/", "~0", "~")

// Follow returns the node that a JSON Pointer names, or nil. If the pointer leads into a value that is held as a whole,
// it returns that value, and isExact is false.
func (n *Node) Follow(pointer string) (node *Node, isExact bool) {
	node = n
	for _, token := range strings.Split(pointer, "/")[1:] {
		if !node.IsScalar() && !node.isOpenMap() && !node.isOpenList() {
			return node, false
		}
		children := node.Children()
		index := slices.IndexFunc(children, func(child *Node) bool {
			if name := child.step.FieldName; name != nil {
				return *name == pointerUnescapes.Replace(token)
			}
			return strconv.Itoa(child.index) == token
		})
		if index < 0 {
			return nil, true
		}
		node = children[index]
	}
	return node, true
}

// MakeWay adds the empty maps that an object lacks on the way to a path. It reports false, and adds
// nothing, if a list's item is missing. The node is outdated afterwards.
func (n *Node) MakeWay(path fieldpath.Path) bool {
	node, way := n, path[:len(path)-1]
	for len(way) > 0 && len(node.childrenAt(idOf(way[0]))) == 1 {
		node, way = node.childrenAt(idOf(way[0]))[0], way[1:]
	}
	if len(way) == 0 {
		return true
	}
	members, isMap := node.Value.(Tree)
	isItem := func(step fieldpath.PathElement) bool { return step.FieldName == nil }
	if !isMap || slices.ContainsFunc(way, isItem) || isItem(path[len(path)-1]) {
		return false
	}
	for _, step := range way {
		inner := Tree{}
		members[*step.FieldName] = inner
		members = inner
	}
	return true
}
