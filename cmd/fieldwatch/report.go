package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/report"
)

func newReportCommand() *cobra.Command {
	var own policyFlags
	var output string
	command := &cobra.Command{
		Use:   "report FILE...|-",
		Short: "Sum up logged records, and say what reverting each finding would mean",
		Long:  "Read the records of serve and scan, from any number of clusters and in any order. Other lines are skipped and counted.",
		Example: "  kubectl -n fieldwatch logs -l app.kubernetes.io/name=fieldwatch --tail=-1 > writes.log\n" +
			"  fieldwatch scan -o json > scan.log\n  fieldwatch report writes.log scan.log -o html > report.html",
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, names []string) error {
			if err := checkFormat(output, "text", "json", "html", "policy"); err != nil {
				return err
			}
			result, err := readReport(command, names, &own)
			if err != nil {
				return err
			}
			if output != "text" && result.Input.Skipped > 0 {
				command.PrintErrln("fieldwatch: skipped", printable.Count(result.Input.Skipped, "line"))
			}
			return map[string]func(io.Writer) error{
				"text": result.WriteText, "json": result.WriteJSON, "html": result.WriteHTML, "policy": result.WritePolicies,
			}[output](command.OutOrStdout())
		},
	}
	command.Flags().StringVarP(&output, "output", "o", "text", "the `format`: text, json, html, or policy for the policies with the proposed rules")
	command.Flags().StringArrayVar(&own.sources, "policy", nil, "a policy `file` for proposed rules to extend; the presets are known (repeatable)")
	return command
}

func readReport(command *cobra.Command, names []string, own *policyFlags) (*report.Report, error) {
	loaded, err := own.load()
	if err != nil {
		return nil, err
	}
	tally, err := report.NewTally(loaded...)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := readInput(command, name, tally.Read); err != nil {
			return nil, err
		}
	}
	result := tally.Report()
	if in := result.Input; in.Records == 0 && in.Skipped > 0 {
		return nil, fmt.Errorf("found no record; give uncompressed logs with one JSON record a line. %s", strings.Join(in.Gaps(), " "))
	}
	return result, nil
}
