package auditlog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

const (
	// precision is that of an entry's time and of an object's creation, which are cut to the second.
	precision = time.Second
	// gkeSlack stands for how long a request takes, because GKE logs only one time for it.
	gkeSlack = time.Second
)

// question gathers the writes that may have made one entry.
type question struct {
	object Target
	entry  EntryKey
	actors map[record.Actor]*activity
	// born is when the create of this object began, and reborn that of a later one of its name. Each is zero unless it is logged.
	born, reborn time.Time
	// lacksManagers is true if a write to the object did not show its manager.
	lacksManagers bool

	answer record.Attribution
}

// activity is what one actor did under the entry's manager.
type activity struct {
	// latest and latestAtEntry are when the last write began, and the last one that has the entry's time.
	latest, latestAtEntry time.Time
}

func (q *question) add(e *event) {
	w := e.write
	if w.isCreate && w.subresource == "" {
		q.addCreate(e.received)
	}
	isOtherObjects := w.uid != "" && q.object.UID != "" && w.uid != q.object.UID
	if w.isDelete || isOtherObjects || e.completed.Before(q.object.Created) || w.subresource != q.entry.Subresource {
		return
	}
	q.lacksManagers = q.lacksManagers || w.lacksURI
	if !q.fitsOperation(w) || !q.fitsManager(e) || q.hasLeftNoMark(e) {
		return
	}
	seen := q.actors[w.actor]
	if seen == nil {
		seen = &activity{}
		q.actors[cloned(w.actor)] = seen
	}
	seen.latest = history.Later(seen.latest, e.received)
	if q.hasEntrysTime(e) {
		seen.latestAtEntry = history.Later(seen.latestAtEntry, e.received)
	}
}

func cloned(actor record.Actor) record.Actor {
	return record.Actor{
		User:           strings.Clone(actor.User),
		ImpersonatedBy: strings.Clone(actor.ImpersonatedBy),
		Session:        strings.Clone(actor.Session),
	}
}

// addCreate tells this object from others of its name, even from one that was deleted in the second of its creation.
func (q *question) addCreate(began time.Time) {
	bornBy := cmp.Or(q.object.Created, q.entry.Time)
	if bornBy.IsZero() || began.Before(bornBy.Add(precision)) {
		q.born = history.Later(q.born, began)
	} else {
		q.reborn = history.Earlier(q.reborn, began)
	}
}

func (q *question) isApply() bool {
	return q.entry.Operation == metav1.ManagedFieldsOperationApply
}

func (q *question) fitsOperation(w *write) bool {
	return w.operation == applyOrUpdate || (w.operation == apply) == q.isApply()
}

// fitsManager goes by the time where the log lacks the name. A scale write leaves no time, and its client seldom picks a name.
func (q *question) fitsManager(e *event) bool {
	if e.write.lacksURI && q.entry.Subresource != "scale" {
		return q.hasEntrysTime(e)
	}
	return e.write.manager == q.entry.Manager
}

// hasLeftNoMark is true for an update after the entry's time, which it would have moved if it had set any field.
// An apply of a value that is already there, and a scale write, can gain a field without moving it.
func (q *question) hasLeftNoMark(e *event) bool {
	movesTime := !q.isApply() && q.entry.Subresource != "scale" && !q.entry.Time.IsZero()
	return movesTime && e.received.After(q.entry.Time) && !q.hasEntrysTime(e)
}

func (q *question) hasEntrysTime(e *event) bool {
	began, ended := e.received, e.completed
	if e.write.lacksURI {
		began, ended = began.Add(-gkeSlack), ended.Add(gkeSlack)
	}
	return !ended.Before(q.entry.Time) && began.Before(q.entry.Time.Add(precision))
}

// writers returns those of this object, the latest first, and those among them whose write has the entry's time.
func (q *question) writers() (all, atEntry []record.AuditedWriter) {
	for actor, seen := range q.actors {
		isAtEntry := !seen.latestAtEntry.IsZero() && !seen.latestAtEntry.Before(q.born)
		writer := record.AuditedWriter{Actor: actor, Time: seen.latest}
		if !q.reborn.IsZero() && !seen.latest.Before(q.reborn) {
			writer.Time = seen.latestAtEntry
		}
		if isAtEntry {
			atEntry = append(atEntry, writer)
		}
		if !writer.Time.IsZero() && !writer.Time.Before(q.born) {
			all = append(all, writer)
		}
	}
	slices.SortFunc(all, func(a, b record.AuditedWriter) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.String(), b.String()))
	})
	return all, atEntry
}

func usersOf(writers []record.AuditedWriter) []string {
	users := make([]string, len(writers))
	for i, writer := range writers {
		users[i] = writer.User
	}
	slices.Sort(users)
	return slices.Compact(users)
}

func (q *question) settle(log *Summary) {
	all, atEntry := q.writers()
	lastUsers := usersOf(atEntry)
	// Without the managers' names, all but one of several writers in that second may have written under another.
	if q.lacksManagers && len(lastUsers) > 1 {
		all = nil
	}
	q.answer = record.Attribution{Users: usersOf(all), Writers: all, UsersGap: q.gap(log, len(all) > 0, len(atEntry) > 0)}
	q.answer.UsersComplete = q.answer.UsersGap == ""
	// The log does not say which object a create with a generated name made, and that create may have the entry's time too.
	mayBeCreators := q.object.HasGeneratedName && !q.entry.Time.After(q.object.Created.Add(precision))
	if len(lastUsers) == 1 && !mayBeCreators {
		q.answer.LastUser = lastUsers[0]
	}
}

// gap returns the first reason why further users may have written, or "".
func (q *question) gap(log *Summary, hasAnyWrite, hasLastWrite bool) record.UsersGap {
	created := q.object.Created
	reachesCreation := !created.IsZero() && (log.First.Before(created) || !q.born.IsZero())
	switch {
	case log.Writes == 0:
		return record.NoWrites
	case q.lacksManagers:
		return record.NoManagers
	case !hasLastWrite && q.entry.Time.After(log.Last), log.Last.Before(created):
		return record.EndsTooEarly
	case !reachesCreation:
		return record.StartsTooLate
	case q.object.HasGeneratedName:
		return record.GeneratedName
	case !hasAnyWrite, !hasLastWrite && !q.entry.Time.IsZero(), !q.reborn.IsZero():
		return record.WriteMissing
	case log.hasLosses():
		return record.Damaged
	default:
		return ""
	}
}
