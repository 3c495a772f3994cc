package plan

import (
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/foreign"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/pattern"
)

// applyRules leaves the fields that no patch may touch, whatever a rehearsal would show.
func (p *planner) applyRules() {
	for _, f := range p.fields {
		revert := foreign.Revert{Hold: f.Hold, OwnerSends: f.isSent, Version: p.receiver.APIVersion}
		isNamed := f.Entry != nil && slices.Contains(p.Managers, f.Entry.Manager)
		if p.isKept(f) {
			f.leave("--keep names it.")
		} else if obstacle := p.obstacle(f, revert); obstacle != "" {
			f.leave(obstacle)
		} else if protection := p.protection(revert); protection != "" && !isNamed {
			f.leave(protection)
			f.Protected = true
		}
	}
	p.keepWhatOthersNeed()
}

const ownerKeepsIt = "The owner keeps the live value, by design or because it is told to ignore the field."

func (p *planner) protection(revert foreign.Revert) string {
	protection := p.holds.Protection(revert)
	if protection == "" && p.Owner.Keeps(revert.At) && p.mayOutlastApply(revert.At) {
		return ownerKeepsIt
	}
	return protection
}

// mayOutlastApply is false for an item that the owner removes whole, with the kept fields in it.
func (p *planner) mayOutlastApply(path fieldpath.Path) bool {
	rehearsal := p.withoutPatch.Rehearsal
	return rehearsal == nil || rehearsal.Object == nil || !p.live.Has(path) || p.Stage.Open(rehearsal.Object.Object).Has(path)
}

// isKept is true for a field at or below a path of --keep, and for an item or a whole value that has such a path inside it.
func (p *planner) isKept(f *field) (isKept bool) {
	paths := []fieldpath.Path{f.At}
	if f.Entry != nil && len(p.Keep) > 0 {
		paths = append(paths, ownership.LeavesAt(f.Entry.Fields, f.At)...)
	}
	for _, keep := range p.Keep {
		covers := pattern.NewPaths([]string{keep}).Covers
		if p.isInsideValue(keep, f) ||
			slices.ContainsFunc(paths, func(path fieldpath.Path) bool { return covers(ownership.PathOf(path)) }) {
			isKept = true
			if !slices.Contains(p.kept, keep) {
				p.kept = append(p.kept, keep)
			}
		}
	}
	return isKept
}

// isInsideValue is false for the label app.example.com, which is not inside the label app.
func (p *planner) isInsideValue(keep string, f *field) bool {
	rest, isLonger := strings.CutPrefix(keep, f.Path)
	return isLonger && p.isComposite(f) && (strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "["))
}

func (p *planner) isComposite(f *field) bool {
	nodes := p.live.At(f.At)
	return len(nodes) > 0 && !nodes[0].IsScalar()
}

func (p *planner) obstacle(f *field, revert foreign.Revert) string {
	owner := p.Owner
	hasNoEntry := !p.holds.Object.HeldBy(p.holds.Spec.Owner.HasManager)
	switch {
	case p.IsLeftAlone():
		return "The owner does not reconcile this object."
	case owner.Unevaluated != "":
		return owner.Unevaluated
	case p.Given == nil && owner.Keeps(f.At) && p.mayOutlastApply(f.At):
		// The owner's last manifest has the live value there, too.
		return ownerKeepsIt
	case hasNoEntry && p.Release == nil:
		return "No entry of the owner's was found, so this manager may be the owner."
	case p.mayBeOwnersLastManifest(f):
		return foreign.KeepsLastManifest
	case p.holds.Obstacle(revert) != "":
		return p.holds.Obstacle(revert)
	case hasNoEntry && !f.isSent:
		return "The object was made anew without the owner, so this may be a default or a controller's field, and not this manager's own."
	case f.Entry != nil && p.holds.IsOwners(f.Entry) && !owner.IsStray(f.Entry) && (owner.Entry == nil || !owner.Entry.Holds(f.At)):
		return "The owner holds it under another of its names, and nothing shows which of them it still uses."
	case owner.Next == nil && (!owner.Method.IsServerSide() || owner.Entry == nil) && !f.isShared:
		return "The owner does not use server-side apply, and only its manifest can show that this is an addition."
	case owner.Next == nil && owner.EntryInDoubt && !f.isShared:
		return "The owner has entries under several names, and only its manifest can show that this is an addition."
	default:
		return ""
	}
}

// mayBeOwnersLastManifest is for an owner whose policy does not say where it keeps its last manifest.
func (p *planner) mayBeOwnersLastManifest(f *field) bool {
	isClientSide := !p.Owner.Method.IsServerSide() && !p.Owner.IsHelm
	return isClientSide && strings.HasPrefix(f.Path, ".metadata.annotations.") && strings.Contains(f.Path, "last-applied")
}

// keepWhatOthersNeed leaves a field in which a manager outside the plan has a part. To leave one can keep another.
func (p *planner) keepWhatOthersNeed() {
	for changed := true; changed; {
		changed = false
		open := p.openFields()
		staying := p.holds.StayingAfter(p.handOverOf(open))
		for _, f := range open {
			// Without a manifest, a field that is left now could turn shared at the owner's apply, and call for a second patch.
			isHarmless := f.isShared && p.Owner.Next != nil || !p.live.Has(f.At) && f.Entry == nil
			if keeper := p.holds.Keeper(f.Hold, staying); keeper != nil && !isHarmless {
				f.leave(foreign.KeptBy(keeper))
				changed = true
			}
		}
	}
}
