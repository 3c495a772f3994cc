// Package history puts records in order: by object, then by version, and then
// into the steps of each field. A record that is given twice counts once.
package history

import (
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// Event is one write to an object, or one look at it. There may be millions, so
// it has only what differs between the repeats of a write.
type Event struct {
	// Content is shared between an object's events.
	*Content
	// Version is the one that a write started from, or that a scan saw. It is 0 when unknown.
	Version uint64

	// at is in Unix nanoseconds, and 0 when unknown.
	at int64
	// id stands for the request's UID or the scan's ID.
	id uint64
	// Reviews is how many reviews the event stands for, and Writes how many writes: more than one only where folding lost their versions.
	Reviews, Writes int32
	// Life counts the objects that have had this name. Versions order the events of one life.
	Life int32
	// leeway is how many seconds after Time the write may have been made, if it was folded.
	leeway uint16
	Fate   Fate
	// Saved is true for a scan of files, whose time says nothing about the object.
	Saved bool
}

// Content is what an event says.
type Content struct {
	// Record is shared between objects. It lacks the object's name, and what an Event and its Content have.
	*record.Record
	UID string
	// Values are the old and new value of each of the record's fields, or nil.
	Values *[][2]*string
	// ownerApplied is in Unix nanoseconds, and 0 when unknown.
	ownerApplied int64
}

// Fate is what became of a write. A review is only an attempt.
type Fate uint8

// The fates.
const (
	// Presumed means that nothing speaks against its having been stored.
	Presumed Fate = iota
	// Confirmed means that a later record shows its result.
	Confirmed
	// Doubtful means that something speaks against it, and does not settle it.
	Doubtful
	// Retried means that it lost to another write from the same version, and was tried again.
	Retried
	// NotStored means that the object was still at that version a minute or more later.
	NotStored
)

// Counts reports whether the write is taken as stored.
func (f Fate) Counts() bool { return f == Presumed || f == Confirmed }

func (f Fate) String() string {
	return [...]string{"presumed", "confirmed", "doubtful", "retried", "not-stored"}[f]
}

// MaxSkew is how far the clocks of replicas, scans and the API server are assumed to differ.
const MaxSkew = 2 * time.Second

// EntryPrecision is that of the times in managedFields.
const EntryPrecision = time.Second

// Time is zero when unknown.
func (e *Event) Time() time.Time { return fromNanos(e.at) }

// OwnerApplied is the time of the owner's last apply that had changed the object by then, or zero.
func (e *Event) OwnerApplied() time.Time { return fromNanos(e.ownerApplied) }

// ShowsApplySince reports whether the event shows that the owner has applied after an earlier one.
func (e *Event) ShowsApplySince(earlier *Event) bool {
	// An apply under the owner's name by someone else moves the owner's time too.
	if e.Life != earlier.Life || e.Version == earlier.Version || earlier.Reason == analysis.WrongUser {
		return false
	}
	known := earlier.OwnerApplied()
	if known.IsZero() {
		known = earlier.Time().Add(MaxSkew)
	}
	return e.OwnerApplied().After(known)
}

// IsFolded is true for one of the earlier repeats in a folded record, of which little more than the version is known.
func (e *Event) IsFolded() bool { return e.leeway > 0 }

// IsScan is false for a write.
func (e *Event) IsScan() bool { return e.Event == record.Inventory }

// IsMove is true when the owner gave the object to another component.
func (e *Event) IsMove() bool { return e.MovedTo != "" }

// IsOwners is true for the owner's answer to others' writes, and for a write that may be the owner's.
func (e *Event) IsOwners() bool {
	return e.Event == analysis.Reclaimed || (e.Event == analysis.UnexpectedWrite && e.MayBeOwner)
}

// isSecondRecord is true for what a write may be logged as besides its fields.
func (e *Event) isSecondRecord() bool {
	return e.Event == analysis.Paused || e.Event == analysis.Resumed || e.Event == analysis.OptedOut || e.IsMove()
}

// after returns the least time that lies between an earlier event and this one.
func (e *Event) after(earlier *Event) time.Duration {
	return time.Duration(e.at-earlier.at) - time.Duration(earlier.leeway)*time.Second
}

// UnlistedFields is how many fields the record left out at its size limit.
func (e *Event) UnlistedFields() int {
	unlisted := e.FieldCount - len(e.Fields)
	if e.Holdings != nil {
		for i := range e.Managers {
			unlisted -= len(e.Managers[i].Fields)
		}
	}
	return min(max(unlisted, 0), maxCount)
}

func toNanos(at time.Time) int64 {
	if at.IsZero() {
		return 0
	}
	return at.UnixNano()
}

func fromNanos(nanos int64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos).UTC()
}
