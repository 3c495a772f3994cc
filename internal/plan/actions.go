package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

// judge gives a field the action that it has by itself.
func (p *planner) judge(holder *entry, at fieldpath.Path, held analysis.Field) *field {
	f := &field{at: at, holder: holder, Field: Field{Path: held.Path.String(), Manager: holder.Manager, Drift: p.driftOf(holder, at, held), Action: HandOver, whole: held.Whole.String()}}
	isUnder := func(steps ...string) bool { return ownership.Path(held.Path).HasPrefix(steps) }
	switch version := p.live.GetAPIVersion(); {
	case p.owner == nil:
		f.leave("No entry of the owner's was found, so this manager may be the owner.")
	case p.inventory.Owner.Reach == policies.Nothing:
		f.leave("The owner does not reconcile this object.")
	case isUnder(".status") || holder.Subresource != "" && holder.Subresource != "scale":
		f.leave("It is status, or was written through a subresource that an apply does not reach.")
	case holder.APIVersion != version || p.owner.APIVersion != version:
		f.leave("Its entry and the owner's are not both of " + version + ", and paths can differ between versions.")
	case !f.isSent() && (isUnder(".metadata", ".finalizers") || isUnder(".metadata", ".ownerReferences")):
		f.leave("Another controller may depend on a finalizer or an owner reference.")
	case p.holdsAllowedInside(holder, at):
		f.leave("The policy allows a field inside it.")
	case p.ownerApplies():
	case f.Drift == Adds:
		f.Action = Remove
	case f.Drift == Unknown:
		f.leave("The owner does not use server-side apply, and only its manifest can show that this is an addition.")
	default:
		f.leave("The owner does not use server-side apply, so it cannot be handed a field.")
	}
	return f
}

func (p *planner) permitOf(e *entry) policies.Permit {
	kind := ownership.GroupKind(p.live.GetAPIVersion(), p.live.GetKind())
	return p.spec.PermitOn(policies.Writer{Manager: e.Manager, NameOnly: true}, kind, p.live.GetNamespace(), p.live.GetName())
}

func (p *planner) holdsAllowedInside(holder *entry, at fieldpath.Path) (allowed bool) {
	permit := p.permitOf(holder)
	below(holder.set, at).Iterate(func(inner fieldpath.Path) {
		allowed = allowed || permit.Covers(ownership.PathOf(slices.Concat(at, inner)))
	})
	return allowed
}

// keepWhatOthersNeed leaves a field in which a manager outside the plan has a part. Leaving one can keep another.
func (p *planner) keepWhatOthersNeed() {
	for changed := true; changed; {
		changed = false
		p.release()
		for _, e := range p.entries {
			staying := e.staying()
			for _, f := range p.fields {
				if f.Action != Leave && p.yieldsTo(f, e) && touches(staying, f.at) {
					f.leave(e.Manager + " holds it too, or a part of it, and keeps that.")
					changed = true
				}
			}
		}
	}
}

// yieldsTo reports whether an entry's part in a field keeps the field out of the plan.
func (p *planner) yieldsTo(f *field, other *entry) bool {
	switch {
	case other == f.holder || other == p.owner:
		return false
	case p.isOwner(other):
		return p.ownerApplies() && f.Drift != Shared
	default:
		// Without a manifest, a field that is left now could turn shared at the owner's apply, and call for a second patch.
		return f.Drift != Shared || p.desired == nil
	}
}

// removal is what goes in one piece: the outermost map or item in which nobody keeps anything.
type removal struct {
	root   fieldpath.Path
	fields []*field
}

// removals are of the fields that the owner is not known to send.
func (p *planner) removals() (groups []*removal) {
	kept, byRoot := fieldpath.NewSet(), map[string]*removal{}
	for _, e := range p.entries {
		kept = kept.Union(e.staying())
	}
	if p.sent != nil {
		kept = kept.Union(p.sent)
	}
	for _, f := range p.fields {
		if f.Action != Leave && f.isSent() {
			kept.Insert(f.at)
		}
	}
	for _, f := range p.fields {
		if f.Action == Leave || f.isSent() {
			continue
		}
		// Nobody holds .metadata's own keys, nor need anybody hold what defaults have put in a spec.
		root := f.at
		for len(root) > 2 && !touches(kept, root[:len(root)-1]) && p.mayGoWhole(root[:len(root)-1]) {
			root = root[:len(root)-1]
		}
		if byRoot[root.String()] == nil {
			byRoot[root.String()] = &removal{root: root}
			groups = append(groups, byRoot[root.String()])
		}
		byRoot[root.String()].fields = append(byRoot[root.String()].fields, f)
	}
	return groups
}

