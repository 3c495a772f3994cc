package shape

import (
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/freetext"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
)

var labelsPath = fieldpath.MakePathOrDie("metadata", "labels")

// MayBeSecret applies the rules by which the webhook leaves a value out of its records. An object's own labels are never secret.
func (n *Node) MayBeSecret() bool {
	if path := n.Path(); len(path) >= len(labelsPath) && path[:len(labelsPath)].Equals(labelsPath) {
		return false
	}
	for node := n; node != nil; node = node.Parent {
		members, _ := node.Value.(Tree)
		kind, _ := members["kind"].(string)
		if strings.Contains(kind, "Secret") || ownership.MayHoldSecret(node.id) {
			return true
		}
	}
	return ownership.MayHoldSecret(string(n.JSON()))
}

// HasFreeText reports whether the value is, or has in it, a text in which people put credentials.
func (n *Node) HasFreeText() bool {
	return n.textPlace().Has(n.Value)
}

func (n *Node) textPlace() freetext.Place {
	switch {
	case n.Parent == nil:
		object, _ := n.Value.(Tree)
		return freetext.Top(object)
	case n.step.FieldName == nil:
		return n.Parent.textPlace()
	default:
		return n.Parent.textPlace().Below(*n.step.FieldName)
	}
}
