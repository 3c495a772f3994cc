package ownership

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
)

var (
	// secretKind finds a Secret's manifest in JSON, in YAML, and in either inside a string.
	secretKind = regexp.MustCompile(`kind(\\u0022|\W)+\w*Secret`)
	// secretKeys are a Secret's own, and the annotations in which tools keep a copy of a whole object.
	secretKeys = []string{"stringData", "last-applied", "kapp.k14s.io/original"}

	secretData       = fieldpath.MakePathOrDie("data")
	secretStringData = fieldpath.MakePathOrDie("stringData")
)

// IsSecret reports whether an object is a core Secret.
func IsSecret(object *unstructured.Unstructured) bool {
	return object.GetAPIVersion() == "v1" && object.GetKind() == "Secret"
}

// MayHoldSecret reports whether a key or a value looks as if it had a Secret's values in it.
func MayHoldSecret(text string) bool {
	return slices.ContainsFunc(secretKeys, func(key string) bool { return strings.Contains(text, key) }) ||
		(strings.Contains(text, "Secret") && secretKind.MatchString(text))
}

// declaresSecret reports whether a member of a map makes that map a Secret.
func declaresSecret(key string, value rawjson.Value) bool {
	return key == "kind" && strings.Contains(value.Text, "Secret")
}

// MayBeSecret reports whether the change's values may be, or contain, a Secret's.
func (c *Change) MayBeSecret() bool {
	return c.inSecret || slices.ContainsFunc(c.Path, MayHoldSecret) || MayHoldSecret(c.Old) || MayHoldSecret(c.New)
}
