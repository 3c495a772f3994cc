package apply

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Undelivered is a field of a manifest that the stored object will lack, or have with another value.
type Undelivered struct {
	// Path counts the manifest's list items, as the API server does: .spec.ports[0].name.
	Path string
	// Warning says why, if that is known. It is mostly the API server's.
	Warning string
}

const sentOnlyOnce = "the owner sends only what differs from its last manifest. Change the value, or run `fieldwatch revert --now`"

var unknownFieldWarning = regexp.MustCompile(`^unknown field "(.*)"$`)

// Undelivered returns what a rehearsal's manifest has, and its result does not.
func (r Rehearser) Undelivered(rehearsal *Rehearsal, intent Intent) []Undelivered {
	if rehearsal.Fails() || intent.Next == nil || intent.Method == policies.NoMethod {
		return nil
	}
	if definition := r.Server.Earlier.Definition; definition != nil {
		return definition.undelivered(intent.Next)
	}
	lost := undelivered(intent.Next, cmp.Or(rehearsal.Local, intent.Next), Answer{Stored: rehearsal.Object, Warnings: rehearsal.warnings})
	if intent.Method == policies.TwoWay {
		// It never sends a field twice, so one that an earlier run lost stays lost.
		for path, isAbsent := range notIn(rehearsal.Local, intent.Next) {
			if isAbsent {
				lost = append(lost, Undelivered{Path: path, Warning: sentOnlyOnce})
			}
		}
	}
	slices.SortFunc(lost, func(a, b Undelivered) int { return cmp.Compare(a.Path, b.Path) })
	return lost
}

// undelivered leaves out what the owner's own method keeps from the object that it intends, such as an ignored field.
func undelivered(manifest, intended *unstructured.Unstructured, answer Answer) (lost []Undelivered) {
	warnings := map[string]string{}
	for path := range notIn(answer.Stored, manifest) {
		warnings[path] = ""
	}
	if len(warnings) > 0 {
		for path := range notIn(intended, manifest) {
			delete(warnings, path)
		}
	}
	for _, warning := range answer.Warnings {
		if found := unknownFieldWarning.FindStringSubmatch(warning); found != nil && !isPatchDirective(found[1]) {
			warnings["."+found[1]] = warning
		}
	}
	for _, path := range slices.Sorted(maps.Keys(warnings)) {
		lost = append(lost, Undelivered{Path: path, Warning: warnings[path]})
	}
	return lost
}

var isPatchDirective = regexp.MustCompile(`(^|\.)\$`).MatchString

// notIn returns the paths of a manifest's values that an object does not have, and whether it lacks the field altogether.
func notIn(object, manifest *unstructured.Unstructured) map[string]bool {
	if object == nil || contains(contentOf(object), contentOf(manifest)) {
		return nil
	}
	object, manifest = bothAsStored(object, manifest)
	paths := map[string]bool{}
	findMissing("", contentOf(object), contentOf(manifest), paths)
	return paths
}

func findMissing(path string, stored, sent any, paths map[string]bool) {
	members, isMap := sent.(shape.Tree)
	items, isList := sent.([]any)
	switch {
	case contains(stored, sent):
	case stored != nil && isMap:
		storedMembers, _ := stored.(shape.Tree)
		for key, member := range members {
			findMissing(path+"."+key, storedMembers[key], member, paths)
		}
	case stored != nil && isList:
		storedItems, _ := stored.([]any)
		for i, item := range items {
			findMissing(fmt.Sprintf("%s[%d]", path, i), counterpart(storedItems, item, i), item, paths)
		}
	default:
		paths[path] = stored == nil
	}
}

// counterpart returns the stored item that has all of a sent one, or else its name, or else its place.
func counterpart(stored []any, sent any, place int) any {
	if place < len(stored) && contains(stored[place], sent) {
		return stored[place]
	}
	if i := slices.IndexFunc(stored, func(item any) bool { return contains(item, sent) }); i >= 0 {
		return stored[i]
	}
	if members, _ := sent.(shape.Tree); members["name"] != nil {
		place = slices.IndexFunc(stored, func(item any) bool { return contains(item, shape.Tree{"name": members["name"]}) })
	}
	if place < 0 || place >= len(stored) {
		return nil
	}
	return stored[place]
}

// contains allows for defaults, for others' additions, and for empty values, which the API server does not store or fills in.
func contains(stored, sent any) bool {
	switch sent := sent.(type) {
	case shape.Tree:
		storedMembers, _ := stored.(shape.Tree)
		for key, member := range sent {
			if !contains(storedMembers[key], member) {
				return false
			}
		}
		return true
	case []any:
		storedItems, _ := stored.([]any)
		for i, item := range sent {
			isInPlace := i < len(storedItems) && contains(storedItems[i], item)
			if !isInPlace && !slices.ContainsFunc(storedItems, func(other any) bool { return contains(other, item) }) {
				return false
			}
		}
		return true
	default:
		return sent == nil || reflect.ValueOf(sent).IsZero() || stored == sent || isSameAmount(stored, sent)
	}
}

// isSameAmount is true of 0.5 and "500m", and of 1 and 1.0.
func isSameAmount(a, b any) bool {
	first, firstErr := resource.ParseQuantity(fmt.Sprint(a))
	second, secondErr := resource.ParseQuantity(fmt.Sprint(b))
	return firstErr == nil && secondErr == nil && first.Cmp(second) == 0
}