// mayGoWhole is false for a list or for labels, where members that nobody holds are not the writer's defaults.
func (p *planner) mayGoWhole(path fieldpath.Path) bool {
	found, _ := valueAt(p.live.Object, path)
	_, isMap := found.(tree)
	return isMap && !slices.Contains([]string{".labels", ".annotations"}, ownership.PathOf(path)[len(path)-1])
}

// keepWhatCannotGo leaves each field whose removal the server refuses, because the owner's apply would be refused likewise.
func (p *planner) keepWhatCannotGo(ctx context.Context) error {
	pending := p.removals()
	if len(pending) == 0 || p.tryRemoving(ctx, pending) == nil {
		return nil
	}
	if err := p.tryRemoving(ctx, nil); err != nil {
		return fmt.Errorf("a dry run failed: %s", p.explain(err))
	}
	// One removal can make way for another, as a mount's does for its volume's.
	var accepted []*removal
	refusals := map[*removal]error{}
	for before := -1; before < len(accepted); {
		before = len(accepted)
		pending = slices.DeleteFunc(pending, func(group *removal) bool {
			if refusals[group] = p.tryRemoving(ctx, append(slices.Clip(accepted), group)); refusals[group] == nil {
				accepted = append(accepted, group)
			}
			return refusals[group] == nil
		})
	}
	for _, group := range pending {
		err := refusals[group]
		if !apierrors.IsInvalid(err) && !apierrors.IsForbidden(err) && !apierrors.IsBadRequest(err) {
			return fmt.Errorf("a dry run failed: %s", p.explain(err))
		}
		reason := "The server refuses its removal"
		if p.desired == nil {
			reason += ", and only --desired can show that the owner sends it"
		}
		for _, f := range group.fields {
			f.leave(reason + ": " + p.explain(err))
		}
	}
	p.keepWhatOthersNeed()
	return nil
}

// tryRemoving starts from the object that the removal will be made in.
func (p *planner) tryRemoving(ctx context.Context, groups []*removal) error {
	base := p.live
	if p.applied != nil && p.ownerApplies() {
		base = p.applied
	}
	target := base.DeepCopy()
	for _, group := range groups {
		cut(target.Object, group.root)
	}
	// The status and the version are left out, because they may well have moved on.
	patch := replacements("", p.live.Object, target.Object, func(key string) bool { return key != "status" && key != "metadata" })
	was, _ := p.live.Object["metadata"].(tree)
	is, _ := target.Object["metadata"].(tree)
	patch = append(patch, replacements("/metadata", was, is, func(key string) bool { return key == "labels" || key == "annotations" })...)
	return p.server.patch(ctx, patch)
}

// replacements turn some members of one map into those of another.
func replacements(pointer string, from, to tree, isChosen func(key string) bool) []Operation {
	patch := []Operation{}
	for key := range from {
		if _, stays := to[key]; !stays && isChosen(key) {
			patch = append(patch, Operation{Op: "remove", Path: pointer + "/" + pointerEscapes.Replace(key)})
		}
	}
	for key, value := range to {
		if isChosen(key) {
			patch = append(patch, operation("add", pointer+"/"+pointerEscapes.Replace(key), value))
		}
	}
	return patch
}

const maxExplanation = 200

// explain never repeats what may be a Secret's value, as a refusal can quote any.
func (s subject) explain(err error) string {
	text := err.Error()
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		where := ""
		if details := status.ErrStatus.Details; details != nil && len(details.Causes) > 0 {
			where = details.Causes[0].Field + ": "
			text, _, _ = strings.Cut(where+details.Causes[0].Message, "\n")
		}
		if s.mayHoldSecret() {
			return fmt.Sprintf("%s%d %s (the rest is withheld, because it may quote a secret)", where, status.ErrStatus.Code, status.ErrStatus.Reason)
		}
	}
	if runes := []rune(text); len(runes) > maxExplanation {
		return string(runes[:maxExplanation]) + "…"
	}
	return text
}

func (s subject) mayHoldSecret() bool {
	for _, object := range []*unstructured.Unstructured{s.live, s.desired} {
		if object == nil {
			continue
		}
		if content, _ := object.MarshalJSON(); isSecret(object) || ownership.MayHoldSecret(string(content)) {
			return true
		}
	}
	return false
}
