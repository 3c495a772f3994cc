package main

import (
	"cmp"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/history"
	"github.com/fieldwatch/fieldwatch/internal/kinds"
	"github.com/fieldwatch/fieldwatch/internal/logs"
	"github.com/fieldwatch/fieldwatch/internal/pattern"
	"github.com/fieldwatch/fieldwatch/internal/render"
	"github.com/fieldwatch/fieldwatch/internal/report"
)

// followOverlap is how far back following starts, in case a node's clock is behind ours.
const followOverlap = 5 * time.Minute

type historyFlags struct {
	sourceFlags
	follow bool
	output formatFlag
}

func newHistoryCommand() *cobra.Command {
	var f historyFlags
	command := &cobra.Command{
		Use:   "history [KIND[/NAME]]",
		Short: "Show who changed which field, when, and what came of it",
		Long: "Print a line for each field of each logged write, in the order of their times.\n" +
			"With no -f and no --opensearch, read fieldwatch's pods in the current cluster.",
		Example: "  fieldwatch history deploy/api -n shop\n  fieldwatch history --follow\n  fieldwatch history -f logs/ --user 'dev@*' --since 24h",
		Args:    cobra.MaximumNArgs(2),
		RunE:    f.run,
	}
	f.addTo(command)
	f.output.addTo(command, "text", "json")
	command.ValidArgsFunction = completeWith(f.kubectl.kinds)
	command.Flags().StringArrayVarP(&f.files, "filename", "f", nil, "read this log `file` or folder, or - for stdin (repeatable)")
	command.Flags().BoolVar(&f.follow, "follow", false, "go on printing writes as they are logged, from the pods or from -f -")
	return command
}

// objectFilter takes KIND, KIND/NAME or KIND NAME.
func objectFilter(args []string) func(kind, name string) bool {
	if len(args) == 0 {
		return nil
	}
	spelling, wanted, _ := strings.Cut(strings.Join(args, "/"), "/")
	return func(kind, name string) bool {
		return pattern.Matches(cmp.Or(wanted, "*"), name) && kinds.AnswersTo(kinds.Guess(schema.ParseGroupKind(kind).WithVersion("v1")), spelling)
	}
}

func (f *historyFlags) run(command *cobra.Command, args []string) error {
	f.filter.Object = objectFilter(args)
	own, err := f.policies.load()
	if err := errors.Join(err, f.output.check(), f.parseTimes()); err != nil {
		return err
	}
	out := command.OutOrStdout()
	writer := render.History{Out: out, JSON: f.output.value == "json", Colour: terminalOf(out).Colour, ShowObject: true}
	live := &follower{historyFlags: f, writer: writer, printed: map[recordKey]bool{}}
	switch {
	case f.follow && slices.Equal(f.files, []string{"-"}) && f.openSearch == "":
		live.writer.ShowCluster = true
		_, err := logs.Read(command.InOrStdin(), live.print)
		return cmp.Or(err, live.err)
	case f.follow && !f.readsPods():
		return errors.New("--follow reads the pods or standard input; for a file, run tail -F FILE | fieldwatch history --follow -f -")
	}
	start := time.Now().Add(-followOverlap)
	store, read, err := f.read(command, func(entry logs.Entry) {
		if f.follow && entry.Time.After(start.Add(-followOverlap)) {
			live.printed[keyOf(entry)] = true
		}
	})
	if err != nil {
		return err
	}
	// The pods' logs always have diagnostics between the records.
	if f.readsPods() {
		read.Skipped = read.Broken + read.TooLong + read.NewerSchema
	}
	warn(command, render.SkipNotes(read.Skips, read.Empty)...)
	lines := report.History(store, f.filter, own.all())
	writer.ShowCluster = slices.ContainsFunc(lines, func(l report.Line) bool { return l.ClusterLabel() != lines[0].ClusterLabel() })
	if len(lines) == 0 && !f.follow {
		warn(command, "no logged write matches. Only unexpected writes to managed objects that are opted in are logged, and the owner's answers to them.")
	}
	if err := writer.Write(lines); err != nil || !f.follow {
		return err
	}
	return live.followPods(command, start)
}

// follower prints each record by itself, so the owner's answer comes as a line of its own.
type follower struct {
	*historyFlags
	writer  render.History
	printed map[recordKey]bool
	err     error
}

type recordKey struct {
	request, event, policy string
	at                     int64
}

func keyOf(entry logs.Entry) recordKey {
	return recordKey{entry.RequestUID, string(entry.Event), entry.Policy, entry.Time.UnixNano()}
}

// maxRemembered bounds the memory of a follower that runs for days.
const maxRemembered = 100_000

func (f *follower) print(entry logs.Entry) {
	if f.printed[keyOf(entry)] || !f.filter.Admits(entry.Time) {
		return
	}
	if len(f.printed) >= maxRemembered {
		clear(f.printed)
	}
	f.printed[keyOf(entry)] = true
	store := history.NewStore()
	store.Add(entry)
	lines := report.History(store, f.filter, nil)
	for i := range lines {
		lines[i].Outlook = "" // One record is too little to go on.
	}
	f.err = cmp.Or(f.err, f.writer.Write(lines))
}

func (f *follower) followPods(command *cobra.Command, since time.Time) error {
	pods, err := f.pods()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	complaints := rate.Sometimes{Interval: time.Minute}
	pods.Follow(ctx, since, f.print, func(err error) { complaints.Do(func() { warn(command, err.Error()) }) })
	return f.err
}
