package outlook

import (
	"slices"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/policies"
)

// resolved fits when the write's result is gone, though the owner was not seen to take it back.
func resolved(c *Case) string {
	if c.mayBeBack() {
		return ""
	}
	switch by := c.end.by; c.end.kind {
	case takenBack, overwritten, undone:
		verb := "changed it"
		switch {
		case by.Field.Change == analysis.Removed:
			verb = "removed it"
		case by.Field.ToOwner:
			verb = "handed it over to the owner"
		case c.end.kind == undone:
			verb = "undid it"
		}
		return whoOf(by).String() + " " + verb + " at " + when(by) + "."
	case notInScan:
		return "The " + scanName(by) + " no longer shows it as held by this manager."
	case objectDeleted:
		return by.User + " deleted the object at " + when(by) + "."
	case objectReplaced:
		return "The name now belongs to a new object, with the UID " + by.UID + "."
	case objectRewound:
		return "At " + when(by) + ", the object was back at an earlier version, as it is after a restore of etcd."
	case objectGone:
		return "The scan at " + TimeText(c.object.Gone) + " no longer lists the object."
	case restoredUnseen:
		if c.handedOver != nil {
			return whoOf(c.handedOver).String() + " handed it over to the owner at " + when(c.handedOver) +
				", and the owner has applied since."
		}
		return "The owner has applied since. That puts back a field that nobody else holds, and leaves no record."
	case trackedAgain:
		return "The " + scanName(by) + " shows the object in the owner's hands."
	default:
		return ""
	}
}

// mayBeBack is true for a write that may be in the backup that etcd was restored from,
// and for an item of which the writer has claimed a part since.
func (c *Case) mayBeBack() bool {
	switch by := c.end.by; {
	case c.end.kind == objectRewound:
		return c.latest().Version < by.Version
	case c.end.kind > undone || by == nil || by.Field.Change != analysis.Removed || c.Change == analysis.Removed:
		return false
	default:
		return slices.ContainsFunc(c.states[c.turns[len(c.turns)-1]:], func(s state) bool {
			isClaim := !s.step.IsScan() && s.step.Relation == history.Within && s.step.Field.Change == analysis.Claimed
			return isClaim && s.step.Fate.Counts() && whoOf(s.step) == c.Who
		})
	}
}

// isRestoredUnseen reports whether the owner has applied, where its undoing the write would leave no record.
func (c *Case) isRestoredUnseen() bool {
	if c.handedOver != nil {
		last := &c.object.Events[c.object.lifeOf(c.handedOver).last]
		// Entries' times have whole seconds, so an apply in the second of the hand-over is taken as after it.
		isInScan := last.IsScan() && !last.OwnerApplied().Before(c.handedOver.Time().Truncate(history.EntryPrecision))
		isUndone := c.ownerFinishesHandOver() || c.method() == policies.Replace
		return isUndone && c.isSurelyUndone() && (isInScan || c.object.appliedSince(c.handedOver))
	}
	leavesNoHolder := c.isHidden && c.Write != nil && c.Write.Event.Event != analysis.Contested
	isCertain := c.isLanded() && c.perhapsEnded == nil && c.owner.sends != nil
	return leavesNoHolder && isCertain && c.object.appliedSince(c.Write) && c.isSurelyUndone()
}

// rolloutRestart fits the time that kubectl puts into a pod template. A preview and a plan pass it over too.
func rolloutRestart(c *Case) string {
	if !habits.IsRestartTime(c.Path) || c.Change == analysis.Removed {
		return ""
	}
	return "This is the time of a `kubectl rollout restart`. To remove it would only restart the pods again."
}
