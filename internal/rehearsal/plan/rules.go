package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// applyRules leaves the fields that no patch may touch, whatever a rehearsal would show.
func (p *planner) applyRules() {
	for _, f := range p.fields {
		revert := habits.Revert{
			Hold: f.Hold, Version: p.receiver.Entry.APIVersion,
			OwnerSends: f.isSent, OwnerKeeps: p.Keeps(f.At) && p.mayOutlastApply(f.At),
		}
		isNamed := f.Entry != nil && slices.Contains(p.Managers, f.Entry.Manager)
		// What is missing may have made way for a field that is named.
		isOutside := len(p.Only) > 0 && !p.isNamedBy(p.Only, f)
		f.isAside = f.isAside || (isOutside && f.Entry == nil)
		f.isAskedFor = len(p.Only)+len(p.Managers) > 0 && !isOutside && !f.isAside
		mayBeInWay := p.clearsWay && !f.isSent
		if p.isNamedBy(p.Keep, f) {
			f.leave(reason.Reason{Code: reason.KeptByFlag})
		} else if isOutside && !f.isAside && !mayBeInWay {
			f.leave(reason.Reason{Code: reason.NotNamedByFlag})
		} else if obstacle := p.obstacle(f, revert); !obstacle.IsZero() {
			f.leave(obstacle)
		} else if protection := cmp.Or(p.Ownership.Protection(revert), p.stopOfWork(f)); !protection.IsZero() && !isNamed {
			f.leave(protection)
			f.Protected = true
		}
	}
	p.keepWhatOthersNeed()
	p.leaveAdditions()
}

// stopsWork matches the name of a switch, a label or an annotation, as in suspend or autoscaling.keda.sh/paused-replicas.
var stopsWork = regexp.MustCompile(
	`(?i)(^|[/.-])(paused?|suspend(ed)?|hibernat(e|ed|ion)|stop(ped)?|shutdown|unschedulable)($|-)`,
).MatchString

// stopOfWork protects a field with which someone has stopped an object's own work. A revert would start that at once.
func (p *planner) stopOfWork(f *field) reason.Reason {
	isOn := func(node *shape.Node) bool { return node.Value != false && node.Value != "false" }
	isStop := func(path fieldpath.Path) bool {
		isData := slices.Contains([]string{"data", "binaryData"}, *path[0].FieldName)
		return !isData && stopsWork(ptr.Deref(path[len(path)-1].FieldName, "")) && slices.ContainsFunc(p.live.At(path), isOn)
	}
	if f.isShared || !slices.ContainsFunc(f.Leaves(), isStop) {
		return reason.Reason{}
	}
	return reason.Reason{Code: reason.StopsWork}
}

// mayOutlastApply is false for an item that the owner removes whole, with the kept fields in it.
func (p *planner) mayOutlastApply(path fieldpath.Path) bool {
	rehearsal := p.withoutPatch.Rehearsal
	return rehearsal == nil || rehearsal.Object == nil || !p.live.Has(path) || p.Rehearser.Open(rehearsal.Object.Object).Has(path)
}

// isNamedBy is true for a field at or below one of a flag's paths, and for an item or a whole value that has such a path inside it.
func (p *planner) isNamedBy(paths []string, f *field) (isNamed bool) {
	for _, given := range paths {
		covers := pattern.NewPaths([]string{given}).Covers
		isCovered := func(path fieldpath.Path) bool { return covers(ownership.PathOf(path)) }
		if p.isInsideValue(given, f) || slices.ContainsFunc(f.Leaves(), isCovered) {
			isNamed = true
			if !slices.Contains(p.plan.named, given) {
				p.plan.named = append(p.plan.named, given)
			}
		}
	}
	return isNamed
}

// isInsideValue is false for the label app.example.com, which is not inside the label app.
func (p *planner) isInsideValue(path string, f *field) bool {
	rest, isLonger := strings.CutPrefix(path, f.Path)
	return isLonger && p.isComposite(f) && (strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "["))
}

func (p *planner) isComposite(f *field) bool {
	nodes := p.live.At(f.At)
	return len(nodes) > 0 && !nodes[0].IsScalar()
}

// obstacle adds what a plan knows to the obstacles of any revert.
func (p *planner) obstacle(f *field, revert habits.Revert) reason.Reason {
	switch {
	case p.IsLeftAlone():
		return reason.Reason{Code: reason.NotReconciled}
	case ownership.Overlaps(p.Masked, f.At):
		return reason.Reason{Code: reason.IsMasked}
	case !p.Unevaluated.IsZero():
		return p.Unevaluated
	case revert.OwnerKeeps && p.Given == nil:
		// The owner's last manifest has the live value there, too.
		return reason.Reason{Code: reason.OwnerKeeps}
	case !p.Ownership.HasOwner() && p.Listing != owner.Listed:
		return reason.Reason{Code: reason.MayBeOwner}
	case p.mayBeOwnersLastManifest(f):
		return reason.Reason{Code: reason.IsLastManifest}
	default:
		return cmp.Or(p.Ownership.Obstacle(revert), reason.Reason{Code: p.doubtOfAuthor(f)})
	}
}

// doubtOfAuthor says why a field may be the owner's own, or nobody's edit, if it may.
func (p *planner) doubtOfAuthor(f *field) reason.Code {
	isOwners := f.Entry != nil && p.IsOwnersOwn(f.Entry)
	isInMainEntry := p.Entry != nil && p.Entry.Holds(f.At)
	isUnproven := p.Next == nil && !f.isShared
	switch {
	case !p.Ownership.HasOwner() && !f.isSent:
		return reason.MadeAnew
	case isOwners && !isInMainEntry:
		return reason.OwnersOtherName
	case isUnproven && (!p.Method.IsServerSide() || p.Entry == nil):
		return reason.UnprovenAddition
	case isUnproven && p.EntryInDoubt:
		return reason.SeveralOwnerNames
	default:
		return ""
	}
}

// mayBeOwnersLastManifest is for an owner whose policy does not say in which annotation it keeps its last manifest.
func (p *planner) mayBeOwnersLastManifest(f *field) bool {
	usesAnnotation := !p.Method.IsServerSide() && p.LastManifestKey != ""
	return usesAnnotation && strings.HasPrefix(f.Path, ".metadata.annotations.") && strings.Contains(f.Path, "last-applied")
}

// keepWhatOthersNeed leaves a field in which a manager outside the plan has a part.
func (p *planner) keepWhatOthersNeed() {
	open := p.openFields()
	isHarmless := func(i int) bool {
		// Without a manifest, a field that is left now could turn shared at the owner's apply, and call for a second patch.
		isProvenShared := open[i].isShared && p.Next != nil
		isAbsent := open[i].Entry == nil && !p.live.Has(open[i].At)
		return isProvenShared || isAbsent
	}
	for i, why := range p.receiver.KeptByOthers(holdsOf(open), isHarmless) {
		open[i].leave(why)
	}
}

// leaveAllocated leaves what the API server puts back when a write leaves it out.
func (p *planner) leaveAllocated() {
	for _, f := range p.openFields() {
		if !f.isSent && ownership.IsAllocated(p.Kind, ownership.PathOf(f.At)) && !p.target.changes(f) {
			f.leave(reason.Reason{Code: reason.Allocated})
		}
	}
}
