package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/revert"
	"github.com/fieldwatch/fieldwatch/internal/render"
)

type revertFlags struct {
	planFlags
	yes            bool
	saved, undoing string
}

func newRevertCommand() *cobra.Command {
	var f revertFlags
	command := &cobra.Command{
		Use:   "revert [KIND[/NAME]...]",
		Short: "Show the plan, ask, and apply it; the only command that changes an object",
		Long: "Revert what others wrote to managed objects. Each object is first saved in a new folder, from which --undo puts it back.\n" +
			"The exit code is 1 if any object was not reverted, and 2 if nothing was tried.",
		Example: "  fieldwatch revert --component shop -n shop --now\n" +
			"  fieldwatch revert --plan plan.json --yes\n" +
			"  fieldwatch revert --undo fieldwatch-saved.XXXXXX",
		RunE: f.run,
	}
	f.addTo(command, "text")
	command.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask; without a terminal, nothing is changed unless this is given")
	command.Flags().StringVar(&f.saved, "plan", "", "apply the plan that plan -o json has saved in this `file`, or - for stdin")
	command.Flags().StringVar(&f.undoing, "undo", "", "put back what a revert has saved in this `folder`")
	command.MarkFlagsMutuallyExclusive("plan", "undo")
	return command
}

func (f *revertFlags) run(command *cobra.Command, targets []string) error {
	var err error
	switch f.Accept, err = preview.ParseAcceptances(f.accept); {
	case err != nil:
		return err
	case command.Flags().Changed("undo"):
		return f.undo(command, targets)
	case command.Flags().Changed("plan"):
		return f.applySaved(command, targets)
	}
	f.IsNeverSaved = true
	f.keepsToOwnNamespace = true
	plans, client, err := f.plan(command, targets)
	if err != nil {
		return err
	}
	if err := writePlanText(command.OutOrStdout(), plans); err != nil {
		return err
	}
	if plans.Examined == 0 && len(plans.Plans) == 0 {
		return errors.New("no managed object matches, so nothing was tried")
	}
	if err := f.apply(command, client, plans); err != nil || !f.Now || !plans.LacksManifest() {
		return err
	}
	warn(command, "Without the owner's manifest, --now has no values to write, and those edits are still live. Give --base.")
	return exitCode(exitFindings)
}

func (f *revertFlags) applySaved(command *cobra.Command, targets []string) error {
	plans, err := readPlans(f.saved, command.InOrStdin())
	if err != nil {
		return fmt.Errorf("--plan %s: %w", f.saved, err)
	}
	var keys []cluster.Key
	for _, p := range plans.WithPatches() {
		keys = append(keys, p.Key())
	}
	client, err := f.connectFor(command, targets, plans.ClusterID, keys)
	if err == nil && !f.yes {
		err = writePlanText(command.OutOrStdout(), plans)
	}
	if err != nil {
		return err
	}
	return f.apply(command, client, plans)
}

func readPlans(path string, stdin io.Reader) (*plan.Plans, error) {
	if path == "-" {
		return plan.Read(stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return plan.Read(file)
}

func (f *revertFlags) apply(command *cobra.Command, client *cluster.Client, plans *plan.Plans) error {
	count := len(plans.WithPatches())
	if count == 0 {
		command.Println("There is nothing to patch.")
	} else if err := f.confirm(command, render.RevertQuestion(plans)); err != nil {
		return err
	}
	report := newOutcomeReport(command, render.Reverting, count)
	ctx, interrupt, stop := untilInterrupted(command.Context())
	defer stop()
	folder := revert.Writer{Cluster: client, Observer: report, Interrupt: interrupt, Accept: f.Accept}.Apply(ctx, plans, ".")
	report.progress.clear()
	warn(command, render.PlanFaults(plans)...)
	report.say(render.AfterRevert(plans, report.hasSucceeded)...)
	if folder != "" {
		report.say("To undo this, run: " + f.undoCommand(folder))
	}
	if report.failures > 0 || !plans.IsComplete() || slices.ContainsFunc(plans.Plans, func(p plan.Plan) bool { return p.IsUnfinished }) {
		return exitCode(exitFindings)
	}
	return nil
}

func (f *revertFlags) undo(command *cobra.Command, targets []string) error {
	folder, err := revert.Open(f.undoing)
	if err != nil {
		return fmt.Errorf("--undo: %w", err)
	}
	var keys []cluster.Key
	for _, saved := range folder.Saved {
		keys = append(keys, cluster.KeyOf(saved.Object))
	}
	client, err := f.connectFor(command, targets, folder.ClusterID, keys)
	if err == nil && !f.yes {
		err = render.UndoText(command.OutOrStdout(), folder)
	}
	if err != nil {
		return err
	}
	for _, key := range (revert.Writer{Cluster: client}).Overtaken(command.Context(), folder) {
		warn(command, render.OvertakenText(key))
	}
	if len(keys) == 0 {
		command.Println("The revert changed no object, so there is nothing to put back.")
	} else if err := f.confirm(command, "Put back "+printable.Count(len(keys), "object")+"?"); err != nil {
		return err
	}
	report := newOutcomeReport(command, render.Undoing, len(keys))
	ctx, interrupt, stop := untilInterrupted(command.Context())
	defer stop()
	revert.Writer{Cluster: client, Observer: report, Interrupt: interrupt, Accept: f.Accept}.Undo(ctx, folder)
	report.progress.clear()
	if report.failures > 0 {
		return exitCode(exitFindings)
	}
	return nil
}

// connectFor is for a plan or a folder, which is applied whole. It refuses whatever looks as if it narrowed that.
func (f *revertFlags) connectFor(command *cobra.Command, targets []string, clusterID string, keys []cluster.Key) (*cluster.Client, error) {
	idle := slices.Clone(targets)
	command.Flags().Visit(func(flag *pflag.Flag) {
		isInUse := slices.Contains([]string{"plan", "undo", "yes", "accept", "output", "show-values"}, flag.Name)
		if f.kubectl.set.Lookup(flag.Name) == nil && !isInUse {
			idle = append(idle, "--"+flag.Name)
		}
	})
	namespace := *f.kubectl.Namespace
	if slices.ContainsFunc(keys, func(key cluster.Key) bool {
		return namespace != "" && key.Namespace != "" && key.Namespace != namespace
	}) {
		idle = append(idle, "--namespace")
	}
	if len(idle) > 0 {
		return nil, fmt.Errorf("--plan and --undo take all that was saved, so leave out %s", strings.Join(idle, ", "))
	}
	config, err := f.kubectl.config("")
	if err != nil {
		return nil, err
	}
	client, err := cluster.Connect(config)
	if err != nil {
		return nil, err
	}
	return client, revert.CheckCluster(command.Context(), client, clusterID)
}

// undoCommand goes through sh, which needs no terminal to confirm, if it finds the same program.
func (f *revertFlags) undoCommand(folder string) string {
	words := []string{os.Args[0], "revert", "--undo", folder}
	if _, err := exec.LookPath(filepath.Base(os.Args[0])); err == nil {
		words = []string{"sh", "./" + filepath.Join(folder, "undo.sh")}
	}
	return printable.Command(append(words, f.kubectl.givenFlags()...)...)
}
