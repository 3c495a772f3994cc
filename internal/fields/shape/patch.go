package shape

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// Patch is a JSON Patch.
type Patch []Operation

// Operation is one step of a JSON Patch.
type Operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitzero"`
}

// NewOperation encodes the value.
func NewOperation(op, pointer string, content any) Operation {
	return Operation{Op: op, Path: pointer, Value: encode(content)}
}

// JSON is the patch as the API server takes it.
func (p Patch) JSON() []byte {
	return encode(p)
}

// On returns a patched copy of an object, by the API server's own library.
func (p Patch) On(object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if len(p) == 0 {
		return object.DeepCopy(), nil
	}
	decoded, err := jsonpatch.DecodePatch(p.JSON())
	if err != nil {
		return nil, err
	}
	text, err := decoded.Apply(encode(object.Object))
	if err != nil {
		return nil, err
	}
	patched := &unstructured.Unstructured{}
	return patched, patched.UnmarshalJSON(text)
}

// Place is where an object has to be changed to get a model's value at some path.
type Place struct {
	// Within is the object's map or list in which the edit is made.
	Within *Node
	// Old are the object's nodes there, and New the model's. Either may be empty.
	Old, New []*Node
}

// PlaceOf goes no deeper than the first step that the object lacks, or that either side has twice.
func PlaceOf(object, model *Node, path fieldpath.Path) Place {
	edit := Place{Old: []*Node{object}, New: []*Node{model}}
	for _, step := range path {
		if len(edit.Old) != 1 || len(edit.New) > 1 || (len(edit.New) == 1 && !areOpenAlike(edit.Old[0], edit.New[0])) {
			break
		}
		edit.Within = edit.Old[0]
		edit.Old = edit.Within.childrenAt(idOf(step))
		if len(edit.New) == 1 {
			edit.New = edit.New[0].childrenAt(idOf(step))
		}
	}
	return edit
}

// Towards returns the patch that gives an object the model's values at the paths, and
// removes what the model lacks there. A collection that this empties goes too, if the model lacks it.
func Towards(object, model *Node, paths []fieldpath.Path) Patch {
	edits := editsByNode{}
	for _, path := range paths {
		edits.add(PlaceOf(object, model, path))
	}
	edits.removeEmptied(model)
	var steps []placed
	for _, edit := range edits {
		if !edits.covers(edit.Within) {
			steps = append(steps, edit.steps()...)
		}
	}
	// From the end of the object to its start, no step moves the place of a later one.
	slices.SortFunc(steps, func(a, b placed) int { return cmp.Or(slices.Compare(b.place, a.place), cmp.Compare(a.Path, b.Path)) })
	var patch Patch
	for _, step := range steps {
		patch = append(patch, step.Operation)
	}
	return patch
}

// editsByNode has each edit under its first node.
type editsByNode map[*Node]Place

func (e editsByNode) add(edit Place) {
	if nodes := slices.Concat(edit.Old, edit.New); len(nodes) > 0 {
		e[nodes[0]] = edit
	}
}

func (e editsByNode) covers(node *Node) bool {
	for ; node != nil; node = node.Parent {
		if _, found := e[node]; found {
			return true
		}
	}
	return false
}

func (e editsByNode) removeEmptied(model *Node) {
	for grew := true; grew; {
		grew = false
		removed := map[*Node]int{}
		for _, edit := range e {
			removed[edit.Within] += len(edit.Old) - len(edit.New)
		}
		for node, count := range removed {
			isEmptied := count == len(node.children) && node.step.FieldName != nil && node.IsCollection()
			if isEmptied && !e.covers(node) && !model.Has(node.Path()) {
				e.add(Place{Within: node.Parent, Old: []*Node{node}})
				grew = true
			}
		}
	}
}

// placed is an operation and its place in the object: an index for each level, and then a rank.
type placed struct {
	Operation
	place []int
}

func (e Place) steps() (steps []placed) {
	for i, old := range e.Old {
		step := placed{Operation: Operation{Op: "remove", Path: old.Pointer()}, place: old.place()}
		if i < len(e.New) {
			step.Operation = NewOperation("replace", old.Pointer(), e.New[i].Value)
		}
		steps = append(steps, step)
	}
	for _, added := range e.New[min(len(e.Old), len(e.New)):] {
		steps = append(steps, e.addition(added))
	}
	return steps
}

// addition puts an item behind the one that precedes it in the model.
func (e Place) addition(added *Node) placed {
	if name := added.step.FieldName; name != nil {
		return placed{
			Operation: NewOperation("add", MemberPointer(e.Within.Pointer(), *name), added.Value),
			place:     append(e.Within.place(), -1),
		}
	}
	index := 0
	for _, earlier := range slices.Backward(added.Parent.children[:added.index]) {
		if present := e.Within.childrenAt(earlier.id); len(present) > 0 {
			index = present[len(present)-1].index + 1
			break
		}
	}
	// The odd number lies between two items' places.
	place := append(e.Within.place(), 2*index-1, added.index)
	return placed{Operation: NewOperation("add", e.Within.Pointer()+"/"+strconv.Itoa(index), added.Value), place: place}
}

func (n *Node) place() []int {
	if n.Parent == nil {
		return nil
	}
	return append(n.Parent.place(), 2*n.index)
}
