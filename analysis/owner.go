package analysis

import (
	"cmp"
	"slices"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/policies"
)

func ownerOf(object *ownership.Object, owner *policies.Owner) Owner {
	applies, updates := habits.OwnersEntries(object, owner)
	result := Owner{Present: object.HeldBy(owner.HasManager), Applied: oldest(applies), Method: methodOf(object, owner)}
	result.LastManifestLost, result.Fails = owner.HasLostLastManifest(object)
	// Only these two compare the whole object with their manifest when they update it.
	if result.Method == policies.ThreeWay || result.Method == policies.Replace {
		result.Applied = oldest(slices.Concat(applies, updates))
	}
	return result
}

// methodOf is empty for a server-side apply, which an owner without any entry is taken to use.
func methodOf(object *ownership.Object, owner *policies.Owner) policies.Method {
	switch evidence := habits.MethodOf(object, owner); {
	case evidence.Method.IsServerSide(), evidence.Doubt == reason.NoOwnerEntry:
		return ""
	case evidence.Doubt != "":
		return UnknownMethod
	default:
		return evidence.Method
	}
}

// oldest takes the oldest time, because each of the owner's managers may send other fields.
func oldest(entries []ownership.ParsedEntry) time.Time {
	if len(entries) == 0 {
		return time.Time{}
	}
	return timeOf(slices.MinFunc(entries, func(a, b ownership.ParsedEntry) int { return cmp.Compare(a.Time, b.Time) }))
}
