package owner

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/reason"
)

// Keeps reports whether the owner keeps the live value of a field, of a part of it, or of what is around it.
func (a *Apply) Keeps(path fieldpath.Path) bool {
	return len(a.Kept) > 0 && ownership.Overlaps(fieldpath.NewSet(a.Kept...), path)
}

// findKept lists the fields whose live values the owner keeps, by the policy and by its settings.
func (a *Apply) findKept(settings Settings) {
	live, sent := a.Rehearser.Open(a.Live.Object), a.Rehearser.Open(shape.Tree{})
	// The owner goes by the markers in its manifest. The live object stands in for one that is not known.
	marked := *a.Ownership.Object
	if a.Next != nil {
		sent = a.Rehearser.Open(a.Next.Object)
		marked.Labels, marked.Annotations = a.Next.GetLabels(), a.Next.GetAnnotations()
	}
	if keeping := habits.NewKeeping(&marked, &a.Ownership.Spec.Owner, habits.Certainly(settings.IsAutoscaled)); !keeping.IsEmpty() {
		isKept := func(path fieldpath.Path) bool {
			return keeping.Keeps(ownership.PathOf(path), live.Has(path), habits.Certainly(sent.Has(path))) == habits.Yes
		}
		a.Kept = slices.Concat(live.Outermost(isKept), sent.Outermost(isKept))
	}
	for _, entry := range a.Ownership.Ledger.Entries {
		if slices.Contains(settings.IgnoredManagers, entry.Manager) {
			entry.Fields.Leaves().Iterate(func(path fieldpath.Path) {
				if live.Has(path) && sent.Has(path) {
					a.Kept = append(a.Kept, path.Copy())
				}
			})
		}
	}
	for _, pointer := range settings.Ignored {
		path, doubt := follow(pointer, live, sent)
		if doubt != "" {
			a.Unevaluated = reason.Reason{Code: doubt, About: pointer}
		} else if path != nil {
			a.Kept = append(a.Kept, path)
		}
	}
}

// follow gives up where a JSON Pointer and managedFields do not name the same thing. It returns no path if there is nothing to keep.
func follow(pointer string, live, sent *shape.Node) (path fieldpath.Path, doubt reason.Code) {
	inLive, isExactInLive := live.Follow(pointer)
	inSent, isExactInSent := sent.Follow(pointer)
	isInBoth, isExact := inLive != nil && inSent != nil, isExactInLive && isExactInSent
	switch {
	case inLive == nil && inSent == nil:
		return nil, ""
	case !strings.HasPrefix(pointer, "/"):
		return nil, reason.IgnoresWholeObject
	case !isExact && isInBoth && shape.Equal([]*shape.Node{inLive}, []*shape.Node{inSent}):
		return nil, ""
	case !isExact:
		return nil, reason.IgnoresPartOfValue
	case isInBoth && !inLive.Path().Equals(inSent.Path()):
		return nil, reason.IgnoresOtherItem
	default:
		return cmp.Or(inLive, inSent).Path(), ""
	}
}
