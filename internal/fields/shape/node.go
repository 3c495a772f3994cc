// Package shape finds an object's values by the paths that managedFields uses,
// compares two objects, and patches one towards another. The kind's schema
// says how each list is keyed, and which maps and lists are held as a whole.
package shape

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/value"
	"sigs.k8s.io/structured-merge-diff/v6/schema"
)

// Tree is decoded JSON, whose shape only a schema knows.
type Tree = map[string]any

// Type is a part of a schema.
type Type struct {
	Schema *schema.Schema
	Ref    schema.TypeRef
	// KeepsNulls makes a null a value like any other. Otherwise it stands for no value, as it does in a manifest.
	KeepsNulls bool
}

// Open returns the root of an object. It does not copy the object, and opens each part only when asked.
func (t Type) Open(object Tree) *Node {
	return &Node{Value: object, of: t}
}

func (t Type) atom() schema.Atom {
	atom, _ := t.Schema.Resolve(t.Ref) // A value of an unknown type has no parts.
	return atom
}

func (t Type) member(name string) (of Type, isDeclared bool) {
	members := t.atom().Map
	if members == nil {
		return t.part(schema.TypeRef{}), false
	}
	if field, found := members.FindField(name); found {
		return t.part(field.Type), true
	}
	return t.part(members.ElementType), false
}

func (t Type) item() Type {
	if items := t.atom().List; items != nil {
		return t.part(items.ElementType)
	}
	return t.part(schema.TypeRef{})
}

func (t Type) part(ref schema.TypeRef) Type {
	t.Ref = ref
	return t
}

// Node is one value of an object. It is for one goroutine at a time.
type Node struct {
	Value any
	// Parent is nil for the root.
	Parent *Node

	of   Type
	step fieldpath.PathElement
	// id is the step as text, and index the node's place among its parent's children.
	id       string
	index    int
	children []*Node
	// byID has several nodes under one key if a list has duplicates.
	byID map[string][]*Node
}

// At returns the nodes at a path: none, one, or more if a list on the way has duplicates.
func (n *Node) At(path fieldpath.Path) []*Node {
	nodes := []*Node{n}
	for _, step := range path {
		var next []*Node
		for _, node := range nodes {
			next = append(next, node.childrenAt(idOf(step))...)
		}
		nodes = next
	}
	return nodes
}

// Has reports whether there is a value at a path.
func (n *Node) Has(path fieldpath.Path) bool {
	return len(n.At(path)) > 0
}

// Path leads from the root to the node.
func (n *Node) Path() fieldpath.Path {
	if n.Parent == nil {
		return nil
	}
	return append(n.Parent.Path(), n.step)
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Pointer is the node's JSON Pointer.
func (n *Node) Pointer() string {
	switch {
	case n.Parent == nil:
		return ""
	case n.step.FieldName != nil:
		return MemberPointer(n.Parent.Pointer(), *n.step.FieldName)
	default:
		return n.Parent.Pointer() + "/" + strconv.Itoa(n.index)
	}
}

// MemberPointer adds a map's key to a JSON Pointer.
func MemberPointer(parent, key string) string {
	return parent + "/" + pointerEscapes.Replace(key)
}

// IsStruct reports whether the node is a map whose keys belong together, as a probe's do and labels do not.
func (n *Node) IsStruct() bool {
	_, isMap := n.Value.(Tree)
	members := n.of.atom().Map
	return isMap && members != nil && len(members.Fields) > 0
}

// IsList reports whether the value is a list.
func (n *Node) IsList() bool {
	_, isList := n.Value.([]any)
	return isList
}

// IsScalar reports whether the value is neither a map nor a list.
func (n *Node) IsScalar() bool {
	_, isMap := n.Value.(Tree)
	return !isMap && !n.IsList()
}

// JSON is the value, encoded.
func (n *Node) JSON() json.RawMessage {
	return encode(n.Value)
}

func (n *Node) isOpenMap() bool {
	_, isMap := n.Value.(Tree)
	members := n.of.atom().Map
	return isMap && members != nil && members.ElementRelationship != schema.Atomic
}

func (n *Node) isOpenList() bool {
	items := n.of.atom().List
	return n.IsList() && items != nil && items.ElementRelationship == schema.Associative
}

func (n *Node) childrenAt(id string) []*Node {
	n.Children()
	return n.byID[id]
}

// Children are a map's members by name, or a list's items. A value that is held as a whole has none.
func (n *Node) Children() []*Node {
	if n.byID != nil {
		return n.children
	}
	n.byID = map[string][]*Node{}
	switch {
	case n.isOpenMap():
		members := n.Value.(Tree)
		for _, name := range slices.Sorted(maps.Keys(members)) {
			if of, _ := n.of.member(name); members[name] != nil || of.KeepsNulls {
				n.add(members[name], of, fieldpath.PathElement{FieldName: &name})
			}
		}
	case n.isOpenList():
		for _, item := range n.Value.([]any) {
			n.add(item, n.of.item(), n.stepTo(item))
		}
	}
	return n.children
}

func (n *Node) add(content any, of Type, step fieldpath.PathElement) {
	child := &Node{Value: content, Parent: n, of: of, step: step, id: idOf(step), index: len(n.children)}
	n.children = append(n.children, child)
	n.byID[child.id] = append(n.byID[child.id], child)
}

// stepTo fills in the keys that have a default, as a port's protocol does.
func (n *Node) stepTo(item any) fieldpath.PathElement {
	names := n.of.atom().Keys
	if len(names) == 0 {
		return fieldpath.PathElement{Value: new(value.NewValueInterface(item))}
	}
	members, _ := item.(Tree)
	key := value.FieldList{}
	for _, name := range names {
		found := members[name]
		if declared := n.of.item().atom().Map; found == nil && declared != nil {
			field, _ := declared.FindField(name)
			found = field.Default
		}
		if found != nil {
			key = append(key, value.Field{Name: name, Value: value.NewValueInterface(found)})
		}
	}
	key.Sort()
	return fieldpath.PathElement{Key: &key}
}

func idOf(step fieldpath.PathElement) string {
	if step.FieldName != nil {
		return "f:" + *step.FieldName
	}
	id, _ := fieldpath.SerializePathElement(step) // Its values were decoded from JSON.
	return id
}

func encode(content any) json.RawMessage {
	encoded, _ := json.Marshal(content) // It was decoded from JSON.
	return encoded
}
