package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// wrapFlagsInHelp fits each command's table of flags into the terminal.
// A usage template could do that too, but would keep the linker from dropping unused code.
func wrapFlagsInHelp(root *cobra.Command) {
	usualHelp := root.HelpFunc()
	root.SetHelpFunc(func(command *cobra.Command, arguments []string) {
		out := command.OutOrStdout()
		var help strings.Builder
		command.SetOut(&help)
		usualHelp(command, arguments)
		command.SetOut(out)
		flags := command.LocalFlags()
		fmt.Fprint(out, strings.Replace(help.String(), flags.FlagUsages(), flags.FlagUsagesWrapped(terminalOf(out).Width), 1))
	})
}

// keepOutOfHelp leaves the list of the connection flags to the help topic.
func (k kubectlFlags) keepOutOfHelp(command *cobra.Command) {
	usualUsage := command.UsageFunc()
	command.SetUsageFunc(func(command *cobra.Command) error {
		for _, flag := range k.connectionFlags() {
			flag.Hidden = true // Hidden from the start, they would not be completed.
		}
		err := usualUsage(command)
		command.Printf("\nUse \"%s help options\" for the connection flags, such as --context.\n", command.Root().DisplayName())
		return err
	})
}

func newOptionsTopic() *cobra.Command {
	flags := newKubectlFlags()
	flags.define()
	flags.set.Lookup("namespace").Hidden = true
	return &cobra.Command{
		Use:   "options",
		Short: "The flags that say how to connect to a cluster, as in kubectl",
		Long: "These flags of kubectl's work with doctor, scan, history, report, preview, plan and revert:\n\n" +
			flags.set.FlagUsagesWrapped(terminalOf(os.Stdout).Width),
	}
}
