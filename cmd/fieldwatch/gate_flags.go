package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/render"
)

// gateFlags say what a preview's exit code rests on.
type gateFlags struct {
	exitCode          bool
	failOn            string
	accept            []string
	allowsUnvalidated bool
	// acceptances are set by checkGate.
	acceptances []preview.Acceptance
}

func (f *gateFlags) addTo(command *cobra.Command) {
	command.Flags().BoolVar(&f.exitCode, "exit-code", false,
		"exit with 1 if a run fails, destroys or undoes something, and else with 2 if one is unknown")
	command.Flags().StringVar(&f.failOn, "fail-on", string(preview.Undoes),
		"the mildest `verdict` that gives exit code 1: "+strings.Join(thresholdNames(), ", ")+"; implies --exit-code")
	command.Flags().StringArrayVar(&f.accept, "accept", nil,
		"pass the findings about `KIND/NAME[:PATH]`, or about component/NAME as a whole, but no failure; takes * (repeatable)")
	command.Flags().BoolVar(&f.allowsUnvalidated, "allow-unvalidated", false, "pass the changes for which you may not make a dry run")
	completeFlag(command, "fail-on", thresholdNames)
}

func thresholdNames() []string { return namesOf(preview.Thresholds) }

func (f *gateFlags) checkGate(command *cobra.Command) error {
	f.exitCode = f.exitCode || command.Flags().Changed("fail-on")
	if !slices.Contains(preview.Thresholds, preview.Verdict(f.failOn)) {
		return fmt.Errorf("unknown --fail-on %q; use %s", f.failOn, strings.Join(thresholdNames(), ", "))
	}
	var err error
	f.acceptances, err = preview.ParseAcceptances(f.accept)
	return err
}

// newGate has what the remedies of any preview share.
func (f *previewFlags) newGate() *render.Gate {
	threshold := preview.Verdict(f.failOn)
	if threshold == preview.Updates {
		threshold = preview.Undoes // An update needs no remedy.
	}
	return &render.Gate{Threshold: threshold, Program: os.Args[0], Connection: f.kubectl.givenFlags()}
}
