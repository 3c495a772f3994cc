package audit_test

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/audit"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
)

// This file works out what a write did by other means than the product: it
// knows the schema and the writer, and parses whole field sets.

// listing is one path in one entry.
type listing struct{ manager, operation, path string }

// listings maps each to the paths of its parents.
type listings map[listing][]string

func listingsOf(object *unstructured.Unstructured) listings {
	result := listings{}
	for _, entry := range object.GetManagedFields() {
		set := fieldpath.NewSet()
		if err := set.FromJSON(strings.NewReader(entry.FieldsV1.GetRawString())); err != nil {
			panic(err)
		}
		set.Iterate(func(path fieldpath.Path) {
			at, parents := "", []string{}
			for _, step := range path {
				at, parents = at+step.String(), append(parents, at)
			}
			result[listing{entry.Manager, string(entry.Operation), at}] = parents
		})
	}
	return result
}

// holders maps each held path, and each of its parents, to the managers. With
// inside after it, a path maps to those that hold something below it.
type holders map[string][]string

const inside = " inside"

func (l listings) holders(except listings) holders {
	result := holders{}
	for listed, parents := range l {
		if except[listed] == nil {
			result.add(listed.path, listed.manager)
			for _, parent := range parents {
				result.add(parent, listed.manager)
				result.add(parent+inside, listed.manager)
			}
		}
	}
	return result
}

func (h holders) add(path, manager string) {
	if !slices.Contains(h[path], manager) {
		h[path] = append(h[path], manager)
	}
}

type truth struct {
	writer        string
	before, after holders
	// lost is what the field manager took from anyone.
	lost holders
	// applied is true for an apply, the only way to gain a field without changing it.
	applied bool
	changes map[string]ownership.ChangeKind
}

// children splits a value by the schema. It returns nil for a scalar or an atomic value.
func (t *truth) children(key string, value any) tree {
	list, _ := value.([]any)
	parts := tree{}
	// Without managedFields, every map is taken as granular and every list as atomic.
	if untracked := len(t.before)+len(t.after) == 0; untracked && key == ".atomicMap" {
		key = ".map"
	} else if untracked && (key == ".set" || key == ".items") {
		return nil
	}
	switch key {
	case ".scalar", ".injected", ".atomicMap", ".atomicList":
		return nil
	case ".set":
		for _, item := range list {
			parts[fmt.Sprintf("[=%q]", item)] = item
		}
	case ".items":
		for _, item := range list {
			parts[fmt.Sprintf("[name=%q]", item.(tree)["name"])] = item
		}
	case ".ports":
		for _, item := range list {
			parts[fmt.Sprintf("[port=%d,protocol=%q]", item.(tree)["port"], item.(tree)["protocol"])] = item
		}
	default:
		members, isMap := value.(tree)
		if !isMap && value != nil {
			return nil
		}
		for name, member := range members {
			if name != "name" && name != "port" && name != "protocol" {
				parts["."+name] = member
			}
		}
	}
	return parts
}

func (t *truth) compare(parent, step string, old, now any) {
	path, found := parent+step, len(t.changes)
	was, is := t.children(step, old), t.children(step, now)
	isItem, comesOrGoes := step[0] == '[', (old == nil) != (now == nil)
	isEmpty := len(was)+len(is) == 0 && (comesOrGoes || len(t.before[path+inside])+len(t.after[path+inside]) == 0)
	isLeaf := was == nil || is == nil || comesOrGoes && isItem || !isItem && isEmpty
	switch {
	case !isLeaf:
		steps := maps.Clone(was)
		maps.Copy(steps, is)
		for child := range steps {
			t.compare(path, child, was[child], is[child])
		}
	case old == nil && t.applied && !slices.Contains(t.after[path], t.writer):
		// Nobody holds an applied list that is empty, so it looks like a default.
	case old == nil:
		t.changes[path] = ownership.Added
	case now == nil:
		t.changes[path] = ownership.Removed
	case !reflect.DeepEqual(old, now):
		t.changes[path] = ownership.Modified
	}
	gained := t.applied && slices.Contains(t.after[path], t.writer) && !slices.Contains(t.before[path], t.writer)
	if gained && len(t.changes) == found && (isLeaf || isItem) {
		t.changes[path] = ownership.Claimed
	}
}

// fields returns the changes as a record must list them.
func (t *truth) fields(knownManager string, tracked bool) []audit.Field {
	var fields []audit.Field
	for path, kind := range t.changes {
		field := audit.Field{Path: path, Change: kind, Overlap: audit.NoOverlap}
		previous := t.before[path]
		if kind == ownership.Added || kind == ownership.Removed {
			previous = t.lost[path] // An entry that lost nothing listed only what the server had pruned.
		}
		for _, holder := range slices.Sorted(slices.Values(previous)) {
			if holder != knownManager {
				field.Others = append(field.Others, holder)
			}
		}
		field.Exclusive = len(field.Others) == 0
		switch held := slices.ContainsFunc(previous, isOwner); {
		case !tracked:
			field.Overlap = audit.UnknownOverlap
		case held && kind == ownership.Claimed:
			field.Overlap = audit.Shared
		case held:
			field.Overlap = audit.Taken
		}
		fields = append(fields, field)
	}
	slices.SortFunc(fields, func(a, b audit.Field) int { return cmp.Compare(a.Path, b.Path) })
	return fields
}

func isOwner(manager string) bool {
	return strings.HasPrefix(manager, "owner")
}
