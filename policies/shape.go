package policies

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// shapeFaults compares decoded YAML with a type. A decoder would stop at the
// first value of a wrong type, and we promise every fault with its path.
func shapeFaults(path *field.Path, value any, want reflect.Type) field.ErrorList {
	if value == nil || want.Kind() == reflect.Pointer || want.Name() == "Time" {
		return nil
	}
	var faults field.ErrorList
	switch want.Kind() {
	case reflect.Struct, reflect.Map:
		object, ok := value.(map[string]any)
		if !ok {
			return wrongType(path, value, "a map")
		}
		for _, key := range slices.Sorted(maps.Keys(object)) {
			faults = append(faults, memberFaults(path, key, object[key], want)...)
		}
	case reflect.Slice:
		list, ok := value.([]any)
		if !ok {
			return wrongType(path, value, "a list")
		}
		for i, item := range list {
			faults = append(faults, shapeFaults(path.Index(i), item, want.Elem())...)
		}
	case reflect.String:
		if _, ok := value.(string); !ok {
			return wrongType(path, value, "a string; put it in quotes")
		}
	case reflect.Bool:
		if _, ok := value.(bool); !ok {
			return wrongType(path, value, "true or false")
		}
	}
	return faults
}

func memberFaults(parent *field.Path, key string, value any, in reflect.Type) field.ErrorList {
	if in.Kind() == reflect.Map {
		return shapeFaults(parent.Key(key), value, in.Elem())
	}
	known := jsonFields(in)
	if want, found := known[key]; found {
		return shapeFaults(parent.Child(key), value, want)
	}
	keys := strings.Join(slices.Sorted(maps.Keys(known)), ", ")
	return field.ErrorList{field.Forbidden(parent.Child(key), "unknown key; the keys here are "+keys)}
}

func jsonFields(of reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for member := range of.Fields() {
		if name, _, _ := strings.Cut(member.Tag.Get("json"), ","); name != "" {
			fields[name] = member.Type
		} else {
			maps.Copy(fields, jsonFields(member.Type))
		}
	}
	return fields
}

func wrongType(path *field.Path, value any, want string) field.ErrorList {
	return field.ErrorList{field.TypeInvalid(path, value, "must be "+want)}
}
