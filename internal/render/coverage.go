package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/logs"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
	"github.com/fieldwatch/fieldwatch/internal/records/report"
)

// This file says how far the records go, so that an empty answer never reads as "all is well" by itself.

func reach(in *report.Input) string {
	records := printable.Count(in.Records, "record")
	if in.First.IsZero() {
		return records
	}
	return records + " between " + outlook.TimeText(in.First) + " and " + outlook.TimeText(in.Last)
}

// Basis says what an answer rests on, for output that has no place for that.
func Basis(in *report.Input) []string {
	return slices.Concat([]string{"Read " + reach(in) + "."}, activity(in), inputGaps(in))
}

// activity tells a webhook that found nothing from one that was never called.
func activity(in *report.Input) []string {
	beat := outlook.TimeText(in.LastHeartbeat)
	switch {
	case in.First.IsZero():
		return nil
	case in.LastHeartbeat.IsZero() && in.LastWrite.IsZero():
		return []string{"No record is the webhook's, so nothing shows whether it was running."}
	case in.LastHeartbeat.IsZero():
		return []string{"No record is a heartbeat, so they do not show whether the webhook ran all that time."}
	case in.WasNeverCalled():
		return []string{"The webhook had never been called by its last heartbeat, at " + beat + ". " +
			"Either nothing that is opted in was changed, or the API server does not reach it; `fieldwatch doctor` tells which."}
	case in.Reviews == 0 && in.LastWrite.IsZero():
		return []string{"The webhook had been sent nothing but probes by its last heartbeat, at " + beat + ". " +
			"The API server has reached it, so nothing that is opted in was changed; `fieldwatch doctor` shows what is opted in."}
	case in.Reviews == 0:
		return nil // The writes came after the last heartbeat.
	}
	sentence := "The webhook had answered " + printable.Count(in.Reviews, "review") + " by its last heartbeat, at " + beat
	if in.LastWrite.IsZero() {
		sentence += ", and these records show none as unexpected"
	}
	sentence += "."
	if in.LastHeartbeat.Sub(in.IdleSince) > report.MaxSilence && !in.LastWrite.After(in.IdleSince) {
		sentence += " It had been sent no write since " + outlook.TimeText(in.IdleSince) + "."
	}
	return []string{sentence}
}

func inputGaps(in *report.Input) []string {
	gaps := ReadNotes(logs.Result{Skips: in.Skips, Empty: in.EmptySources, Unread: in.UnreadSources, Notes: in.Notes})
	add := func(count int, noun, format string) {
		if count > 0 {
			gaps = append(gaps, fmt.Sprintf(format, printable.Count(count, noun)))
		}
	}
	add(in.Dropped, "record", "The webhook dropped %s.")
	add(in.Unjudged, "request", "The webhook could not judge %s.")
	add(in.UnlistedFields, "field", "Records at their size limit left out %s.")
	add(in.IncompleteScans, "scan", "%s could not read everything.")
	return gaps
}

// gaps says what a report leaves out, or could not take into account.
func gaps(r *report.Report) (notes []string) {
	in := &r.Input
	if len(r.Filters) > 0 {
		notes = append(notes, "This report has only what matches "+strings.Join(r.Filters, " ")+".")
	}
	notes = append(notes, inputGaps(in)...)
	switch {
	case len(r.Findings) == 0 && r.Filtered:
		notes = append(notes, "No finding matches the filters. They match exactly, with * for any text.")
	case in.LatestScan.IsZero() && in.Records > 0:
		notes = append(notes, "There is no scan among the records. Add the output of `fieldwatch scan -o json` to see what survives.")
	}
	notes = slices.Concat(notes, optOutNotes(r), ownerUserNotes(r))
	if r.Rejudged != nil {
		quieted := printable.Number(r.Rejudged.Quieted) + " of " + printable.Count(len(r.Findings), "finding")
		notes = append(notes, "Policy "+strings.Join(r.Rejudged.Policies, ", ")+" would quiet "+quieted+".")
	}
	return notes
}

// maxNotesOfAKind keeps a fleet's notes from filling the screen. The JSON has them all.
const maxNotesOfAKind = 5

