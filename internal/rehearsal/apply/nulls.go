package apply

import (
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/policies"
)

// What a null means depends on where it stands:
//
//	in a patch                        it removes the field
//	in a whole built-in object        it is stored as the field's empty value, such as ""
//	in a server-side apply            its sender also comes to hold the field
//	in a stored custom object         it is a value like any other
//	anywhere, when comparing content  it stands for no value

// Wanted is Next as the owner's method has it stored. In a patch a null removes its field. In a whole object it is an empty value.
func (i Intent) Wanted() *unstructured.Unstructured {
	if !i.Method.IsServerSide() && i.Method != policies.Replace {
		return i.Next
	}
	return withEmptyValues(i.Next)
}

// withEmptyValues returns a copy in which each null is the empty text, quantity or bytes that a built-in kind stores for it.
func withEmptyValues(manifest *unstructured.Unstructured) *unstructured.Unstructured {
	filled := besideGoType(manifest, func(parent shape.Tree, key string, decoded any) {
		if _, isText := decoded.(string); isText && parent[key] == nil {
			parent[key] = decoded
		}
	})
	bytes, _ := filled.Object[bytesIn[filled.GroupVersionKind().GroupKind()]].(shape.Tree)
	for key, value := range bytes {
		if value == nil {
			bytes[key] = ""
		}
	}
	return filled
}

// bytesIn names the maps of bytes, whose Go type keeps a null that storage does not.
var bytesIn = map[schema.GroupKind]string{{Kind: "Secret"}: "data", {Kind: "ConfigMap"}: "binaryData"}

// Sent opens a manifest, with a Secret's stringData where it will be stored.
func (k *Kind) Sent(manifest *unstructured.Unstructured) *shape.Node {
	if k.KeepsNulls {
		return k.Open(contentWithNulls(manifest))
	}
	return k.Open(contentOf(WithStringDataEncoded(manifest)))
}

// ForStored returns the kind for objects that the API server has stored, where a custom kind's null is a value.
func (k *Kind) ForStored() *Kind {
	exact := *k
	exact.KeepsNulls = builtIn(k.kind) == nil
	return &exact
}

// withNullsHeld returns the kind for a server-side apply's manifest.
func (k *Kind) withNullsHeld() *Kind {
	exact := *k
	exact.KeepsNulls = true
	return &exact
}

// RemovesStoredNull returns a test of whether a change only removes the empty value that a null of the last manifest was stored as.
// The create stored it, and the first patch removes it, so it is nobody's edit.
func (k *Kind) RemovesStoredNull(last *unstructured.Unstructured) func(shape.Change) bool {
	created := sync.OnceValue(func() *shape.Node { return k.Sent(withEmptyValues(last)) })
	return func(change shape.Change) bool {
		return len(change.After) == 0 && shape.Equal(change.Before, created().At(change.At))
	}
}

func withoutNulls(value any) any {
	switch value := value.(type) {
	case shape.Tree:
		members := make(shape.Tree, len(value))
		for key, member := range value {
			if member != nil {
				members[key] = withoutNulls(member)
			}
		}
		return members
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = withoutNulls(item)
		}
		return items
	default:
		return value
	}
}
