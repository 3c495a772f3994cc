package main

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fieldwatch/fieldwatch/internal/records/auditlog"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/render"
	"github.com/fieldwatch/fieldwatch/policies"
)

type previewFlags struct {
	rehearsalFlags
	gateFlags
	all, diff bool
	// place is what a comment is about, as far as the flags say.
	place    render.Place
	auditLog auditLogFlag
}

var previewFormats = map[string]func(io.Writer, *preview.Previews, render.PreviewView) error{
	"text":     render.PreviewText,
	"markdown": render.PreviewMarkdown,
	"json": func(out io.Writer, previews *preview.Previews, _ render.PreviewView) error {
		return render.PreviewJSON(out, previews)
	},
}

func newPreviewCommand() *cobra.Command {
	var f previewFlags
	command := &cobra.Command{
		Use:   "preview [KIND[/NAME]...]",
		Short: "Say whether the owner's next apply will fail, or undo someone's work",
		Long: "Rehearse the next upgrade of each release or application on a copy, and say what it would do to which fields.\n" +
			"It only reads and makes dry runs. Without --desired, it previews an upgrade that changes nothing in the manifests.",
		Example: "  fieldwatch preview\n" +
			"  fieldwatch preview --fail-on leaves\n" +
			"  kustomize build . | fieldwatch preview --desired - --exit-code\n" +
			"  fieldwatch preview --component shop -n shop --method server-side",
		RunE: f.run,
	}
	f.addTo(command)
	return command
}

func (f *previewFlags) addTo(command *cobra.Command) {
	f.rehearsalFlags.addTo(command, "text", "json", "markdown")
	f.auditLog.addTo(command)
	f.gateFlags.addTo(command)
	command.Flags().BoolVar(&f.all, "all", false, "list every field of every update")
	command.Flags().BoolVar(&f.diff, "diff", false, "add a unified diff of each object's YAML, as is the default with -o markdown")
}

func (f *previewFlags) run(command *cobra.Command, targets []string) error {
	if err := errors.Join(f.checkGate(command), f.auditLog.check(slices.Concat(f.desired, f.files, f.base)...)); err != nil {
		return err
	}
	r, err := f.prepare(command, targets)
	if err != nil {
		return err
	}
	f.place = render.Place{Component: f.component, Namespace: r.options.Scan.Namespace}
	gate := f.newGate()
	gate.Forcing = "--method=" + string(policies.ServerSideForced)
	hasCredential := command.Flags().Changed("token") || command.Flags().Changed("password")
	if !hasCredential && !slices.ContainsFunc(slices.Concat(f.desired, f.base), isReadOnce) {
		gate.Command = os.Args
	}
	return f.preview(command, r, gate)
}

func (f *previewFlags) preview(command *cobra.Command, r *rehearsing, gate *render.Gate) error {
	options := preview.Options{Options: r.options, Accept: f.acceptances, AllowsUnvalidated: f.allowsUnvalidated}
	options.Diffs = f.diff || (f.output.value == "markdown" && !command.Flags().Changed("diff"))
	options.KeepsApplies = f.exitCode && f.output.value != "json"
	previews, err := preview.Make(command.Context(), r.client, options)
	r.progress.clear()
	if err != nil {
		return err
	}
	previews.Notes = r.allNotes(previews.Scan, previews.Remarks)
	var auditLog *auditlog.Summary
	if f.auditLog.isGiven() {
		auditLog = new(previews.AddUsers(f.auditLog.paths, command.InOrStdin()))
		previews.Notes = append(previews.Notes, render.AuditNotes(auditLog)...)
	}
	view := render.PreviewView{Terminal: terminalOf(command.OutOrStdout()), All: f.all, Place: f.place}
	view.Place.Context = f.kubectl.contextName()
	view.Place.Server = f.kubectl.server()
	threshold := preview.Verdict(f.failOn)
	if f.exitCode {
		gate.Reverts = f.rehearseReverts(command, r, previews, gate.Threshold)
		view.Gate = gate
	}
	switch err := previewFormats[f.output.value](command.OutOrStdout(), previews, view); {
	case err != nil:
		return err
	case f.exitCode && previews.Gate(threshold) == preview.Shut:
		return exitCode(exitFindings)
	case len(previews.Gaps) > 0:
		return errors.New("the preview is incomplete")
	case f.exitCode && previews.Gate(threshold) == preview.Undecided:
		return exitCode(exitTrouble)
	default:
		return auditFault(auditLog)
	}
}
