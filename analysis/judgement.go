package analysis

import (
	"cmp"
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/policies"
)

// judgement is one write under one policy.
type judgement struct {
	*parsedWrite
	policy     *policies.FieldPolicy
	spec       *policies.FieldPolicySpec
	writer     policies.Writer
	valuePaths *pattern.Paths
}

func newJudgement(w *parsedWrite, policy *policies.FieldPolicy) judgement {
	return judgement{
		parsedWrite: w, policy: policy, spec: policy.Resolved().Spec.On(cmp.Or(w.before, w.after)),
		writer: policies.Writer{Manager: w.Manager, User: w.User, Groups: w.Groups, NameOnly: w.User == ""},
	}
}

func (j *judgement) isManaged() bool {
	spec := &j.policy.Resolved().Spec
	return spec.Manages(j.before) || spec.Manages(j.after)
}

func (j *judgement) isByOwner() bool {
	return j.spec.Owner.Is(j.writer) && !j.isScaledByHand()
}

// isScaledByHand goes by the fact that kubectl writes to the scale subresource, and a tool like Helm never does.
func (j *judgement) isScaledByHand() bool {
	return j.spec.Owner.RunByPeople && j.Scale != nil && j.writer.Manager == ""
}

func (j *judgement) isOwners(manager string) bool {
	return j.spec.Owner.HasManager(manager)
}

func (j *judgement) isNotOwners(manager string) bool {
	return !j.isOwners(manager)
}

// isForeign reports whether a manager is neither the owner's nor the writer's own.
func (j *judgement) isForeign(manager string) bool {
	return manager != j.writer.Manager && !j.isOwners(manager)
}

func (j *judgement) permit() policies.Permit {
	object := j.object()
	return j.spec.PermitOn(j.writer, object.GroupKind(), object.Namespace, object.Name)
}

// isRoutine recognises most traffic without opening a field set: the owner
// taking nothing from others, or an allowed writer nothing from the owner.
func (j *judgement) isRoutine() bool {
	if j.isByOwner() {
		// The entries may yet show another of the user's tools.
		needsName := j.spec.Owner.RunByPeople && j.writer.Manager == "" && j.operation() != Delete
		return !needsName && j.takesNothingFrom(j.isForeign)
	}
	return j.permit().Everything && j.takesNothingFrom(j.isOwners)
}

func (j *judgement) takesNothingFrom(managers func(string) bool) bool {
	return j.operation() != Update || (j.Scale == nil && ownership.Undisturbed(j.before, j.after, managers))
}

func (j *judgement) findings() []Finding {
	j.writer.Manager = j.effect.Manager
	rules := []func() (Finding, bool){j.unexpected, j.contested, j.trackingLost}
	if j.isByOwner() {
		rules = []func() (Finding, bool){j.reclaimed, j.trackingLost}
	}
	var findings []Finding
	for _, rule := range rules {
		if finding, fits := rule(); fits {
			findings = append(findings, finding)
			break
		}
	}
	if j.togglesPause() {
		findings = append(findings, j.pause())
	}
	if j.isByOwner() && j.movesComponent() {
		findings = append(findings, j.move())
	}
	for i := range findings {
		j.addAlert(&findings[i])
	}
	return findings
}

func (j *judgement) finding(event Event) Finding {
	finding := Finding{
		Event:     event,
		Policy:    j.policy,
		Object:    identify(j.object(), j.spec),
		Operation: j.operation(),
		Manager:   j.writer.Manager,
	}
	if j.before != nil {
		// The write may have changed the very marker that names the component.
		finding.Object.Component = cmp.Or(j.spec.ComponentOf(j.before), finding.Object.Component)
		finding.Owner = ownerOf(j.before, &j.spec.Owner)
	}
	owner := &j.spec.Owner
	finding.Owner.Reach = j.reach(finding.Owner.Method)
	finding.Owner.LastManifestLost, finding.Owner.Fails = false, false
	if j.after != nil {
		finding.Owner.LastManifestLost, finding.Owner.Fails = owner.HasLostLastManifest(j.after)
	}
	finding.PersonIn = owner.FrontEnd.LogOf(j.User)
	return finding
}

// reach goes by the markers that the write leaves. A doubt counts only if it was there before, and so is not the writer's doing.
func (j *judgement) reach(method policies.Method) policies.Reach {
	reach := j.spec.Owner.ReachOn(j.object(), method, j.writer.Manager, j.Subresource)
	if reach == policies.UnknownReach && j.before != nil {
		return j.spec.Owner.ReachOn(j.before, method, j.writer.Manager, j.Subresource)
	}
	return reach
}

func (j *judgement) unexpected() (Finding, bool) {
	permit := j.permit()
	if permit.Everything {
		return Finding{}, false
	}
	finding, covers := j.finding(UnexpectedWrite), permit.Coverage()
	finding.Reason = j.reason(permit)
	finding.Fields = j.fields(j.effect.Changes, func(change *ownership.Change) bool {
		return !covers(change.Path) && !j.isOperatorsStatus(change) && !j.isOptInLabel(change)
	})
	j.addCost(&finding)
	return finding, finding.Operation != Update || len(finding.Fields) > 0 || j.resetsTracking()
}

