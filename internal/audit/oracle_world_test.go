package audit_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/managedfields/managedfieldstest"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/yaml"
)

// This file generates Widgets, a kind with every type of list and map.

var widgetKind = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}

const widgetSchema = `
type: object
x-kubernetes-group-version-kind: [{group: example.com, version: v1, kind: Widget}]
properties:
  apiVersion: {type: string}
  kind: {type: string}
  metadata: {type: object, x-kubernetes-preserve-unknown-fields: true}
  spec:
    type: object
    properties:
      injected: {type: string}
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
              items: {type: object, properties: {port: {type: integer}, protocol: {type: string}, scalar: {type: string}}}
`

func newFieldManager(t *testing.T) *managedfields.FieldManager {
	encoded, err := yaml.YAMLToJSON([]byte(widgetSchema))
	require.NoError(t, err)
	var widget spec.Schema
	require.NoError(t, json.Unmarshal(encoded, &widget))
	converter, err := managedfields.NewTypeConverter(map[string]*spec.Schema{"Widget": &widget}, false)
	require.NoError(t, err)
	return managedfieldstest.NewFakeFieldManager(converter, widgetKind)
}

type tree = map[string]any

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

var specKeys = []string{"scalar", "map", "nested", "atomicMap", "atomicList", "set", "items"}

// configuration is what an applier sends.
func (g generator) configuration() *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: tree{"spec": g.fill(tree{}, specKeys...)}}
	object.SetGroupVersionKind(widgetKind)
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
		target, keys := content, specKeys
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

// stored does what the API server does to a custom resource: it prunes nulls and sets a UID.
func stored(object runtime.Object) *unstructured.Unstructured {
	result := object.(*unstructured.Unstructured).DeepCopy()
	pruneNulls(result.Object)
	result.SetUID("uid")
	return result
}

func pruneNulls(value any) {
	switch value := value.(type) {
	case tree:
		for key, member := range value {
			if pruneNulls(member); member == nil {
				delete(value, key)
			}
		}
	case []any:
		for _, item := range value {
			pruneNulls(item)
		}
	}
}
