package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
	"github.com/fieldwatch/fieldwatch/internal/records/logs"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
	"github.com/fieldwatch/fieldwatch/internal/records/report"
	"github.com/fieldwatch/fieldwatch/internal/render"
)

var reportWriters = map[string]func(io.Writer, *report.Report) error{
	"text":   func(out io.Writer, r *report.Report) error { return terminalOf(out).Report(out, r) },
	"json":   func(out io.Writer, r *report.Report) error { return render.JSON(out, r) },
	"csv":    render.CSV,
	"html":   render.HTML,
	"policy": render.Policies,
	"values": render.Values,
}

type reportFlags struct {
	sourceFlags
	rejudge policyFlags
	output  formatFlag
}

func newReportCommand() *cobra.Command {
	var f reportFlags
	command := &cobra.Command{
		Use:   "report [FILE|DIR|-]...",
		Short: "Sum up logged records, and say what will become of each finding",
		Long: "Read the records of serve and scan, from any number of clusters and in any order, however a log store has wrapped them.\n" +
			"With no file and no --opensearch, read fieldwatch's pods in the current cluster.",
		Example: "  fieldwatch scan -o json > scan.log\n  fieldwatch report writes.log scan.log -o html > report.html\n" +
			"  fieldwatch report --opensearch https://logs.example.com:9200/fieldwatch-* --since 7d --outlook fight",
		RunE: f.run,
	}
	f.addTo(command)
	f.output.addTo(command, "text", "json", "csv", "html", "policy", "values")
	command.Flags().StringArrayVar(&f.filter.Outlooks, "outlook", nil,
		"show only findings with this `outlook`, or those that are open or closed")
	command.Flags().StringArrayVar(&f.rejudge.sources, "rejudge", nil,
		"mark the findings that this `policy`, a preset or a file, would quiet (repeatable)")
	completeFlag(command, "outlook", outlookNames)
	_ = command.RegisterFlagCompletionFunc("rejudge", completePolicy) // The flag is there.
	return command
}

func outlookNames() (names []string) {
	for _, meaning := range outlook.Meanings {
		names = append(names, string(meaning.Outlook))
	}
	return append(names, report.Open, report.Closed)
}

func (f *reportFlags) checkOutlooks() error {
	for _, wanted := range f.filter.Outlooks {
		if !slices.ContainsFunc(outlookNames(), func(name string) bool { return pattern.Matches(wanted, name) }) {
			return fmt.Errorf("unknown outlook %q; use %s", wanted, strings.Join(outlookNames(), ", "))
		}
	}
	return nil
}

func (f *reportFlags) run(command *cobra.Command, files []string) error {
	f.files = append(f.files, files...)
	rejudge, rejudgeErr := f.rejudge.load()
	if err := errors.Join(rejudgeErr, f.output.check(), f.complete(command), f.checkOutlooks()); err != nil {
		return err
	}
	own, err := f.ownPolicies(command)
	if err != nil {
		return err
	}
	setGCPercent(50) // Every record leaves an entry, and the default would let the heap grow to twice their size.
	store, read, err := f.read(command, nil)
	if err != nil {
		return err
	}
	format := f.output.value
	result := report.Build(store, read, report.Options{
		Filter:         f.filter,
		Policies:       own,
		Rejudge:        rejudge.all(),
		SkipLoneGroups: format != "json" && format != "html",
	})
	f.warnAbout(command, result, read)
	return cmp.Or(reportWriters[format](command.OutOrStdout(), result), incomplete(read))
}

// warnAbout says what the output has no place for, or what a user would not see in a file.
func (f *reportFlags) warnAbout(command *cobra.Command, result *report.Report, read logs.Result) {
	switch f.output.value {
	case "text":
	case "json", "html":
		warn(command, render.ReadNotes(read)...)
	default:
		warnIfGiven(command, "with -o "+f.output.value, "rejudge")
		warn(command, render.Basis(&result.Input)...)
		if len(result.Findings) == 0 && result.Filtered {
			warn(command, "no finding matches the filters")
		}
	}
}
