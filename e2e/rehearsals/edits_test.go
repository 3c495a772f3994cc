package rehearsals

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

type tree = map[string]any

// spot is one value of an object, and the way to change it.
type spot struct {
	path, key string
	value     any
	// set removes the value if it is given nil.
	set func(any)
}

// untouchable are the keys that differ between two copies of one object, or that make it the owner's.
var untouchable = []string{
	"clusterIP",
	"nodePort",
	"controller-uid",
	"job-name",
	"meta.helm.sh",
	"managed-by",
	"last-applied",
	"deprecated.daemonset",
	"finalizers",
}

func isUntouchable(key string) bool {
	return slices.ContainsFunc(untouchable, func(part string) bool { return strings.Contains(key, part) })
}

func spotsOf(object tree) (spots []spot) {
	metadata := object["metadata"].(tree)
	for _, key := range []string{"labels", "annotations"} {
		if metadata[key] != nil {
			spots = append(spots, spotsBelow(".metadata."+key, metadata[key], nil)...)
		}
	}
	content := maps.Clone(object)
	maps.DeleteFunc(content, func(key string, _ any) bool {
		return slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, key)
	})
	for _, key := range slices.Sorted(maps.Keys(content)) {
		spots = append(spots, memberSpots("", object, key)...)
	}
	return spots
}

func memberSpots(path string, members tree, key string) []spot {
	set := func(value any) {
		members[key] = value
		if value == nil {
			delete(members, key)
		}
	}
	own := spot{path: path + "." + key, key: key, value: members[key], set: set}
	return append([]spot{own}, spotsBelow(own.path, own.value, set)...)
}

func spotsBelow(path string, value any, set func(any)) (spots []spot) {
	switch value := value.(type) {
	case tree:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if !isUntouchable(key) {
				spots = append(spots, memberSpots(path, value, key)...)
			}
		}
	case []any:
		for i, item := range value {
			setItem := func(changed any) {
				value[i] = changed
				if changed == nil {
					set(slices.Delete(value, i, i+1))
				}
			}
			own := spot{path: fmt.Sprintf("%s[%d]", path, i), value: item, set: setItem}
			spots = append(append(spots, own), spotsBelow(own.path, item, setItem)...)
		}
	}
	return spots
}

// An edit reports whether it applies to a spot, and if so makes its change.
var edits = map[string]func(*rand.Rand, spot) bool{
	"overwrite": overwrite, "remove": remove, "add": add, "swap": swap, "rekey": rekey, "duplicate": duplicate, "reorder": reorder,
}

// edit makes one edit of a random shape, and says which. It returns "" if that shape fits nowhere in the object.
func edit(random *rand.Rand, object tree) (shape, path string) {
	shapes := []string{"overwrite", "overwrite", "remove", "add", "add", "swap", "rekey", "duplicate", "reorder"}
	shape = shapes[random.IntN(len(shapes))]
	if shape == "add" && random.IntN(5) == 0 {
		object["metadata"].(tree)["labels"].(tree)["team"] = fmt.Sprint("t", random.IntN(2))
		return shape, ".metadata.labels"
	}
	spots := spotsOf(object)
	for _, i := range random.Perm(len(spots)) {
		if edits[shape](random, spots[i]) {
			return shape, spots[i].path
		}
	}
	return "", ""
}

// otherValues are for the keys at which any other text would be invalid.
var otherValues = map[string][]any{
	"type":            {"NodePort"},
	"imagePullPolicy": {"Never"},
	"cpu":             {"2"},
	"memory":          {"2Gi"},
	"storage":         {"2Gi"},
	"protocol":        {"SCTP"},
	"schedule": {
		"@daily",
	},
	"sessionAffinity":   {"ClientIP"},
	"concurrencyPolicy": {"Forbid"},
	"dnsPolicy":         {"Default"},
	"replicas":          {int64(0), int64(4)},
}

func changed(random *rand.Rand, s spot) any {
	if others := otherValues[s.key]; others != nil {
		return others[random.IntN(len(others))]
	}
	switch value := s.value.(type) {
	case bool:
		return !value
	case int64:
		return value + 1 + random.Int64N(2)
	case string:
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && strings.HasPrefix(string(decoded), secretWord) {
			return base64.StdEncoding.EncodeToString(append(decoded, 'x'))
		}
		return value + "x"
	default:
		return nil
	}
}

