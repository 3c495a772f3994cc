package main

import (
	"bufio"
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/cluster/scan"
	"github.com/fieldwatch/fieldwatch/internal/records/auditlog"
	"github.com/fieldwatch/fieldwatch/internal/render"
)

type scanFlags struct {
	objectFlags
	clusterName string
	files       []string
	output      formatFlag
	exitCode    bool
	auditLog    auditLogFlag
}

func newScanCommand() *cobra.Command {
	var f scanFlags
	command := &cobra.Command{
		Use:   "scan [KIND[/NAME]...]",
		Short: "List the unexpected managers of every managed object",
		Long: "Read the metadata of every object in the cluster, or in saved files, and list who else holds fields of the managed ones.\n" +
			"The exit code is 2 if anything could not be read, 1 for findings under --exit-code, and 0 otherwise.",
		Example: "  fieldwatch scan\n  fieldwatch scan --audit-log audit.log\n" +
			"  fieldwatch scan deployment/api -n shop\n" +
			"  kubectl get deploy,svc -A -o yaml --show-managed-fields | fieldwatch scan -f -",
		RunE: f.run,
	}
	f.addTo(command)
	f.output.addTo(command, "table", "json")
	f.auditLog.addTo(command)
	addClusterNameFlag(command, &f.clusterName)
	command.Flags().StringArrayVarP(&f.files, "filename", "f", nil,
		"read this `file` or folder, or - for stdin, instead of a cluster (repeatable)")
	command.Flags().BoolVar(&f.exitCode, "exit-code", false, "exit with 1 if any managed object is not clean, and with 2 if none was found")
	return command
}

func (f *scanFlags) run(command *cobra.Command, targets []string) error {
	options, err := f.options(command, targets)
	if err := errors.Join(err, f.output.check(), f.auditLog.check(f.files...)); err != nil {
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
	options.Output = &render.ScanTable{Out: out, WithUsers: f.auditLog.isGiven()}
	if f.output.value == "json" {
		options.Output = scan.Records{Out: out}
	}
	progress := progressLine{}
	if f.output.value == "table" || !isTerminal(command.OutOrStdout()) {
		progress = newProgressLine(command)
	}
	options.Progress = progress.showReading

	result, auditLog, err := f.scanWithUsers(command, options)
	progress.clear()
	if err != nil {
		return err
	}
	if err := cmp.Or(options.Output.Finish(result), out.Flush()); err != nil {
		return err
	}
	if f.output.value == "json" {
		warn(command, render.ScanNotes(result)...)
	}
	return cmp.Or(result.Incomplete(f.output.value == "table"), auditFault(auditLog), f.verdict(result))
}

// scanWithUsers returns no summary without an audit log.
func (f *scanFlags) scanWithUsers(command *cobra.Command, options scan.Options) (*scan.Result, *auditlog.Summary, error) {
	if !f.auditLog.isGiven() {
		result, err := f.scan(command, options)
		return result, nil, err
	}
	audited := &scan.Audited{Output: options.Output}
	options.Output = audited
	result, err := f.scan(command, options)
	if err != nil {
		return nil, nil, err
	}
	options.Progress("the audit log", result.Objects)
	setGCPercent(200) // Nearly all of an event is garbage at once, beside a small heap.
	summary, err := audited.ReadLog(result, f.auditLog.paths, command.InOrStdin())
	result.CallersNotes = append(result.CallersNotes, render.AuditNotes(&summary)...)
	return result, &summary, err
}

func (f *scanFlags) scan(command *cobra.Command, options scan.Options) (*scan.Result, error) {
	if len(f.files) > 0 {
		setGCPercent(50) // All the objects are kept, and the default would let the heap grow to twice that.
		return scan.Files(f.files, command.InOrStdin(), options)
	}
	config, err := f.kubectl.config(", or -f to read saved files")
	if err != nil {
		return nil, err
	}
	config = cluster.Polite(config)
	client, err := cluster.Connect(config)
	if err != nil {
		return nil, err
	}
	notes, err := f.fitToCluster(command, client, config, &options)
	if err != nil {
		return nil, err
	}
	result, err := scan.Cluster(command.Context(), client, options)
	if err == nil {
		result.CallersNotes = notes
	}
	return result, err
}

func (f *scanFlags) verdict(result *scan.Result) error {
	switch {
	case f.exitCode && result.Managed == 0:
		return exitCode(exitTrouble)
	case f.exitCode && result.Clean < result.Managed:
		return exitCode(exitFindings)
	default:
		return nil
	}
}
