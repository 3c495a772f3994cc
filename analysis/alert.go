package analysis

import (
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
)

// Alert is why a finding should reach a person.
type Alert string

// The alerts, gravest first.
const (
	AlertWrongUser     Alert = "wrong-user"
	AlertTrackingLost  Alert = "tracking-lost"
	AlertObjectDeleted Alert = "object-deleted"
	AlertOptedOut      Alert = "opted-out"
	AlertFieldTaken    Alert = "field-taken"
	AlertFieldAdded    Alert = "field-added"
	AlertPaused        Alert = "paused"
	AlertPauseLifted   Alert = "pause-lifted"
)

// Severity is how urgent an alert is.
type Severity string

// The severities.
const (
	Critical Severity = "critical"
	Warning  Severity = "warning"
)

// alertRules are tried in order, and the first that fits decides.
var alertRules = []struct {
	alert    Alert
	severity Severity
	fits     func(*judgement, *Finding) bool
}{
	{AlertWrongUser, Critical, (*judgement).borrowsName},
	{AlertTrackingLost, Critical, (*judgement).losesTracking},
	{AlertObjectDeleted, Critical, (*judgement).deletesObject},
	{AlertOptedOut, Critical, (*judgement).optsOut},
	{AlertFieldTaken, Warning, (*judgement).takesField},
	{AlertFieldAdded, Warning, (*judgement).addsField},
	{AlertPaused, Warning, (*judgement).pausesOwner},
	{AlertPauseLifted, Warning, (*judgement).liftsOthersPause},
}

func (j *judgement) addAlert(finding *Finding) {
	if j.couldBeOwner() && j.OwnerUsers != nil && j.OwnerUsers.HasUser(j.policy.Name, j.User) {
		finding.MayBeOwner = true
		return
	}
	for _, rule := range alertRules {
		if rule.fits(j, finding) {
			finding.Alert, finding.Severity = rule.alert, rule.severity
			break
		}
	}
	finding.OwnerUnseen = j.couldBeOwner() && !j.hasSeenOwner()
	if finding.OwnerUnseen && finding.Alert != "" {
		finding.Severity = Warning
	}
}

// couldBeOwner is true when neither the write's manager name nor the policy's users can tell whether the owner made it.
func (j *judgement) couldBeOwner() bool {
	isAllowedByUser := j.permit().Everything
	return j.writer.Manager == "" && len(j.spec.Owner.Users) == 0 && !j.isScaledByHand() && !isAllowedByUser
}

// hasSeenOwner goes by the names in this object. An owner may be several programs, as Flux is, each with a user of its own.
func (j *judgement) hasSeenOwner() bool {
	if j.OwnerUsers == nil {
		return false
	}
	isSeen := func(manager string) bool {
		return j.isOwners(manager) && j.OwnerUsers.HasUsersOf(j.policy.Name, manager)
	}
	if j.before != nil && j.before.HeldBy(j.isOwners) {
		return j.before.HeldBy(isSeen)
	}
	return slices.ContainsFunc(j.spec.Owner.Managers, isSeen)
}

func (*judgement) borrowsName(finding *Finding) bool {
	return finding.Reason == WrongUser
}

// losesTracking counts a write of the owner's only if the API server may have caused the loss.
func (j *judgement) losesTracking(finding *Finding) bool {
	return (finding.TrackingReset || finding.MarkerRemoved) && (!j.isByOwner() || finding.ResetCauseUnknown)
}

func (j *judgement) deletesObject(finding *Finding) bool {
	return finding.Event == UnexpectedWrite && finding.Operation == Delete && !j.isProgramsOwnObject()
}

func (j *judgement) optsOut(finding *Finding) bool {
	return finding.Event == OptedOut && !j.isByOwner() && !j.isAllowedProgram()
}

func (*judgement) takesField(finding *Finding) bool {
	return finding.Event == UnexpectedWrite && finding.Overlap == Taken
}

// addsField also counts a new value in place of a default, or of someone else's addition. Those last just as long.
func (j *judgement) addsField(finding *Finding) bool {
	setsContent := func(field Field) bool {
		isContent := field.Path[0] != ".metadata" && field.Path[0] != ".status"
		return isContent && (field.Change == Added || field.Change == Modified)
	}
	return finding.Event == UnexpectedWrite && slices.ContainsFunc(finding.Fields, setsContent) && !j.isProgramsOwnObject()
}

// isProgramsOwnObject is for an operator that copies the owner's marker to the objects that it makes. The owner has no part in those.
func (j *judgement) isProgramsOwnObject() bool {
	return j.isProgram() && j.before.Tracked() && !j.before.HeldBy(j.isOwners)
}

func (j *judgement) pausesOwner(finding *Finding) bool {
	return finding.Event == Paused && !j.isByOwner() && !j.isAllowedProgram()
}

// liftsOthersPause counts the owner too, because whoever paused it relies on that pause.
func (j *judgement) liftsOthersPause(finding *Finding) bool {
	switch {
	case finding.Event != Resumed:
		return false
	case j.isByOwner():
		return slices.ContainsFunc(finding.PausedBy, j.isNotOwners)
	default:
		return finding.LiftedBy != LiftedBySameManager || !j.isProgram()
	}
}

// isProgram is true for a writer whose manager name is its own. People share names such as kubectl-label.
func (j *judgement) isProgram() bool {
	isSharedName := strings.HasPrefix(j.writer.Manager, "kubectl") || j.writer.Manager == ownership.PlanManager
	return strings.HasPrefix(j.User, "system:") && !isSharedName && j.spec.Owner.FrontEnd.LogOf(j.User) == ""
}

func (j *judgement) isAllowedProgram() bool {
	return j.isProgram() && j.permit().Everything
}