func overwrite(random *rand.Rand, s spot) bool {
	value := changed(random, s)
	if value != nil {
		s.set(value)
	}
	return value != nil
}

func remove(_ *rand.Rand, s spot) bool {
	s.set(nil)
	return true
}

// additions are made to a map that has the key.
var additions = map[string][]string{
	"image": {
		"startupProbe: {tcpSocket: {port: 81}}",
		"workingDir: /work",
		"securityContext: {runAsNonRoot: true}",
		"envFrom: [{configMapRef: {name: more}}]",
	},
	"containers": {
		"nodeSelector: {zone: a}",
		"priorityClassName: high",
		"tolerations: [{key: gpu, operator: Exists}]",
		"serviceAccountName: other",
	},
	"selector":    {"minReadySeconds: 5", "publishNotReadyAddresses: true", "unhealthyPodEvictionPolicy: AlwaysAllow"},
	"accessModes": {"volumeName: disk", "storageClassName: fast"},
	"schedule":    {"suspend: true"},
	"maxReplicas": {"behavior: {scaleDown: {stabilizationWindowSeconds: 60}}"},
	"mode":        {"debug: {level: 3}", "extra: x"},
	"secretName":  {"commonName: shop", "usages: [server auth]"},
	"password":    {"extra: " + base64.StdEncoding.EncodeToString([]byte(secretWord+"-extra"))},
	"token":       {"extra: " + base64.StdEncoding.EncodeToString([]byte(secretWord+"-extra"))},
	"level":       {"extra: x", "more.conf: y"},
	"app":         {"extra: x"},
}

func add(random *rand.Rand, s spot) bool {
	switch value := s.value.(type) {
	case tree:
		var choices []string
		for _, key := range slices.Sorted(maps.Keys(value)) {
			choices = append(choices, additions[key]...)
		}
		if len(choices) > 0 {
			maps.Copy(value, parse(choices[random.IntN(len(choices))]))
		}
		return len(choices) > 0
	case []any:
		if len(value) == 0 {
			return false
		}
		item := spot{value: runtime.DeepCopyJSONValue(value[0])}
		item.set = func(changed any) { item.value = changed }
		if !changeKeys(random, item, len(itemKeys)) && !overwrite(random, item) {
			return false
		}
		s.set(slices.Insert(value, random.IntN(len(value)+1), item.value))
		return true
	default:
		return false
	}
}

// oneOfs has what takes the place of each key.
var oneOfs = map[string]string{
	"valueFrom": "value: debug", "value": "valueFrom: {fieldRef: {fieldPath: spec.nodeName}}", "httpGet": "exec: {command: [ok]}",
	"configMap": "emptyDir: {}", "rollingUpdate": "type: Recreate", "minAvailable": "maxUnavailable: 1", "number": "name: http",
}

func swap(_ *rand.Rand, s spot) bool {
	members, _ := s.value.(tree)
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if oneOfs[key] != "" {
			delete(members, key)
			maps.Copy(members, parse(oneOfs[key]))
			return true
		}
	}
	return false
}

var itemKeys = []string{"port", "containerPort", "mountPath", "host", "name"}

func rekey(random *rand.Rand, s spot) bool {
	return s.key == "" && changeKeys(random, s, 1)
}

func changeKeys(random *rand.Rand, item spot, most int) bool {
	members, _ := item.value.(tree)
	count := 0
	for _, key := range itemKeys {
		if members[key] != nil && count < most {
			members[key] = changed(random, spot{value: members[key]})
			count++
		}
	}
	delete(members, "nodePort")
	return count > 0
}

func duplicate(random *rand.Rand, s spot) bool {
	items, _ := s.value.([]any)
	if len(items) == 0 {
		return false
	}
	twin := runtime.DeepCopyJSONValue(items[random.IntN(len(items))])
	if members, _ := twin.(tree); s.key == "env" {
		delete(members, "valueFrom")
		members["value"] = "second"
	}
	s.set(append(items, twin))
	return true
}

func reorder(_ *rand.Rand, s spot) bool {
	items, _ := s.value.([]any)
	slices.Reverse(items)
	return len(items) > 1
}

func parse(text string) (parsed tree) {
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = utiljson.Unmarshal(encoded, &parsed)
	}
	if err != nil {
		panic(err)
	}
	return parsed
}
