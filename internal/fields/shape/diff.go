package shape

import (
	"reflect"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// Change is one difference between two objects.
type Change struct {
	At fieldpath.Path
	// Before and After are empty where there is no value. They have several nodes if a list has duplicates.
	Before, After []*Node
	// Reordered is true for a list whose items are in another order. Its other changes are listed apart.
	Reordered bool
}

// Diff lists an item or a struct that comes or goes as one change, and the members of a collection one by one.
func Diff(before, after *Node) []Change {
	var changes differences
	changes.compare([]*Node{before}, []*Node{after})
	return changes
}

// Paths returns where values differ, whatever their order.
func Paths(changes []Change) *fieldpath.Set {
	paths := fieldpath.NewSet()
	for _, change := range changes {
		if !change.Reordered {
			paths.Insert(change.At)
		}
	}
	return paths
}

// Equal reports whether two places have the same values, or both none.
func Equal(a, b []*Node) bool {
	return slices.EqualFunc(a, b, func(a, b *Node) bool { return reflect.DeepEqual(a.Value, b.Value) })
}

type differences []Change

func (d *differences) compare(before, after []*Node) {
	if Equal(before, after) {
		return
	}
	both := slices.Concat(before, after)
	listed := len(*d)
	switch {
	case len(before) == 1 && len(after) == 1 && areOpenAlike(before[0], after[0]):
		d.compareChildren(before[0], after[0])
		return
	case len(before) == 1 && len(after) == 0 && before[0].IsCollection():
		d.compareChildren(before[0], emptyNode())
	case len(before) == 0 && len(after) == 1 && after[0].IsCollection():
		d.compareChildren(emptyNode(), after[0])
	}
	if len(*d) == listed {
		*d = append(*d, Change{At: both[0].Path(), Before: before, After: after})
	}
}

func (d *differences) compareChildren(before, after *Node) {
	for _, child := range before.Children() {
		if same := before.childrenAt(child.id); child == same[0] {
			d.compare(same, after.childrenAt(child.id))
		}
	}
	for _, child := range after.Children() {
		if same := after.childrenAt(child.id); child == same[0] && len(before.childrenAt(child.id)) == 0 {
			d.compare(nil, same)
		}
	}
	if !slices.Equal(orderOf(before, after), orderOf(after, before)) {
		*d = append(*d, Change{At: before.Path(), Before: []*Node{before}, After: []*Node{after}, Reordered: true})
	}
}

// orderOf lists the children that the other node has as often.
func orderOf(node, other *Node) (ids []string) {
	for _, child := range node.Children() {
		if len(node.childrenAt(child.id)) == len(other.childrenAt(child.id)) {
			ids = append(ids, child.id)
		}
	}
	return ids
}

func emptyNode() *Node {
	return &Node{byID: map[string][]*Node{}}
}

func areOpenAlike(a, b *Node) bool {
	return (a.isOpenMap() && b.isOpenMap()) || (a.isOpenList() && b.isOpenList())
}

// IsCollection reports whether the node's children are unrelated to each other, as labels and variables are.
func (n *Node) IsCollection() bool {
	isTopLevel := n.Parent != nil && n.Parent.Parent == nil
	isMetadata := n.id == "f:metadata"
	return n.isOpenList() || (n.isOpenMap() && (!n.IsStruct() || isTopLevel || isMetadata))
}

// MayBeDefaults reports whether the change only takes declared fields out of a value. The API server may put those back.
func (c Change) MayBeDefaults() bool {
	return len(c.Before) == 1 && len(c.After) == 1 && lacksOnlyFields(c.Before[0].of, c.Before[0].Value, c.After[0].Value)
}

func lacksOnlyFields(of Type, full, sparse any) bool {
	switch full := full.(type) {
	case Tree:
		members, isMap := sparse.(Tree)
		for name := range members {
			if _, found := full[name]; !found {
				return false
			}
		}
		for name, member := range full {
			memberType, isDeclared := of.member(name)
			other, found := members[name]
			if (found && !lacksOnlyFields(memberType, member, other)) || (!found && !isDeclared) {
				return false
			}
		}
		return isMap
	case []any:
		items, _ := sparse.([]any)
		return slices.EqualFunc(full, items, func(a, b any) bool { return lacksOnlyFields(of.item(), a, b) })
	default:
		return reflect.DeepEqual(full, sparse)
	}
}
