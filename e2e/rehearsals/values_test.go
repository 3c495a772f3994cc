package rehearsals

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// This file reads values by its own means, so that a fault in the product's cannot hide.

var allocated = regexp.MustCompile(`"(127\.96\.[\d.]+|[0-9a-f-]{36})"|("nodePort":) ?\d+`)

// contentOf returns what an apply can change, the same for each copy of an object.
func (r release) contentOf(live *unstructured.Unstructured) tree {
	content := live.DeepCopy()
	annotations := content.GetAnnotations()
	delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
	delete(annotations, "deprecated.daemonset.template.generation")
	content.Object["metadata"] = tree{}
	content.SetLabels(live.GetLabels())
	if len(annotations) > 0 {
		content.SetAnnotations(annotations)
	}
	delete(content.Object, "status")
	encoded, _ := json.Marshal(content.Object)
	return r.normalized(encoded).(tree)
}

func (r release) normalized(encoded []byte) (value any) {
	if encoded == nil {
		return nil
	}
	text := allocated.ReplaceAllString(strings.ReplaceAll(string(encoded), r.namespace, "NAMESPACE"), `$2"allocated"`)
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		panic(err)
	}
	return value
}

var (
	itemStep = regexp.MustCompile(`^\[((?:"(?:[^"\\]|\\.)*"|[^"\]])*)\]`)
	keyValue = regexp.MustCompile(`(\w*)=("(?:[^"\\]|\\.)*"|[^,]*)`)
)

// valuesAt follows a path as fieldwatch prints it. A list with duplicates gives several values.
func valuesAt(node any, path string) (values []any) {
	if path == "" && node != nil {
		return []any{node}
	}
	switch node := node.(type) {
	case tree:
		for key, member := range node {
			if rest, found := strings.CutPrefix(path, "."+key); found && (rest == "" || rest[0] == '.' || rest[0] == '[') {
				values = append(values, valuesAt(member, rest)...)
			}
		}
	case []any:
		step := itemStep.FindStringSubmatch(path)
		for _, item := range node {
			if step != nil && hasKeys(item, step[1]) {
				values = append(values, valuesAt(item, path[len(step[0]):])...)
			}
		}
	}
	return values
}

// without returns a copy of an object that lacks the values at some paths, and the maps and lists that only they were in.
func without(object tree, paths []string) tree {
	rest := runtime.DeepCopyJSON(object)
	for _, path := range paths {
		removeAt(rest, path)
	}
	return rest
}

// removeAt returns nil if nothing is left of the node.
func removeAt(node any, path string) any {
	if path == "" {
		return nil
	}
	switch node := node.(type) {
	case tree:
		for key, member := range node {
			if isWithin(path, "."+key) {
				node[key] = removeAt(member, path[len(key)+1:])
			}
		}
		if maps.DeleteFunc(node, func(_ string, member any) bool { return member == nil }); len(node) == 0 {
			return nil
		}
	case []any:
		step := itemStep.FindStringSubmatch(path)
		for i, item := range node {
			if step != nil && hasKeys(item, step[1]) {
				node[i] = removeAt(item, path[len(step[0]):])
			}
		}
		if node = slices.DeleteFunc(node, func(item any) bool { return item == nil }); len(node) > 0 {
			return node
		}
		return nil
	}
	return node
}

func hasKeys(item any, keys string) bool {
	for _, pair := range keyValue.FindAllStringSubmatch(keys, -1) {
		value := item
		if members, _ := item.(tree); pair[1] != "" {
			value = members[pair[1]]
		}
		if encoded, _ := json.Marshal(value); string(encoded) != pair[2] {
			return false
		}
	}
	return true
}

// differences returns the paths at which two values differ. An item is named by its keys, and any other list is one value.
func differences(a, b any) []string {
	before, after := leaves("", a), leaves("", b)
	var paths []string
	for path := range before {
		if !reflect.DeepEqual(before[path], after[path]) {
			paths = append(paths, path)
		}
	}
	for path := range after {
		if before[path] == nil {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// keyedLists has the key of each list in the test's objects that Kubernetes merges item by item.
var keyedLists = map[string][]string{
	"containers": {"name"}, "initContainers": {"name"}, "env": {"name"}, "volumes": {"name"}, "volumeMounts": {"mountPath"},
	"ports": {"port", "containerPort"}, "routes": {"host", "port"},
}

func leaves(path string, node any) map[string][]any {
	found := map[string][]any{}
	merge := func(more map[string][]any) {
		for path, values := range more {
			found[path] = append(found[path], values...)
		}
	}
	members, _ := node.(tree)
	items, _ := node.([]any)
	keys := keyedLists[path[strings.LastIndex(path, ".")+1:]]
	switch {
	case len(members) > 0:
		for _, key := range slices.Sorted(maps.Keys(members)) {
			merge(leaves(path+"."+key, members[key]))
		}
	case len(items) > 0 && keys != nil:
		for _, item := range items {
			merge(leaves(fmt.Sprintf("%s[%v]", path, slices.Collect(func(yield func(any) bool) {
				for _, key := range keys {
					yield(item.(tree)[key])
				}
			})), item))
		}
	default:
		found[path] = []any{node}
	}
	return found
}

var brackets = regexp.MustCompile(`\[.*?\]+`)

// isRelated reports whether one path lies inside the other, whichever items they go through.
func isRelated(a, b string) bool {
	a, b = brackets.ReplaceAllString(a, "")+".", brackets.ReplaceAllString(b, "")+"."
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}

func restartsPods(before, after tree) bool {
	rolls := slices.Contains([]any{"Deployment", "StatefulSet", "DaemonSet"}, before["kind"])
	return rolls && !reflect.DeepEqual(valuesAt(before, ".spec.template"), valuesAt(after, ".spec.template"))
}
