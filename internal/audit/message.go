package audit

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/printable"
)

// sentence is the record's msg: who did what to which object.
func (r *Record) sentence() string {
	object := ObjectName(r.Kind, r.Namespace, r.Name)
	switch r.Event {
	case Heartbeat:
		return fmt.Sprintf("fieldwatch has seen %s, written %s and dropped %d",
			printable.Count(r.Reviews, "review"), printable.Count(r.Written, "record"), r.Dropped)
	case ScanSummary:
		return r.scanSentence()
	case Inventory:
		return object + r.inventoryVerdict()
	case Paused:
		return r.who() + " paused the reconciliation of " + object
	case Resumed:
		return r.who() + " resumed the reconciliation of " + object + ", which " + cmp.Or(r.PausedBy, "an unknown manager") + " had paused"
	default:
		return r.who() + " " + r.deed(object)
	}
}

func (r *Record) who() string {
	switch {
	case r.Manager == "":
		return r.User
	case r.Reason == WrongUser:
		return r.User + " (using the name " + r.Manager + ")"
	default:
		return r.User + " (" + r.Manager + ")"
	}
}

func (r *Record) deed(object string) string {
	switch {
	case r.Operation == Create:
		return "created " + object + ", which is marked as managed"
	case r.Operation == Delete:
		return "deleted the managed " + object
	case r.TrackingReset:
		return "reset the managedFields of " + object + ", so who holds its fields is no longer known"
	case r.MarkerRemoved:
		return "removed the marker that shows " + object + " as managed"
	}
	// The sentence is about the gravest fields, and counts the rest.
	var gravest []Field
	for _, field := range r.Fields {
		if r.Overlap == "" || field.Overlap == r.Overlap {
			gravest = append(gravest, field)
		}
	}
	deed := r.verb(gravest) + " " + printable.Count(len(gravest), "field") + " of " + object
	if rest := len(r.Fields) - len(gravest); rest > 0 {
		deed += " and changed " + strconv.Itoa(rest) + " more"
	}
	deed += ": " + clip(gravest[0].Path, maxNameBytes)
	if len(r.Fields) > 1 {
		deed += ", " + Ellipsis
	}
	return deed
}

func (r *Record) verb(fields []Field) string {
	kind := fields[0].Change
	for _, field := range fields {
		if field.Change != kind {
			kind = ownership.Modified
		}
	}
	switch {
	case r.Event == Reclaimed:
		return "took back"
	case r.Overlap == Taken && kind != ownership.Removed:
		return "took"
	case r.Overlap == Shared:
		return "now shares"
	case kind == ownership.Modified:
		return "changed"
	default:
		return string(kind)
	}
}

func (r *Record) inventoryVerdict() string {
	switch r.Status {
	case Untracked:
		return " has no managedFields, so its writers are unknown"
	case Unexpected:
		names := make([]string, len(r.Managers))
		for i, manager := range r.Managers {
			names[i] = manager.Name
		}
		return " has " + printable.Count(r.FieldCount, "field") + " held by " + strings.Join(names, ", ")
	default:
		return " has no unexpected managers"
	}
}

func (r *Record) scanSentence() string {
	sentence := fmt.Sprintf("scanned %s, %d managed: %d clean, %d with unexpected managers, %d untracked",
		printable.Count(r.Objects, "object"), r.Managed, r.Clean, r.Unexpected, r.Untracked)
	if r.UnreadableCount > 0 {
		sentence += "; incomplete, because " + printable.Count(r.UnreadableCount, "source") + " could not be read"
	}
	return sentence
}
