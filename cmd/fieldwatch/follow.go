package main

import (
	"cmp"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/time/rate"

	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/logs"
	"github.com/fieldwatch/fieldwatch/internal/records/report"
	"github.com/fieldwatch/fieldwatch/internal/render"
)

// maxRemembered bounds the memory of a follower that runs for days.
const maxRemembered = 100_000

// follower prints each record by itself, so the owner's answer comes as a line of its own.
type follower struct {
	command    *cobra.Command
	filter     report.Filter
	writer     render.History
	printed    map[recordKey]bool
	hasRecords bool
	complaints rate.Sometimes
	err        error
}

type recordKey struct {
	request, event, policy string
	at                     int64
}

func keyOf(entry logs.FoundRecord) recordKey {
	return recordKey{request: entry.RequestUID, event: string(entry.Event), policy: entry.Policy, at: entry.Time.UnixNano()}
}

func newFollower(command *cobra.Command, filter report.Filter, writer render.History) *follower {
	return &follower{
		command:    command,
		filter:     filter,
		writer:     writer,
		printed:    map[recordKey]bool{},
		complaints: rate.Sometimes{Interval: time.Minute},
	}
}

func (f *follower) Found(entry logs.FoundRecord) {
	f.hasRecords = true
	if f.printed[keyOf(entry)] || !f.filter.Admits(entry.Time) {
		return
	}
	if len(f.printed) >= maxRemembered {
		clear(f.printed)
	}
	f.printed[keyOf(entry)] = true
	store := history.NewStore()
	store.Add(entry)
	lines, _ := report.History(store, logs.Result{}, f.filter, nil)
	for i := range lines {
		lines[i].Outlook = "" // One record is too little to go on.
	}
	f.err = cmp.Or(f.err, f.writer.Write(lines))
}

func (f *follower) Lost(skips logs.Skips) {
	warn(f.command, render.ReadNotes(logs.Result{Skips: skips})...)
}

func (f *follower) Failed(err error) {
	f.complaints.Do(func() { warn(f.command, err.Error()) })
}

func (f *follower) followStdin() error {
	f.writer.ShowCluster = true
	skips, err := logs.Follow(f.command.InOrStdin(), f.Found, f.Lost)
	if err == nil && !f.hasRecords {
		err = noRecords(logs.Result{Skips: skips})
	}
	return cmp.Or(err, f.err)
}

func (f *follower) followPods(pods logs.Pods, since time.Time) error {
	ctx, stop := signal.NotifyContext(f.command.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	pods.Follow(ctx, since, f)
	return f.err
}
