package outlook

import (
	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

// ownerFails fits when the owner cannot apply the object at all, so that nothing can be predicted.
func ownerFails(c *Case) string {
	last := &c.object.Events[c.object.lifeOf(c.latest()).last]
	if !last.OwnerFails || !last.Fate.Counts() || c.Change == Deleted {
		return ""
	}
	key := ""
	if c.object.policy != nil {
		key = c.object.policy.Spec.Owner.Applies.LastManifestIn
	}
	return "The object has lost the annotation with the owner's last manifest, so the owner's next apply fails. " + record.Recovery(key)
}

// mayBeKept fits when only the owner's manifest could show whether the owner keeps the value.
func mayBeKept(c *Case) string {
	switch {
	case c.isWholeObject():
		return ""
	case c.reach() == policies.UnknownReach:
		return "The owner's manifest may say to leave this object alone. `fieldwatch preview --desired` tells."
	case c.kept() == analysis.PerhapsKept:
		return "Whether the owner keeps this field depends on its manifest, or on an autoscaler. `fieldwatch preview --desired` tells."
	default:
		return ""
	}
}

// isSurelyUndone is false wherever the owner may keep the value that it finds.
func (c *Case) isSurelyUndone() bool {
	return !c.ownerLeavesObject() && c.kept() == "" && c.reach() != policies.UnknownReach
}
