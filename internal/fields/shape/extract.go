package shape

import "sigs.k8s.io/structured-merge-diff/v4/fieldpath"

// Extract returns the part of a value that has some paths. A list on the way keeps its other items as their keys alone,
// if the other node, which may be nil, has them too. They show where an extracted item belongs.
func (n *Node) Extract(paths *fieldpath.Set, other *Node) any {
	members, items := n.keysAlone(), []any{}
	for _, child := range n.Children() {
		var counterpart *Node
		if other != nil && len(other.childrenAt(child.id)) > 0 {
			counterpart = other.childrenAt(child.id)[0]
		}
		var part any
		switch inner := paths.WithPrefix(child.step); {
		case paths.Members.Has(child.step):
			part = child.Value
		case !inner.Empty() && child.IsOpen():
			part = child.Extract(inner, counterpart)
		case child.step.Value != nil && counterpart != nil:
			part = child.Value
		case child.step.Key != nil && counterpart != nil:
			part = child.keysAlone()
		default:
			continue
		}
		if child.step.FieldName != nil {
			members[*child.step.FieldName] = part
		}
		items = append(items, part)
	}
	if n.IsList() {
		return items
	}
	return members
}

// keysAlone is empty unless the node is an item of a keyed list.
func (n *Node) keysAlone() Tree {
	members := Tree{}
	for _, key := range n.keys() {
		members[*key.step.FieldName] = key.Value
	}
	return members
}

// IsOpen reports whether the node is a map or a list whose parts are held one by one.
func (n *Node) IsOpen() bool {
	return n.isOpenMap() || n.isOpenList()
}
