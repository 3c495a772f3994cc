package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldwatch/fieldwatch/internal/outlook"
	"github.com/fieldwatch/fieldwatch/internal/pattern"
	"github.com/fieldwatch/fieldwatch/internal/render"
	"github.com/fieldwatch/fieldwatch/internal/report"
)

var reportWriters = map[string]func(io.Writer, *report.Report) error{
	"text": render.Text, "csv": render.CSV, "html": render.HTML, "policy": render.Policies,
	"json": func(out io.Writer, r *report.Report) error { return render.JSON(out, r) },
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
	f.output.addTo(command, "text", "json", "csv", "html", "policy")
	command.Flags().StringArrayVar(&f.filter.Outlooks, "outlook", nil, "show only findings with this `outlook`")
	command.Flags().StringArrayVar(&f.rejudge.sources, "rejudge", nil, "mark the findings that this `policy`, a preset or a file, would quiet (repeatable)")
	completeFlag(command, "outlook", outlookNames)
	_ = command.RegisterFlagCompletionFunc("rejudge", completePolicy) // The flag is there.
	return command
}

func outlookNames() (names []string) {
	for _, meaning := range outlook.Meanings {
		names = append(names, string(meaning.Outlook))
	}
	return names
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
	f.files = files
	own, ownErr := f.policies.load()
	rejudge, rejudgeErr := f.rejudge.load()
	if err := errors.Join(ownErr, rejudgeErr, f.output.check(), f.parseTimes(), f.checkOutlooks()); err != nil {
		return err
	}
	setGCPercent(50) // Every record leaves an entry, and the default would let the heap grow to twice their size.
	store, read, err := f.read(command, nil)
	if err != nil {
		return err
	}
	format := f.output.value
	result := report.Build(store, read, report.Options{Filter: f.filter, Policies: own.all(), Rejudge: rejudge.all(), SkipLoneGroups: format != "json" && format != "html"})
	if format != "text" {
		warn(command, render.SkipNotes(read.Skips, read.Empty)...)
	}
	if format == "csv" && len(result.Findings) == 0 && result.Filtered {
		warn(command, "no finding matches the filters")
	}
	return reportWriters[format](command.OutOrStdout(), result)
}
