package analysis_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/testing/testfields"
)

// This file works out what a write did by other means than the product: it
// knows the schema and the writer, and parses whole field sets.

// listing is one path in one entry.
type listing struct{ manager, entry, path string }

// listings maps each to the paths of its parents.
type listings map[listing][]string

func listingsOf(object *unstructured.Unstructured) listings {
	result := listings{}
	for _, entry := range object.GetManagedFields() {
		testfields.SetOf(entry).Iterate(func(path fieldpath.Path) {
			at, parents := "", []string{}
			for _, step := range path {
				at, parents = at+step.String(), append(parents, at)
			}
			result[listing{entry.Manager, entryID(entry), at}] = parents
		})
	}
	return result
}

// entryID tells a manager's entries apart, as the API server does.
func entryID(entry metav1.ManagedFieldsEntry) string {
	if entry.Operation == metav1.ManagedFieldsOperationApply {
		return entry.Manager + " applies " + entry.Subresource
	}
	return entry.Manager + " updates " + entry.Subresource + " " + entry.APIVersion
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
	step
	was, is       listings
	before, after holders
	// lost is what the field manager took from anyone.
	lost    holders
	changes map[string]analysis.Change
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
	case ".scalar", ".injected", ".defaulted", ".size", ".count", ".atomicMap", ".atomicList":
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
	isLeaf := was == nil || is == nil || isItem && (comesOrGoes || t.changesHands(path, old, now)) || !isItem && isEmpty
	switch {
	case old == nil && now == nil:
		return
	case !isLeaf:
		steps := maps.Clone(was)
		maps.Copy(steps, is)
		for child := range steps {
			t.compare(path, child, was[child], is[child])
		}
	case old == nil && t.applied && !slices.Contains(t.after[path], t.manager):
		// It is a default, or an applied list that is empty, which nobody holds.
	case old == nil:
		t.changes[path] = analysis.Added
	case now == nil:
		t.changes[path] = analysis.Removed
	case !reflect.DeepEqual(old, now):
		t.changes[path] = analysis.Modified
	}
	if len(t.changes) == found && (isLeaf || isItem) && old != nil && now != nil {
		if change := t.holderChange(path, isLeaf); change != "" {
			t.changes[path] = change
		}
	}
}

func (t *truth) changesHands(path string, old, now any) bool {
	stays := func(manager string) bool { return slices.Contains(t.after[path], manager) }
	return t.editing && reflect.DeepEqual(old, now) && len(t.was.holdersOfItself(path)) > 0 && !slices.ContainsFunc(t.before[path], stays)
}

func (l listings) holdersOfItself(path string) (managers []string) {
	for listed := range l {
		if listed.path == path {
			managers = append(managers, listed.manager)
		}
	}
	return managers
}

// holderChange knows which step was taken, which the product has to work out.
func (t *truth) holderChange(path string, isLeaf bool) analysis.Change {
	went, came := t.before[path], t.after[path]
	if !isLeaf {
		went, came = t.was.holdersOfItself(path), t.is.holdersOfItself(path)
	}
	went, came = without(went, t.after[path]), without(came, t.before[path])
	gained := slices.Contains(t.after[path], t.manager) && !slices.Contains(t.before[path], t.manager)
	mayStay := path == ".spec.defaulted" || path == ".spec."+renamed[t.version]
	switch {
	case t.editing && len(went)+len(came) > 0:
		return analysis.Reassigned
	case t.applied && gained:
		return analysis.Claimed
	case t.applied && mayStay && len(went) > 0 && len(t.after[path]) == 0:
		return analysis.Reassigned // It let go, and the value stayed as a default, or was not pruned across versions.
	default:
		return ""
	}
}

func without(managers, others []string) []string {
	return slices.DeleteFunc(slices.Clone(managers), func(manager string) bool { return slices.Contains(others, manager) })
}

// lostElsewhere returns who lost the renamed field under its other name, which is the path.
func (t *truth) lostElsewhere() (path string, managers []string) {
	path = ".spec." + renamed[otherVersion(t.version)]
	for listed := range t.was {
		movesToThisVersion := t.applied && listed.entry == t.manager+" applies "
		folded := strings.Contains(listed.entry, " updates ") && slices.Contains(t.after[path], "ancient-changes")
		if listed.path == path && t.is[listed] == nil && !movesToThisVersion && !folded {
			managers = append(managers, listed.manager)
		}
	}
	return path, managers
}

// fields returns the changes as a finding must list them.
func (t *truth) fields() []analysis.Field {
	_, elsewhere := t.lostElsewhere()
	var fields []analysis.Field
	for _, path := range slices.Sorted(maps.Keys(t.changes)) {
		field := analysis.Field{Path: analysis.Path{path}, Change: t.changes[path], Overlap: analysis.NoOverlap, Holders: t.before[path]}
		if field.Change == analysis.Added || field.Change == analysis.Removed {
			field.Holders = t.lost[path] // An entry that lost nothing listed only what the server had pruned.
		}
		valueStays := field.Change == analysis.Claimed || field.Change == analysis.Reassigned
		switch held := slices.ContainsFunc(field.Holders, isOwner); {
		case len(t.before) == 0:
			field.Overlap = analysis.UnknownOverlap
		case held && valueStays && !slices.ContainsFunc(without(field.Holders, t.after[path]), isOwner):
			field.Overlap = analysis.Shared
		case held:
			field.Overlap = analysis.Taken
		case slices.ContainsFunc(elsewhere, isOwner) && !t.wiping:
			field.Overlap = analysis.UnknownOverlap
		case field.Change != analysis.Added && len(field.Holders) == 0 && t.ownerAppliedAsOneValue(path):
			field.Overlap = analysis.UnknownOverlap
		}
		fields = append(fields, field)
	}
	return fields
}

// ownerAppliedAsOneValue is for a limit that docs/limits.md names: an entry lists an empty map and an atomic one alike.
func (t *truth) ownerAppliedAsOneValue(path string) bool {
	for around := range t.was {
		if !isOwner(around.manager) || !strings.Contains(around.entry, " applies ") || !strings.HasPrefix(path, around.path+".") {
			continue
		}
		listsMembers := false
		for listed, parents := range t.was {
			listsMembers = listsMembers || listed.entry == around.entry && slices.Contains(parents, around.path)
		}
		if !listsMembers {
			return true
		}
	}
	return false
}

func isOwner(manager string) bool {
	return strings.HasPrefix(manager, "owner")
}
