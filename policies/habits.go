package policies

import (
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
)

// ReachOn is Reverts.Reach with all that one object shows. The method is the owner's for that object.
func (o *Owner) ReachOn(object *ownership.Object, method Method, manager, subresource string) Reach {
	reach := o.Reverts.Reach(object.Labels, object.Annotations, manager, subresource)
	switch {
	case reach == Nothing:
		return reach
	case slices.ContainsFunc(o.Reverts.PerhapsNothingOn, func(objects Objects) bool { return objects.include(object) }):
		return UnknownReach
	case method == Replace && o.Applies.ReplacesMetadata:
		return Everything
	default:
		return reach
	}
}

// IsTransient reports whether a field of an object, given as its steps, comes and goes in the owner's normal work.
func (o *Owner) IsTransient(object *ownership.Object, path []string) bool {
	return slices.ContainsFunc(o.Transient, func(transient FieldsOn) bool {
		return transient.include(object) && pattern.NewPaths(transient.Fields).Covers(path)
	})
}

// KeepsOn returns the rules of Keeps that fit an object.
func (a *Applies) KeepsOn(object *ownership.Object) (keeps []Keep) {
	for _, keep := range a.Keeps {
		if keep.include(object) {
			keeps = append(keeps, keep)
		}
	}
	return keeps
}

// IsReplaced reports whether the owner has written to an object only under the names of Applies.ReplacesAs.
func (o *Owner) IsReplaced(object *ownership.Object) bool {
	if !object.HeldBy(o.Applies.replacesAs) {
		return false
	}
	_, wasApplied := object.Annotations[o.Applies.LastManifestIn]
	return !wasApplied && !object.HeldBy(func(manager string) bool { return o.HasManager(manager) && !o.Applies.replacesAs(manager) })
}

func (a *Applies) replacesAs(manager string) bool {
	return pattern.Any(a.ReplacesAs, manager)
}

// HasLostLastManifest reports whether an object lacks the annotation that its client-side owner patches from.
// isFatal is true if the owner's next apply fails for want of it.
func (o *Owner) HasLostLastManifest(object *ownership.Object) (isLost, isFatal bool) {
	key := o.Applies.LastManifestIn
	if _, isThere := object.Annotations[key]; isThere || key == "" || !object.HeldBy(o.HasManager) {
		return false, false
	}
	// No other method keeps the annotation.
	appliesOtherwise := slices.ContainsFunc(object.Entries, func(entry ownership.ParsedEntry) bool {
		return o.HasManager(entry.Manager) && (entry.Operation == "Apply" || o.Applies.replacesAs(entry.Manager))
	})
	if appliesOtherwise {
		return false, false
	}
	return true, o.Applies.NeedsLastManifest && len(object.Annotations) > 0
}

// LogOf says where to find the person for whom a user wrote, or "" if the user is no front end.
func (f *FrontEnd) LogOf(user string) string {
	if !pattern.Any(f.Users, user) {
		return ""
	}
	return f.Log
}