func (j *judgement) isOperatorsStatus(change *ownership.Change) bool {
	isStatus := j.Subresource == "status" && change.Path[0] == ".status" && j.spec.ExpectsStatusOf(j.writer)
	return isStatus && (j.overlap(change) == NoOverlap || j.overlap(change) == Shared)
}

// isOptInLabel picks a label by which someone opts the object in or out, unless that takes it from the owner.
func (j *judgement) isOptInLabel(change *ownership.Change) bool {
	isOptIn := j.spec.IsOptInLabel(j.after, change.Path) || j.spec.IsOptInLabel(j.before, change.Path)
	return isOptIn && j.overlap(change) != Taken
}

func (j *judgement) reason(permit policies.Permit) Reason {
	switch {
	case permit.BorrowedName:
		return WrongUser
	case permit.Partial():
		return FieldNotAllowed
	case j.writer.Manager == "":
		return UnknownUser
	default:
		return UnknownManager
	}
}

func (j *judgement) contested() (Finding, bool) {
	finding := j.finding(Contested)
	finding.Fields = j.fields(j.effect.Changes, func(change *ownership.Change) bool {
		isTaken := j.overlap(change) == Taken || (change.Kind != ownership.Claimed && j.ownerLostElsewhere())
		return isTaken && !j.spec.Owner.IsTransient(j.before, change.Path)
	})
	// There is no contest over a value that the owner keeps.
	finding.Fields = slices.DeleteFunc(finding.Fields, func(field Field) bool { return field.Kept == AlwaysKept })
	j.addCost(&finding)
	return finding, len(finding.Fields) > 0 || (j.resetsTracking() && finding.Overlap == Taken)
}

func (j *judgement) reclaimed() (Finding, bool) {
	finding := j.finding(Reclaimed)
	changes := j.effect.Changes
	if j.onlyOverwrites() {
		changes = slices.Concat(changes, j.effect.LostElsewhere)
	}
	finding.Fields = j.fields(changes, j.takesBack)
	for i := range finding.Fields {
		field := &finding.Fields[i]
		field.Overlap, field.Kept = "", "" // They measure others against the owner.
		if field.Change == Claimed {
			field.Change = Reassigned
		}
	}
	j.addReset(&finding)
	return finding, len(finding.Fields) > 0
}

// onlyOverwrites reports whether nothing but new values can explain what the entries of other versions lost.
func (j *judgement) onlyOverwrites() bool {
	changesValue := false
	for i := range j.effect.Changes {
		change := &j.effect.Changes[i]
		if change.Kind == ownership.Reassigned && lostBy(change, j.isForeign) {
			return false
		}
		changesValue = changesValue || !change.ValueStays()
	}
	return changesValue && len(j.effect.Dropped) == 0
}

// takesBack reports whether the owner changed another manager's field, or moved it into its own entry.
func (j *judgement) takesBack(change *ownership.Change) bool {
	if j.isRoutineClearing(change) {
		return false
	}
	if !change.ValueStays() {
		return slices.ContainsFunc(change.HeldBefore, j.isForeign)
	}
	ownerHolds := slices.ContainsFunc(change.HeldAfter, func(manager string) bool { return !j.isForeign(manager) })
	return ownerHolds && lostBy(change, j.isForeign)
}

// isRoutineClearing picks a transient field that only allowed managers held.
func (j *judgement) isRoutineClearing(change *ownership.Change) bool {
	if !j.spec.Owner.IsTransient(j.before, change.Path) {
		return false
	}
	isExpected := habits.Survey(j.before, j.spec).Expected
	return !slices.ContainsFunc(change.HeldBefore, func(manager string) bool {
		return j.isForeign(manager) && !isExpected(manager, change.Path)
	})
}

// trackingLost is the last resort: fields are no longer tracked, and nobody unexpected is known to have done it.
func (j *judgement) trackingLost() (Finding, bool) {
	finding := j.finding(TrackingLost)
	finding.Fields = j.fields(j.effect.Dropped, func(*ownership.Change) bool { return true })
	if j.isByOwner() && len(finding.Fields) == 0 {
		finding.Fields = j.fields(j.effect.Changes, func(change *ownership.Change) bool {
			return change.Kind == ownership.Reassigned && len(change.HeldAfter) == 0 && lostBy(change, j.isForeign)
		})
	}
	for i := range finding.Fields {
		finding.Fields[i].Overlap = UnknownOverlap
	}
	j.addReset(&finding)
	finding.Overlap = UnknownOverlap
	return finding, len(finding.Fields) > 0 || finding.TrackingReset
}

// lostBy reports whether a matching manager held the field, and no longer does.
func lostBy(change *ownership.Change, matches func(manager string) bool) bool {
	return slices.ContainsFunc(change.HeldBefore, func(manager string) bool {
		return matches(manager) && !slices.Contains(change.HeldAfter, manager)
	})
}
