package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/policies"
)

func newPolicyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "policy", Short: "List, show and validate policies", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(
		&cobra.Command{Use: "list", Short: "List the presets", Args: cobra.NoArgs, RunE: listPresets},
		&cobra.Command{
			Use:       "show NAME",
			Short:     "Print a preset as YAML, to edit or to apply",
			Args:      cobra.ExactArgs(1),
			ValidArgs: policies.Presets(),
			RunE:      showPolicy,
		},
		newValidateCommand(),
	)
	return command
}

func newValidateCommand() *cobra.Command {
	var files []string
	command := &cobra.Command{
		Use:   "validate FILE...|-",
		Short: "List every fault in files of policies and bindings",
		RunE: func(command *cobra.Command, args []string) error {
			if len(files)+len(args) == 0 {
				return errors.New("give a file to validate, or - for stdin")
			}
			return validatePolicies(command, append(files, args...))
		},
	}
	command.Flags().StringArrayVarP(&files, "filename", "f", nil, "a `file` to validate, as the arguments are (repeatable)")
	return command
}

func listPresets(command *cobra.Command, _ []string) error {
	table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "NAME\tOWNER")
	for _, name := range policies.Presets() {
		preset, err := policies.Load(name)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%s\n", name, preset[0].Annotations["kubernetes.io/description"])
	}
	return table.Flush()
}

func showPolicy(command *cobra.Command, args []string) error {
	loaded, err := policies.Load(args[0])
	if err != nil {
		return err
	}
	documents := make([]string, len(loaded))
	for i, policy := range loaded {
		encoded, err := yaml.Marshal(policy)
		if err != nil {
			return err
		}
		documents[i] = string(encoded)
	}
	_, err = io.WriteString(command.OutOrStdout(), strings.Join(documents, "---\n"))
	return err
}

func validatePolicies(command *cobra.Command, names []string) error {
	var faults []error
	for _, name := range names {
		faults = append(faults, readInput(command, name, func(source io.Reader) error {
			file, err := policies.Read(source)
			if err != nil {
				return fmt.Errorf("%s is not valid:\n%w", name, err)
			}
			for _, policy := range file.Policies {
				fmt.Fprintf(command.OutOrStdout(), "%s: FieldPolicy %s is valid\n", printable.Text(name), policy.Name)
				for _, warning := range policy.Warnings() {
					fmt.Fprintf(command.OutOrStdout(), "%s: warning: %s\n", printable.Text(name), printable.Text(warning))
				}
			}
			for _, binding := range file.Bindings {
				fmt.Fprintf(command.OutOrStdout(), "%s: FieldPolicyBinding %s is valid\n", printable.Text(name), binding.Name)
			}
			return nil
		}))
	}
	return errors.Join(faults...)
}

// readInput hands a file to read, or standard input for "-".
func readInput(command *cobra.Command, name string, read func(io.Reader) error) error {
	if name == "-" {
		return read(command.InOrStdin())
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return read(file)
}
