// Package freetext knows where in an object people put credentials, and takes those texts out of a message.
package freetext

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
)

// freeKeys hold free text wherever they stand in a built-in kind, and topKeys only at its top.
var (
	freeKeys = []string{
		"annotations", "args", "command", "httpHeaders", "url", "repository", "options", "parameters", "volumeAttributes", "default", "example",
		"mountOptions", "volumeHandle", "diskURI", "gateway", "attachmentMetadata", "gmsaCredentialSpec", "token", "extra",
		"expression", "messageExpression", "valueExpression", "unverifiedUserAnnotations",
	}
	topKeys = []string{"data", "binaryData", "stringData"}
)

// LooksLikeCredential finds an option such as password=…, or a URL with a password, in a field that is not known for them.
var LooksLikeCredential = regexp.MustCompile(`(?i)(pass|pwd|token|secret|key)\w*=.|://[^/\s]*:[^/\s]*@`).MatchString

// Place is somewhere in an object.
type Place struct {
	isCustom bool
	// keys lead there from the top, without the steps into lists.
	keys []string
}

// Top is the place of a whole object.
func Top(object map[string]any) Place {
	return TopOf((&unstructured.Unstructured{Object: object}).GroupVersionKind().GroupKind())
}

// TopOf is Top for any object of a kind.
func TopOf(kind schema.GroupKind) Place {
	return Place{isCustom: !kinds.IsBuiltIn(kind)}
}

// Below is the place of a map's member.
func (p Place) Below(key string) Place {
	p.keys = append(slices.Clip(p.keys), key)
	return p
}

// Has reports whether a value at this place is free text, or has some in it.
func (p Place) Has(value any) (has bool) {
	p.walk(value, func(_ string, isFree bool) { has = has || isFree })
	return has
}

func (p Place) walk(value any, visit func(text string, isFree bool)) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			visit(key, false)
			p.Below(key).walk(member, visit)
		}
	case []any:
		for _, item := range value {
			p.walk(item, visit)
		}
	case string:
		visit(value, value != "" && (p.isFree() || LooksLikeCredential(value)))
	case int64, float64:
		// YAML makes a number of a password that has only digits.
		visit(fmt.Sprint(value), !p.isCustom && p.isFree())
	}
}

func (p Place) isFree() bool {
	switch last := strings.Join(p.keys[max(len(p.keys)-2, 0):], "."); {
	case len(p.keys) == 0 || last == "apiVersion" || last == "kind":
		return false
	case p.keys[0] == "metadata":
		return slices.Contains(p.keys, "annotations")
	case p.isCustom, last == "env.value", last == "httpGet.path", last == "service.path", slices.Contains(topKeys, p.keys[0]):
		return true
	default:
		return slices.ContainsFunc(p.keys, func(key string) bool { return slices.Contains(freeKeys, key) })
	}
}
