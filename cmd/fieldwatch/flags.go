package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/policies"
)

// optInSelector is the chart's default for namespaces and for objects.
const optInSelector = policies.OptInLabel + "=enabled"

func addClusterNameFlag(command *cobra.Command, name *string) {
	command.Flags().StringVar(name, "cluster-name", "", "the `name` to put in each record's cluster key")
}

// parseOptIn reads a selector of the chart's, where an empty one opts nothing in.
func parseOptIn(flag, text string) (labels.Selector, error) {
	if text == "" {
		return labels.Nothing(), nil
	}
	selector, err := labels.Parse(text)
	if err != nil {
		return labels.Nothing(), fmt.Errorf("--%s: %w", flag, err)
	}
	return selector, nil
}

// formatFlag is -o. The first of its formats is the default, and the one for people.
type formatFlag struct {
	value   string
	formats []string
}

func (f *formatFlag) addTo(command *cobra.Command, formats ...string) {
	f.formats = formats
	command.Flags().StringVarP(&f.value, "output", "o", formats[0], "the `format`: "+strings.Join(formats, ", "))
	completeFlag(command, "output", func() []string { return formats })
}

// check takes text and table for one another, because kubectl's users know the one, and Helm's the other.
func (f *formatFlag) check() error {
	if f.value == "text" || f.value == "table" {
		f.value = f.formats[0]
	}
	if !slices.Contains(f.formats, f.value) {
		return fmt.Errorf("unknown output format %q; use %s", f.value, strings.Join(f.formats, ", "))
	}
	return nil
}

// namesOf spells the values that a flag takes.
func namesOf[Value ~string](values []Value) (names []string) {
	for _, value := range values {
		names = append(names, string(value))
	}
	return names
}

// warnIfGiven names each of the flags that was given, when the caller knows that it has no effect.
func warnIfGiven(command *cobra.Command, when string, flags ...string) {
	for _, flag := range flags {
		if command.Flags().Changed(flag) {
			warn(command, "--"+flag+" has no effect "+when+".")
		}
	}
}

// warn writes notes that the output has no place for.
func warn(command *cobra.Command, notes ...string) {
	for _, note := range notes {
		command.PrintErrln("fieldwatch:", printable.Text(note))
	}
}

// givenWords spells those of some flags that were given.
func givenWords(flags *pflag.FlagSet, names ...string) (words []string) {
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !flags.Changed(name) }) {
		value := flags.Lookup(name).Value
		values := []string{value.String()}
		if list, isList := value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		for _, value := range values {
			words = append(words, "--"+name+"="+value)
		}
	}
	return words
}
