package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fieldwatch/fieldwatch/internal/records/auditlog"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/render"
)

type previewFlags struct {
	rehearsalFlags
	exitCode bool
	auditLog auditLogFlag
}

func newPreviewCommand() *cobra.Command {
	var f previewFlags
	command := &cobra.Command{
		Use:   "preview [KIND[/NAME]...]",
		Short: "Say whether the owner's next apply will fail, or undo someone's work",
		Long: "Rehearse the next upgrade of each release or application on a copy, and say what it would do to which fields.\n" +
			"It only reads and makes dry runs. Without --desired, it previews an upgrade that changes nothing in the manifests.",
		Example: "  fieldwatch preview\n" +
			"  helm template shop ./chart -n shop | fieldwatch preview --component shop -n shop --desired - --exit-code\n" +
			"  fieldwatch preview --component shop -n shop --method server-side",
		RunE: f.run,
	}
	f.addTo(command)
	return command
}

func (f *previewFlags) addTo(command *cobra.Command) {
	f.rehearsalFlags.addTo(command, "text", "json")
	f.auditLog.addTo(command)
	command.Flags().BoolVar(&f.exitCode, "exit-code", false,
		"exit with 1 if a run fails, destroys or undoes something, and else with 2 if one is unknown")
}

func (f *previewFlags) run(command *cobra.Command, targets []string) error {
	if err := f.auditLog.check(slices.Concat(f.desired, f.files)...); err != nil {
		return err
	}
	r, err := f.prepare(command, targets)
	if err != nil {
		return err
	}
	return f.preview(command, r)
}

func (f *previewFlags) preview(command *cobra.Command, r *rehearsing) error {
	previews, err := preview.Make(command.Context(), r.client, r.options)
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
	out := command.OutOrStdout()
	if f.output.value == "json" {
		err = render.PreviewJSON(out, previews)
	} else {
		err = render.PreviewText(out, previews, terminalOf(out))
	}
	switch verdict := previews.Verdict(); {
	case err != nil:
		return err
	case f.exitCode && verdict.Compare(preview.Undoes) <= 0:
		return exitCode(exitFindings)
	case len(previews.Gaps) > 0:
		return errors.New("the preview is incomplete")
	case f.exitCode && verdict == preview.Unknown:
		return exitCode(exitTrouble)
	default:
		return auditFault(auditLog)
	}
}
