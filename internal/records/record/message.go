package record

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/printable"
)

// writeMessage says who did what to which object.
func writeMessage(f *analysis.Finding, user string) string {
	who, object := whoWrote(f, user), nameOf(f.Object)
	switch {
	case f.Event == analysis.OptedOut:
		return who + " opted " + object + " out, so later writes may go unrecorded"
	case f.MovedTo != "":
		return who + " moved " + object + " from the component " + f.Object.Component + " to " + f.MovedTo
	case f.Event == analysis.Paused:
		return who + " paused the reconciliation of " + object
	case f.Event == analysis.Resumed:
		return who + " resumed the reconciliation of " + object +
			", which " + cmp.Or(strings.Join(f.PausedBy, ","), "an unknown manager") + " had paused"
	case f.Event == analysis.TrackingLost && f.ResetCauseUnknown:
		return "tracking of " + object + " was lost during a write by " + who + ", and the cause is unknown"
	case f.Operation == analysis.Create:
		return who + " created " + object + ", which is marked as managed"
	case f.Operation == analysis.Delete:
		return who + " deleted the managed " + object
	case f.ResetCauseUnknown:
		return who + " " + fieldsDeed(f, object) + "; tracking was lost during this write, and the cause is unknown"
	case f.TrackingReset:
		return who + " reset the managedFields of " + object + ", so who holds its fields is no longer known"
	case f.MarkerRemoved:
		return who + " removed the marker that shows " + object + " as managed"
	default:
		return who + " " + fieldsDeed(f, object)
	}
}

// writeRemarks are what a reader of the message needs besides.
func writeRemarks(f *analysis.Finding) (remarks string) {
	switch {
	case f.MayBeOwner:
		remarks += "; this may be the owner's own work, because the write has no manager name and this user has written under the owner's"
	case f.OwnerUnseen:
		remarks += "; this may be the owner's own work, because the write has no manager name and the owner's user has not been seen yet"
	case f.Reason == analysis.UnknownUser:
		remarks += "; the write had no manager name"
	}
	if f.Owner.Fails {
		remarks += "; " + ownerFails
	}
	if f.PersonIn != "" {
		remarks += "; the person who asked for it is in " + f.PersonIn
	}
	return remarks
}

const ownerFails = "the owner's next apply fails, because the object has lost the annotation with its last manifest"

// Recovery tells a person how to unblock an owner that fails without its last manifest. The key may be unknown.
func Recovery(key string) string {
	return "To recover, put the annotation back with an empty manifest (kubectl annotate KIND NAME " + cmp.Or(key, "KEY") +
		"='{}'), and have the owner apply. " +
		"That one apply removes no field that the manifest has dropped."
}

func nameOf(object analysis.Object) string {
	return ObjectName(object.Kind, object.Namespace, object.Name)
}

func whoWrote(f *analysis.Finding, user string) string {
	switch {
	case f.Manager == "":
		return user
	case f.Reason == analysis.WrongUser:
		return user + " (using the name " + f.Manager + ")"
	default:
		return user + " (" + f.Manager + ")"
	}
}

// fieldsDeed is about the gravest fields, and counts the rest.
func fieldsDeed(f *analysis.Finding, object string) string {
	first := &f.Fields[0]
	change := f.Fields[0].Change
	count := 0
	for i := range f.Fields {
		switch field := &f.Fields[i]; {
		case field.Overlap.Gravity() > first.Overlap.Gravity():
			first = field
			change = field.Change
			count = 1
		case field.Overlap == first.Overlap:
			count++
			if field.Change != change {
				change = analysis.Modified
			}
		}
	}
	deed := VerbOf(f.Event, change, first.Overlap).OfFields + " " + printable.Count(count, "field") + " of " + object
	if rest := len(f.Fields) - count; rest > 0 {
		deed += " and changed " + strconv.Itoa(rest) + " more"
	}
	deed += ": " + clip(PathText(first.Path), maxNameBytes)
	if len(f.Fields) > 1 {
		deed += ", " + Ellipsis
	}
	return deed
}

func inventoryMessage(inventory *analysis.Inventory) string {
	object := nameOf(inventory.Object)
	switch {
	case inventory.Status == analysis.Untracked:
		return object + " has no managedFields, so its writers are unknown"
	case inventory.Owner.Fails:
		return object + ": " + ownerFails
	case inventory.Status == analysis.Unexpected:
		names := make([]string, len(inventory.Entries))
		for i := range inventory.Entries {
			names[i] = inventory.Entries[i].Manager
		}
		return object + " has " + printable.Count(countFields(inventory), "field") + " held by " + strings.Join(names, ", ")
	default:
		return object + " has no unexpected managers"
	}
}

// Sentence sums a scan up.
func (t *ScanTotals) Sentence() string {
	sentence := fmt.Sprintf("scanned %s, %d managed: %d clean, %d with unexpected managers, %d untracked",
		printable.Count(t.Objects, "object"), t.Managed, t.Clean, t.Unexpected, t.Untracked)
	if len(t.Unreadable) > 0 {
		sentence += "; incomplete, because " + printable.Count(len(t.Unreadable), "source") + " could not be read"
	}
	return sentence
}

func heartbeatMessage(t Totals) string {
	message := fmt.Sprintf("fieldwatch has seen %s, written %s and dropped %d",
		printable.Count(t.Reviews, "review"), printable.Count(t.Written, "record"), t.Dropped)
	if t.PoliciesUnreadable {
		message += "; it cannot read its policies"
	}
	return message
}
