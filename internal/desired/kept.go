package desired

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/apply"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/pattern"
	"github.com/fieldwatch/fieldwatch/internal/shape"
	"github.com/fieldwatch/fieldwatch/policies"
)

// FindKept adds to an Owner the fields whose live values it keeps, by the policy and by the governor's terms. That takes the kind's schema.
func (e Evidence) FindKept(owner *Owner, kind *apply.Kind) {
	k := keeping{owner: owner, live: kind.Open(e.Live.Object), sent: kind.Open(shape.Tree{})}
	// The owner goes by the markers in its manifest. The live object stands in for one that is not known.
	marked := *owner.Holds.Object
	if owner.Next != nil {
		k.sent = kind.Open(owner.Next.Object)
		marked.Labels = owner.Next.GetLabels()
		marked.Annotations = owner.Next.GetAnnotations()
	}
	for _, rule := range owner.Holds.Spec.Owner.Applies.KeepsOn(&marked) {
		if rule.When != policies.WhenAutoscaled || e.Terms.IsAutoscaled {
			k.addRule(rule)
		}
	}
	for _, pointer := range e.Terms.Ignored {
		k.addPointer(pointer)
	}
}

type keeping struct {
	owner      *Owner
	live, sent *shape.Node
}

func (k keeping) addRule(rule policies.Keep) {
	patterns := pattern.NewPaths(rule.Fields)
	matches := func(path fieldpath.Path) bool { return patterns.Covers(ownership.PathOf(path)) }
	paths := k.live.Outermost(matches)
	switch rule.When {
	case policies.WhenSet:
	case policies.WhenUnsent:
		paths = slices.DeleteFunc(paths, k.sent.Has)
	default:
		paths = append(paths, k.sent.Outermost(matches)...)
	}
	k.owner.Kept = append(k.owner.Kept, paths...)
}

// addPointer gives up where a pointer and managedFields do not name the same thing.
func (k keeping) addPointer(pointer string) {
	live, isExactInLive := k.live.Follow(pointer)
	sent, isExactInSent := k.sent.Follow(pointer)
	node := cmp.Or(live, sent)
	switch {
	case node == nil:
	case !strings.HasPrefix(pointer, "/"):
		k.giveUp(pointer, "is the whole object, or no JSON Pointer")
	case !isExactInLive || !isExactInSent:
		if live == nil || sent == nil || !shape.Equal([]*shape.Node{live}, []*shape.Node{sent}) {
			k.giveUp(pointer, "is a part of a value that is held as a whole")
		}
	case live != nil && sent != nil && !live.Path().Equals(sent.Path()):
		k.giveUp(pointer, "is another item in the manifest than in the live object")
	default:
		k.owner.Kept = append(k.owner.Kept, node.Path())
	}
}

func (k keeping) giveUp(pointer, why string) {
	k.owner.Unevaluated = "The owner is told to ignore \"" + pointer + "\", which " + why + "."
}

// Keeps reports whether the owner keeps the live value of a field, of a part of it, or of what is around it.
func (o *Owner) Keeps(path fieldpath.Path) bool {
	return len(o.Kept) > 0 && ownership.Overlaps(fieldpath.NewSet(o.Kept...), path)
}