func optOutNotes(r *report.Report) (notes []string) {
	for _, out := range r.OptOuts[:min(len(r.OptOuts), maxNotesOfAKind)] {
		notes = append(notes, out.String()+" opted out "+out.Label()+" at "+outlook.TimeText(out.Time)+
			". Writes are not recorded until it is opted in again.")
	}
	if more := len(r.OptOuts) - maxNotesOfAKind; more > 0 {
		notes = append(notes, "-o json lists "+printable.Count(more, "further opt-out")+".")
	}
	return notes
}

func ownerUserNotes(r *report.Report) (notes []string) {
	for _, seen := range r.OwnerUsers[:min(len(r.OwnerUsers), maxNotesOfAKind)] {
		note := seen.User + " has written as the owner under the policy " + seen.Policy + "."
		if seen.Writes > 0 {
			note += " That user's deletes and removals cannot be told from the owner's own, so the findings leave out " +
				printable.Count(seen.Writes, "write") + ", which `fieldwatch history` lists."
		}
		if seen.Recommended {
			note += " If it is the owner, add " + printable.Shell(seen.Policy+"="+seen.User) + " to the chart's policy.ownerUsers (--owner-user)."
		}
		notes = append(notes, note)
	}
	if more := len(r.OwnerUsers) - maxNotesOfAKind; more > 0 {
		notes = append(notes, "-o json lists "+printable.Count(more, "further user")+" under the owners' names.")
	}
	return notes
}

// EmptyHistory says what is never logged, and how to see it.
var EmptyHistory = []string{
	"In that time, no logged write matches. These writes are not logged:",
	"- The owner's own, and those that the policy allows. `fieldwatch policy show NAME` has the rules.",
	"- A program's writes to an object's status. Set judgeStatus: true in the policy to log them.",
	"- Those to objects that are not opted in, or that no policy manages. `fieldwatch doctor` shows what is watched.",
	"- Those from before the webhook ran. `fieldwatch scan` shows what they left behind.",
}

// maxNamedSources keeps a folder of faulty files from filling the screen. The JSON names them all.
const maxNamedSources = 10

// ReadNotes says which input was not used.
func ReadNotes(read logs.Result) (notes []string) {
	for _, source := range read.Unread[:min(len(read.Unread), maxNamedSources)] {
		notes = append(notes, "Could not read all of "+source+".")
	}
	if more := len(read.Unread) - maxNamedSources; more > 0 {
		notes = append(notes, "Could not read all of "+printable.Count(more, "further source")+".")
	}
	add := func(count int, format string) {
		if count > 0 {
			notes = append(notes, fmt.Sprintf(format, printable.Count(count, "line")))
		}
	}
	add(read.Skipped-read.Lost().Skipped, "Skipped %s of other text, such as diagnostics.")
	add(read.Broken, "Skipped %s with a damaged record, such as one with an unknown event, a retyped number or no RFC 3339 time.")
	add(read.TooLong, "Skipped %s with a record or a string longer than 4 MiB.")
	add(read.NewerSchema, "Skipped %s in a newer format; use a newer fieldwatch.")
	if len(read.Empty) > 0 {
		notes = append(notes, "Found no record in "+printable.FirstOf(read.Empty, maxNamedSources)+".")
	}
	return append(notes, read.Notes...)
}

// clusterFaults are the ways in which a cluster's findings may be incomplete.
var clusterFaults = []struct {
	words   string
	applies func(*report.Cluster) bool
}{
	{words: "went silent", applies: func(c *report.Cluster) bool { return c.Silent }},
	{words: "never called the webhook", applies: func(c *report.Cluster) bool { return c.WasNeverCalled() }},
	{words: "dropped records", applies: func(c *report.Cluster) bool { return c.Dropped > 0 }},
	{words: "never scanned", applies: func(c *report.Cluster) bool { return c.LatestScan.IsZero() }},
}

// coverage says which clusters of a fleet the findings may be incomplete for.
func coverage(r *report.Report) (notes []string) {
	if len(r.Clusters) < 2 {
		return nil
	}
	for _, fault := range clusterFaults {
		var names []string
		for i := range r.Clusters {
			if fault.applies(&r.Clusters[i]) {
				names = append(names, r.Clusters[i].Label())
			}
		}
		if len(names) > 0 {
			notes = append(notes, fmt.Sprintf("%s %s: %s", printable.Count(len(names), "cluster"), fault.words, printable.FirstOf(names, 5)))
		}
	}
	return notes
}
