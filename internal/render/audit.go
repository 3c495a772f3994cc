package render

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/auditlog"
	"github.com/fieldwatch/fieldwatch/internal/records/logs"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// usersText can add the time of the latest write, for where the entry's own time is not shown.
func usersText(attribution *record.Attribution, withTime bool) string {
	if !withTime || len(attribution.Writers) == 0 {
		return attribution.UsersText()
	}
	return attribution.UsersText() + "; latest write " + outlook.TimeText(attribution.Writers[0].Time)
}

// AuditNotes says how far an audit log goes, and why it may not name everyone.
func AuditNotes(log *auditlog.Summary) []string {
	notes := ReadNotes(logs.Result{Unread: log.Unread})
	if lost := log.Lost().Skipped; lost > 0 {
		notes = append(notes, "Skipped "+printable.Count(lost, "audit event")+" as cut off, longer than 4 MiB, "+
			"or lacking a stage, a verb, a user, an object, a status or a time with its zone.")
	}
	if log.Events == 0 {
		return append(notes, "The audit log has no audit event, so no user is known. "+
			"It must be JSON, as the API server or a cloud's log service writes it.")
	}
	notes = append(notes, fmt.Sprintf("The audit log has %s in %s, between %s and %s.",
		printable.Count(log.Writes, "write"), printable.Count(log.Events, "event"),
		outlook.TimeText(log.First), outlook.TimeText(log.Last)))
	if log.Writes == 0 {
		notes = append(notes, "It has no write at all. Check the cluster's audit policy, and what the export selects.")
	}
	if len(log.Empty) > 0 {
		notes = append(notes, "Found no audit event in "+printable.FirstOf(log.Empty, maxNamedSources)+".")
	}
	for _, gap := range slices.Sorted(maps.Keys(log.Unsettled)) {
		notes = append(notes, "For "+printable.Count(log.Unsettled[gap], "field manager")+", users may be missing: "+gap.Cause()+".")
	}
	return notes
}
