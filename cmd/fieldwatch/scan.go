package main

import (
	"bufio"
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fieldwatch/fieldwatch/internal/scan"
)

type scanFlags struct {
	objectFlags
	clusterName string
	files       []string
	output      formatFlag
	exitCode    bool
}

func newScanCommand() *cobra.Command {
	var f scanFlags
	command := &cobra.Command{
		Use:   "scan [KIND[/NAME]...]",
		Short: "List the unexpected managers of every managed object",
		Long: "Read the metadata of every object in the cluster, or in saved files, and list who else holds fields of the managed ones.\n" +
			"The exit code is 2 if anything could not be read, 1 for findings under --exit-code, and 0 otherwise.",
		Example: "  fieldwatch scan --policy auto\n  fieldwatch scan deployment/api -n kyma-system\n" +
			"  kubectl get deploy,svc -A -o yaml --show-managed-fields | fieldwatch scan -f -",
		RunE: f.run,
	}
	f.addTo(command, defaultPolicy)
	f.output.addTo(command, "table", "json")
	addClusterNameFlag(command, &f.clusterName)
	command.Flags().StringArrayVarP(&f.files, "filename", "f", nil, "read this `file` or folder, or - for stdin, instead of a cluster (repeatable)")
	command.Flags().BoolVar(&f.exitCode, "exit-code", false, "exit with 1 if any managed object is not clean")
	return command
}

func (f *scanFlags) run(command *cobra.Command, targets []string) error {
	options, err := f.options(command, targets)
	if err := errors.Join(err, f.output.check()); err != nil {
		return err
	}
	if len(f.files) > 0 {
		warnIfGiven(command, "with -f, which reads no cluster", f.kubectl.connectionFlagNames()...)
	}
	if f.output.value != "json" {
		warnIfGiven(command, "without -o json", "cluster-name")
	}
	options.Cluster = f.clusterName
	out := bufio.NewWriter(command.OutOrStdout())
	options.Output = &scan.Table{Out: out}
	if f.output.value == "json" {
		options.Output = scan.Records{Out: out}
	}
	progress := progressLine{}
	if f.output.value == "table" || !isTerminal(command.OutOrStdout()) {
		progress = newProgressLine(command)
	}
	options.Progress = progress.showReading

	summary, err := f.scan(command, options)
	progress.clear()
	if err != nil {
		return err
	}
	if err := cmp.Or(options.Output.Finish(summary), out.Flush()); err != nil {
		return err
	}
	if f.output.value == "json" {
		warn(command, summary.Notes()...)
	}
	return f.verdict(summary)
}

func (f *scanFlags) scan(command *cobra.Command, options scan.Options) (*scan.Run, error) {
	if len(f.files) > 0 {
		setGCPercent(50) // All the objects are kept, and the default would let the heap grow to twice that.
		return scan.Files(f.files, command.InOrStdin(), options)
	}
	config, err := f.kubectl.config(", or -f to read saved files")
	if err != nil {
		return nil, err
	}
	notes := slices.Concat(f.narrowToOwnNamespace(command.Context(), config, &options), f.noteOnInstalled(command, config))
	run, err := scan.Cluster(command.Context(), config, options)
	if err == nil {
		run.CallersNotes = notes
	}
	return run, err
}

func (f *scanFlags) verdict(summary *scan.Run) error {
	if err := summary.Incomplete(); err != nil {
		return err
	}
	if f.exitCode && summary.Clean < summary.Managed {
		return exitCode(exitFindings)
	}
	return nil
}
