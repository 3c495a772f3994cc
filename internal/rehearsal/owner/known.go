package owner

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
)

// KnownKeys are an owner's settings of one sort, as lists with spaces. One that is in neither list makes a run unknown.
type KnownKeys struct {
	// Prefix starts each such key, as in "helm.sh/" or "spec.upgrade.".
	Prefix string
	// Modelled are those that a rehearsal follows. Harmless are those that do not change what a run does to the manifests that it has.
	Modelled, Harmless string
}

// Unknown returns those of some keys that have the prefix, and are not listed.
func (k KnownKeys) Unknown(keys ...string) (unknown []string) {
	known := strings.Fields(k.Modelled + " " + k.Harmless)
	for _, key := range keys {
		if name, hasPrefix := strings.CutPrefix(key, k.Prefix); hasPrefix && !slices.Contains(known, name) {
			unknown = append(unknown, key)
		}
	}
	return unknown
}

// UnknownFields takes tables whose prefixes are paths in a governing resource, which may be nil.
func UnknownFields(governor *ownership.Object, tables ...KnownKeys) (unknown []string) {
	if governor == nil {
		return nil
	}
	for _, table := range tables {
		for _, key := range governor.KeysAt(strings.Split(strings.TrimSuffix(table.Prefix, "."), ".")...) {
			unknown = append(unknown, table.Unknown(table.Prefix+key)...)
		}
	}
	return unknown
}

// UnknownAnnotations looks at the live objects and at their next manifests.
func (r Reading) UnknownAnnotations(table KnownKeys) (unknown []string) {
	for _, object := range r.Objects() {
		unknown = append(unknown, table.Unknown(slices.Collect(maps.Keys(object.GetAnnotations()))...)...)
	}
	return unknown
}

// Objects returns the live objects, and their next manifests.
func (r Reading) Objects() (all []*unstructured.Unstructured) {
	for _, present := range slices.Concat(r.Present, r.Dropped) {
		all = append(all, present.Live, present.Given)
	}
	for _, missing := range r.Missing {
		all = append(all, missing.Manifest)
	}
	return slices.DeleteFunc(all, func(object *unstructured.Unstructured) bool { return object == nil })
}
