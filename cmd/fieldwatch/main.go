// Command fieldwatch shows who writes to the objects that a controller manages.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldwatch/fieldwatch/internal/printable"
)

// version is set by the linker in `make build` and `make dist`.
var version string

// The exit codes, as those of diff.
const (
	exitFindings = 1
	exitTrouble  = 2
)

// exitCode ends the program with nothing more to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func main() {
	os.Exit(run(context.Background(), newRootCommand(os.Args[0])))
}

func run(ctx context.Context, root *cobra.Command) int {
	err := root.ExecuteContext(ctx)
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		// Cobra indents its suggestions with tabs.
		root.PrintErrln("fieldwatch:", printable.Lines(strings.ReplaceAll(err.Error(), "\n\t", "\n  ")))
		return exitTrouble
	}
	return 0
}

func newRootCommand(program string) *cobra.Command {
	root := &cobra.Command{
		Use:           "fieldwatch",
		Short:         "Show who writes to the objects that a controller manages, and to which fields",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	if strings.HasPrefix(filepath.Base(program), "kubectl_complete-") {
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
	}
	if strings.HasPrefix(filepath.Base(program), "kubectl") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl fieldwatch"}
	}
	addGroup(root, "Watch writes as they happen:", newServeCommand(), newDoctorCommand(), newPolicyCommand())
	addGroup(root, "See who changed what:", newScanCommand(), newHistoryCommand(), newReportCommand())
	addGroup(root, "Check the owner's next run:", newHelmCommand(), newPreviewCommand())
	addGroup(root, "Take edits back:", newPlanCommand(), newRevertCommand())
	root.AddCommand(newVersionCommand(), newOptionsTopic())
	wrapFlagsInHelp(root)
	return root
}

// setGCPercent leaves the user's own setting alone.
func setGCPercent(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			shown := version
			if build, ok := debug.ReadBuildInfo(); ok && shown == "" {
				shown = build.Main.Version
			}
			platform := runtime.GOOS + "/" + runtime.GOARCH
			_, err := fmt.Fprintf(command.OutOrStdout(), "fieldwatch %s (%s, %s)\n", shown, runtime.Version(), platform)
			return err
		},
	}
}
