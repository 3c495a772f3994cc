package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
	"github.com/fieldwatch/fieldwatch/internal/records/logs"
	"github.com/fieldwatch/fieldwatch/internal/records/report"
	"github.com/fieldwatch/fieldwatch/internal/render"
)

// followOverlap is how far back following starts, in case a node's clock is behind ours.
const followOverlap = 5 * time.Minute

// historyWidth is what a line fits into where the terminal is wider, or there is none.
const historyWidth = 100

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
		Long: "Print each logged write and its fields, in the order of their times.\n" +
			"With no -f and no --opensearch, read fieldwatch's pods in the current cluster.",
		Example: "  fieldwatch history deploy/api -n shop\n  fieldwatch history --follow\n" +
			"  fieldwatch history -f logs/ --user 'dev@*' --since 24h",
		Args: cobra.MaximumNArgs(2),
		RunE: f.run,
	}
	f.addTo(command)
	f.output.addTo(command, "text", "json")
	command.ValidArgsFunction = completeWith(f.kubectl.kinds)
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
		return pattern.Matches(cmp.Or(wanted, "*"), name) &&
			kinds.AnswersTo(kinds.Guess(schema.ParseGroupKind(kind).WithVersion("v1")), spelling)
	}
}

func (f *historyFlags) run(command *cobra.Command, args []string) error {
	f.filter.Object = objectFilter(args)
	if err := errors.Join(f.output.check(), f.complete(command)); err != nil {
		return err
	}
	own, err := f.ownPolicies(command)
	if err != nil {
		return err
	}
	out := command.OutOrStdout()
	writer := render.History{Out: out, JSON: f.output.value == "json", Terminal: terminalOf(out)}
	writer.Width = min(writer.Width, historyWidth)
	live := newFollower(command, f.filter, writer)
	switch {
	case f.follow && slices.Equal(f.files, []string{"-"}) && f.openSearch == "":
		return live.followStdin()
	case f.follow && !f.readsPods():
		return errors.New("--follow reads the pods or standard input; for a file, run tail -F FILE | fieldwatch history --follow -f -")
	}
	start := time.Now().Add(-followOverlap)
	store, read, err := f.read(command, func(entry logs.FoundRecord) {
		if f.follow && entry.Time.After(start.Add(-followOverlap)) {
			live.printed[keyOf(entry)] = true
		}
	})
	if err != nil {
		return err
	}
	lines, input := report.History(store, read, f.filter, own)
	warn(command, render.Basis(&input)...)
	writer.ShowCluster = slices.ContainsFunc(lines, func(l report.Line) bool { return l.ClusterLabel() != lines[0].ClusterLabel() })
	if len(lines) == 0 && !f.follow {
		warn(command, render.EmptyHistory...)
	}
	err = writer.Write(lines)
	if err != nil || !f.follow {
		return cmp.Or(err, incomplete(read))
	}
	pods, err := f.pods()
	if err != nil {
		return err
	}
	return live.followPods(pods, start)
}
