package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/cluster/scan"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/runs"
	"github.com/fieldwatch/fieldwatch/internal/render"
	"github.com/fieldwatch/fieldwatch/policies"
)

// rehearsalFlags are shared by preview and plan.
type rehearsalFlags struct {
	objectFlags
	desired, files []string
	method         string
	output         formatFlag
	showValues     bool
}

// rehearsing is what those flags come to.
type rehearsing struct {
	client   *cluster.Client
	options  runs.Options
	progress progressLine
	// notes say what was assumed where a flag was left out.
	notes []string
}

func methodNames() (names []string) {
	for _, method := range policies.Methods() {
		names = append(names, string(method))
	}
	return names
}

func (f *rehearsalFlags) addTo(command *cobra.Command, formats ...string) {
	f.objectFlags.addTo(command)
	f.output.addTo(command, formats...)
	flags := command.Flags()
	flags.StringArrayVar(&f.desired, "desired", nil, "the owner's next manifests: a `file`, a folder, or - for stdin (repeatable)")
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "the same as --desired `file`")
	flags.StringVar(&f.method, "method", "",
		"the `method` by which the owner applies, whatever the evidence says: "+strings.Join(methodNames(), ", "))
	flags.BoolVar(&f.showValues, "show-values", false,
		"show variables, arguments, annotations and other free text, as is the default on a terminal outside CI")
	completeFlag(command, "method", methodNames)
}

func (f *rehearsalFlags) prepare(command *cobra.Command, targets []string) (*rehearsing, error) {
	r := &rehearsing{progress: newProgressLine(command), options: runs.Options{Method: policies.Method(f.method)}}
	r.options.ShowsValues = f.showsValues(command)
	var scanErr, desiredErr, methodErr error
	r.options.Scan, scanErr = f.options(command, targets)
	f.desired = append(f.desired, f.files...)
	if len(f.desired) > 0 {
		r.options.Desired, desiredErr = runs.ReadDesired(f.desired, command.InOrStdin())
	}
	if f.method != "" && !slices.Contains(methodNames(), f.method) {
		methodErr = fmt.Errorf("unknown --method %q; use %s", f.method, strings.Join(methodNames(), ", "))
	}
	config, configErr := f.kubectl.config("")
	err := errors.Join(scanErr, f.output.check(), methodErr, desiredErr, configErr)
	if err != nil {
		return nil, err
	}
	config = cluster.Polite(config)
	r.options.DefaultNamespace, _, err = f.kubectl.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return nil, err
	}
	r.client, err = cluster.Connect(config)
	if err != nil {
		return nil, err
	}
	if r.notes, err = f.fitToCluster(command, r.client, config, &r.options.Scan); err != nil {
		return nil, err
	}
	r.options.Scan.Progress = r.progress.showReading
	r.options.Progress = func(done, total int) { r.progress.show(fmt.Sprintf("rehearsed %d of %d objects", done, total)) }
	return r, nil
}

func (f *rehearsalFlags) showsValues(command *cobra.Command) bool {
	if command.Flags().Changed("show-values") {
		return f.showValues
	}
	_, isCI := os.LookupEnv("CI")
	return isTerminal(command.OutOrStdout()) && !isCI
}

// allNotes puts a result's own notes between those on its scan and those on the flags.
func (r *rehearsing) allNotes(result *scan.Result, own []reason.Reason) []string {
	return slices.Concat(render.SurveyNotes(result, r.options.Desired != nil), render.Sentences(own), r.notes)
}
