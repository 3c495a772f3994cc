package analysis_test

import (
	"math/rand/v2"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/testing/testfields"
)

// This file generates Widgets, a kind with every type of list and map, a
// default, and a field that has another name in the second version.

var renamed = map[string]string{"v1": "size", "v2": "count"}

func otherVersion(version string) string { return map[string]string{"v1": "v2", "v2": "v1"}[version] }

var widgets = testfields.Kind{
	GroupKind: schema.GroupKind{Group: "example.com", Kind: "Widget"},
	Versions:  []string{"v1", "v2"},
	Convert: func(content tree, version string) {
		spec, _ := content["spec"].(tree)
		if value, found := spec[renamed[otherVersion(version)]]; found {
			delete(spec, renamed[otherVersion(version)])
			spec[renamed[version]] = value
		}
	},
	Default: func(content tree) {
		if spec, _ := content["spec"].(tree); spec["scalar"] != nil && spec["defaulted"] == nil {
			spec["defaulted"] = "0"
		}
	},
	Properties: `
status: {type: object, additionalProperties: {type: string}}
spec:
  type: object
  properties:
    injected: {type: string}
    defaulted: {type: string}
    size: {type: string}
    count: {type: string}
    scalar: {type: string}
    map: {type: object, additionalProperties: {type: string}}
    nested: {type: object, additionalProperties: {type: object, additionalProperties: {type: string}}}
    atomicMap: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
    atomicList: {type: array, x-kubernetes-list-type: atomic, items: {type: string}}
    set: {type: array, x-kubernetes-list-type: set, items: {type: string}}
    items:
      type: array
      x-kubernetes-list-type: map
      x-kubernetes-list-map-keys: [name]
      items:
        type: object
        properties:
          name: {type: string}
          scalar: {type: string}
          atomicList: {type: array, x-kubernetes-list-type: atomic, items: {type: string}}
          ports:
            type: array
            x-kubernetes-list-type: map
            x-kubernetes-list-map-keys: [port, protocol]
            items: {type: object, properties: {port: {type: integer}, protocol: {type: string}, scalar: {type: string}}}`,
}

type tree = testfields.Tree

// names have the characters that need escapes in JSON, in FieldsV1 or in a path.
var names = []string{"a", "b.c/d", `<"é" \>`}

type generator struct {
	*rand.Rand
}

func (g generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g generator) scalar() any { return strconv.Itoa(g.IntN(3)) }

func (g generator) some(build func(name string) any) (list []any, byName tree) {
	list, byName = []any{}, tree{}
	for _, i := range g.Perm(len(names)) {
		if g.chance(55) {
			byName[names[i]] = build(names[i])
			list = append(list, byName[names[i]])
		}
	}
	return list, byName
}

func (g generator) list(build func(name string) any) any { list, _ := g.some(build); return list }
func (g generator) tree(build func(name string) any) any { _, tree := g.some(build); return tree }

// member returns a random value for a key of the schema.
func (g generator) member(key string) any {
	scalar := func(string) any { return g.scalar() }
	switch key {
	case "map", "atomicMap":
		return g.tree(scalar)
	case "nested":
		return g.tree(func(string) any { return g.tree(scalar) })
	case "atomicList":
		return g.list(scalar)
	case "set":
		return g.list(func(name string) any { return name })
	case "items":
		return g.list(func(name string) any { return g.fill(tree{"name": name}, "scalar", "atomicList", "ports") })
	case "ports":
		return g.list(func(name string) any {
			i := slices.Index(names, name)
			return g.fill(tree{"port": int64(80 + i/2), "protocol": []string{"TCP", "UDP"}[i%2]}, "scalar")
		})
	default:
		return g.scalar()
	}
}

func (g generator) fill(into tree, keys ...string) tree {
	for _, key := range keys {
		if g.chance(50) {
			into[key] = g.member(key)
		}
	}
	return into
}

func specKeys(version string) []string {
	return []string{"scalar", "defaulted", "map", "nested", "atomicMap", "atomicList", "set", "items", renamed[version]}
}

// configuration is what an applier or a creator sends.
func (g generator) configuration(version string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: tree{"spec": g.fill(tree{}, specKeys(version)...)}}
	object.SetGroupVersionKind(widgets.WithVersion(version))
	object.SetName("widget")
	return object
}

// edited is what an updater sends: the live object with a few parts replaced or removed.
func (g generator) edited(live *unstructured.Unstructured) *unstructured.Unstructured {
	object := live.DeepCopy()
	content, ok := object.Object["spec"].(tree)
	if !ok {
		content = tree{}
		object.Object["spec"] = content
	}
	for range 1 + g.IntN(2) {
		target, keys := content, specKeys(live.GroupVersionKind().Version)
		if items, _ := content["items"].([]any); len(items) > 0 && g.chance(40) {
			target, keys = items[g.IntN(len(items))].(tree), []string{"scalar", "atomicList", "ports"}
		}
		if key := keys[g.IntN(len(keys))]; g.chance(25) {
			delete(target, key)
		} else {
			target[key] = g.member(key)
		}
	}
	return object
}

// editedEntries deletes an entry, merges it into another, renames it, or cuts a part out of it.
func (g generator) editedEntries(entries []metav1.ManagedFieldsEntry) []metav1.ManagedFieldsEntry {
	i, j := g.IntN(len(entries)), g.IntN(len(entries))
	switch choice := g.IntN(4); {
	case choice == 0 && i != j && entries[i].APIVersion == entries[j].APIVersion:
		entries[j].FieldsV1 = testfields.EncodeSet(testfields.SetOf(entries[j]).Union(testfields.SetOf(entries[i])))
		return slices.Delete(entries, i, i+1)
	case choice == 1 && len(entries) > 1:
		return slices.Delete(entries, i, i+1)
	case choice == 2:
		entries[i].Manager = "renamed-" + strconv.Itoa(g.IntN(1000))
	default:
		cut := fieldpath.NewSet(fieldpath.MakePathOrDie("spec", specKeys("v1")[g.IntN(8)]))
		if left := testfields.SetOf(entries[i]).RecursiveDifference(cut); !left.Empty() {
			entries[i].FieldsV1 = testfields.EncodeSet(left)
		}
	}
	return entries
}
