package edit

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
)

// Path is a field's, which JSON spells as managedFields does: ["f:spec", "f:ports", "k:{\"port\":80}"].
type Path fieldpath.Path

// Steps returns the path as the libraries take it.
func (p Path) Steps() fieldpath.Path {
	return fieldpath.Path(p)
}

// MarshalJSON gives a list of texts.
func (p Path) MarshalJSON() (_ []byte, err error) {
	steps := make([]string, len(p))
	for i, step := range p {
		if steps[i], err = fieldpath.SerializePathElement(step); err != nil {
			return nil, err
		}
	}
	return json.Marshal(steps)
}

// UnmarshalJSON takes only a path that starts at a key of the object.
func (p *Path) UnmarshalJSON(text []byte) (err error) {
	var steps []string
	if json.Unmarshal(text, &steps) != nil || len(steps) == 0 || !strings.HasPrefix(steps[0], "f:") {
		return errors.New("an edit has a malformed path")
	}
	*p = make(Path, len(steps))
	for i, step := range steps {
		if (*p)[i], err = fieldpath.DeserializePathElement(step); err != nil {
			return err
		}
	}
	return nil
}

const absent = "none"

func isAbsent(digest string) bool {
	return strings.HasPrefix(digest, absent)
}

// digest stands for the values at a path. Where there is none, it says how much of the way to it is there,
// so that a field is not written into an item or a struct that has gone.
func digest(object *shape.Node, path fieldpath.Path) string {
	nodes := object.At(path)
	if len(nodes) == 0 {
		depth := len(path) - 1
		for depth > 0 && !slices.ContainsFunc(object.At(path[:depth]), func(node *shape.Node) bool { return !node.IsCollection() }) {
			depth--
		}
		return absent + "@" + strconv.Itoa(depth)
	}
	hash := sha256.New()
	for _, node := range nodes {
		hash.Write(withoutNodePort(node).JSON())
	}
	return "sha256:" + hex.EncodeToString(hash.Sum(nil))
}

// withoutNodePort leaves out the one value of a list's item that a dry run cannot foretell.
func withoutNodePort(node *shape.Node) *shape.Node {
	members, _ := node.Value.(shape.Tree)
	if members["nodePort"] == nil {
		return node
	}
	members = maps.Clone(members)
	delete(members, "nodePort")
	return &shape.Node{Value: members}
}
