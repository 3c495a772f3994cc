package main

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/render"
)

type planFlags struct {
	rehearsalFlags
	plan.Choice
	accept []string
}

var planFormats = map[string]func(io.Writer, *plan.Plans) error{
	"text":   writePlanText,
	"json":   render.PlanJSON,
	"script": render.PlanScript,
}

// writePlanText keeps each field on one line in a pipe, for grep.
func writePlanText(out io.Writer, plans *plan.Plans) error {
	width := math.MaxInt
	if isTerminal(out) {
		width = terminalOf(out).Width
	}
	return render.PlanText(out, plans, width)
}

func newPlanCommand() *cobra.Command {
	var f planFlags
	command := &cobra.Command{
		Use:   "plan [KIND[/NAME]...]",
		Short: "Print patches that let the owner revert what others wrote",
		Long: "Work out a patch for each managed object that others have edited, " +
			"and say what the owner's next apply does without it and with it.\n" +
			"It only reads and makes dry runs. The exit code is 2 if any object could not be planned for.",
		Example: "  fieldwatch plan --component shop -n shop\n" +
			"  fieldwatch plan deployment/api -n kyma-system --base module.yaml --keep .spec.replicas -o script > revert.sh",
		RunE: f.run,
	}
	f.addTo(command, "text", "json", "script")
	return command
}

func (f *planFlags) addTo(command *cobra.Command, formats ...string) {
	f.rehearsalFlags.addTo(command, formats...)
	command.Flags().StringArrayVar(&f.Managers, "manager", nil,
		"plan only for this `manager`'s fields; takes *; the exact name also lifts their protection (repeatable)")
	command.Flags().StringArrayVar(&f.Keep, "keep", nil,
		"leave the field at this `path`, and all below it, out of the patch; takes * (repeatable)")
	command.Flags().StringArrayVar(&f.Only, "only", nil, "revert only the field at this `path`, and all below it; takes * (repeatable)")
	command.Flags().BoolVar(&f.Additions, "additions", false,
		"also remove the fields that others have added, and that the owner does not send")
	command.Flags().StringArrayVar(&f.accept, "accept", nil, "revert `KIND/NAME` even if that loses data; takes * (repeatable)")
	command.Flags().Lookup("all-namespaces").Usage = "take all namespaces; without it, a revert or a named object keeps to that of the context"
	command.Flags().BoolVar(&f.Now, "now", false, "write the owner's values at once, and do not wait for its next run")
}

func (f *planFlags) plan(command *cobra.Command, targets []string) (*plan.Plans, *cluster.Client, error) {
	r, err := f.prepare(command, targets)
	if err != nil {
		return nil, nil, err
	}
	plans, err := plan.Make(command.Context(), r.client, plan.Options{Options: r.options, Choice: f.Choice})
	r.progress.clear()
	if err != nil {
		return nil, nil, err
	}
	plans.Notes = r.allNotes(plans.Scan, plans.Remarks)
	return plans, r.client, nil
}

func (f *planFlags) run(command *cobra.Command, targets []string) error {
	var err error
	if f.Accept, err = preview.ParseAcceptances(f.accept); err != nil {
		return err
	}
	f.keepsToOwnNamespace = slices.ContainsFunc(targets, func(target string) bool { return strings.Contains(target, "/") })
	plans, _, err := f.plan(command, targets)
	if err != nil {
		return err
	}
	if f.output.value == "text" && len(plans.WithPatches()) > 0 {
		arguments := "the same arguments"
		if !f.keepsToOwnNamespace && !f.allNamespaces && *f.kubectl.Namespace == "" {
			arguments += " and -A"
		}
		plans.Notes = append(plans.Notes, "Nothing was changed. `fieldwatch revert`, with "+arguments+", applies the plan.")
	}
	if err := planFormats[f.output.value](command.OutOrStdout(), plans); err != nil {
		return err
	}
	if f.output.value == "script" {
		warn(command, slices.Concat(render.PlanFaults(plans), plans.Notes)...)
	}
	if !plans.IsComplete() {
		return errors.New("the plan is incomplete")
	}
	return nil
}
