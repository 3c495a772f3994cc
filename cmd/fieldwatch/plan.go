package main

import (
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fieldwatch/fieldwatch/internal/plan"
	"github.com/fieldwatch/fieldwatch/internal/render"
)

type planFlags struct {
	objectFlags
	managers, desired []string
	output            formatFlag
}

var planFormats = map[string]func(io.Writer, *plan.Plans) error{
	"text":   plan.Text,
	"json":   func(out io.Writer, plans *plan.Plans) error { return render.JSON(out, plans) },
	"script": plan.Script,
}

func newPlanCommand() *cobra.Command {
	var f planFlags
	command := &cobra.Command{
		Use:   "plan [KIND[/NAME]...]",
		Short: "Print patches that let the owner revert what others wrote",
		Long: "Work out a patch for each managed object in which others hold fields, and say what the owner's next apply will then do.\n" +
			"It only reads and makes dry runs. The exit code is 2 if any object could not be planned for.",
		Example: "  helm get manifest shop -n shop | fieldwatch plan --policy helm -n shop --desired -\n" +
			"  fieldwatch plan deployment/api -n kyma-system --manager kubectl-edit -o script > revert.sh",
		RunE: f.run,
	}
	f.addTo(command)
	f.output.addTo(command, "text", "json", "script")
	command.Flags().StringArrayVar(&f.managers, "manager", nil, "plan only for this `manager`'s fields; takes * (repeatable)")
	command.Flags().StringArrayVar(&f.desired, "desired", nil, "plan for the owner's manifests in this `file` or folder, or - for stdin (repeatable)")
	return command
}

func (f *planFlags) run(command *cobra.Command, targets []string) error {
	scanOptions, err := f.options(targets)
	options := plan.Options{Scan: scanOptions, Managers: f.managers}
	var desiredErr error
	if len(f.desired) > 0 {
		options.Desired, desiredErr = plan.ReadManifests(f.desired, command.InOrStdin())
	}
	config, configErr := f.kubectl.config("")
	if err := errors.Join(err, f.output.check(), desiredErr, configErr); err != nil {
		return err
	}
	if options.DefaultNamespace, _, err = f.kubectl.ToRawKubeConfigLoader().Namespace(); err != nil {
		return err
	}
	plans, err := plan.Make(command.Context(), config, options)
	if err != nil {
		return err
	}
	if err := planFormats[f.output.value](command.OutOrStdout(), plans); err != nil {
		return err
	}
	faults := plans.Faults()
	if f.output.value == "script" {
		warn(command, slices.Concat(faults, plans.Notes)...)
	}
	if len(faults) > 0 {
		return errors.New("the plan is incomplete")
	}
	return nil
}
