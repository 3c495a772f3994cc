package manifest

import (
	"bytes"
	"errors"

	"go.yaml.in/yaml/v3"
)

const (
	maxAliasBytes = 4 << 20
	// nodeBytes stands for the memory of a decoded value, besides its text.
	nodeBytes = 16
)

var errAliases = errors.New("its YAML aliases repeat more than the limit of 4 MiB; write the values out, or use JSON")

// aliasBudget bounds what the aliases in one file add to it. Decoders count an
// alias as one node, however long the string behind it is.
type aliasBudget struct{ spent int }

// spend takes a document before it is decoded. It leaves syntax errors to the decoder.
func (b *aliasBudget) spend(document []byte) error {
	var root yaml.Node
	if bytes.ContainsRune(document, '&') && bytes.ContainsRune(document, '*') && yaml.Unmarshal(document, &root) == nil {
		b.visit(&root, false)
	}
	if b.spent > maxAliasBytes {
		return errAliases
	}
	return nil
}

// visit ends even in a cycle, because each step behind an alias costs something.
func (b *aliasBudget) visit(node *yaml.Node, repeated bool) {
	if repeated {
		b.spent += nodeBytes + len(node.Value)
	}
	if b.spent > maxAliasBytes {
		return
	}
	if node.Alias != nil {
		b.visit(node.Alias, true)
	}
	for _, child := range node.Content {
		b.visit(child, repeated)
	}
}
