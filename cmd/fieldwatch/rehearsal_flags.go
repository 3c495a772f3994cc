package main

import (
	"cmp"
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
	desired, files, base []string
	// keepsToOwnNamespace makes the context's namespace the default, as it is for kubectl.
	keepsToOwnNamespace bool
	method              string
	output              formatFlag
	showValues          bool
}

// rehearsing is what those flags come to.
type rehearsing struct {
	client   *cluster.Client
	options  runs.Options
	progress progressLine
	// notes say what was assumed where a flag was left out.
	notes []string
}

func methodNames() []string { return namesOf(policies.Methods()) }

func (f *rehearsalFlags) addTo(command *cobra.Command, formats ...string) {
	f.objectFlags.addTo(command)
	f.output.addTo(command, formats...)
	flags := command.Flags()
	flags.StringArrayVar(&f.desired, "desired", nil, "the owner's next manifests: a `file`, a folder, or - for stdin (repeatable)")
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "the same as --desired `file`")
	flags.StringArrayVar(&f.base, "base", nil,
		"the manifests that the owner has now, such as the base branch's: a `file`, a folder, or - for stdin (repeatable)")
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
	desiredErr = f.readManifests(command, &r.options)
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
	f.narrowToContext(r)
	r.client, err = cluster.Connect(config)
	if err != nil {
		return nil, err
	}
	notes, err := f.fitToCluster(command, r.client, config, &r.options.Scan)
	if err != nil {
		return nil, err
	}
	r.notes = append(r.notes, notes...)
	r.options.Scan.Progress = r.progress.showReading
	r.options.Progress = func(done, total int) { r.progress.show(fmt.Sprintf("rehearsed %d of %d objects", done, total)) }
	return r, nil
}

func (f *rehearsalFlags) readManifests(command *cobra.Command, options *runs.Options) error {
	if slices.Contains(f.desired, "-") && slices.Contains(f.base, "-") {
		return errors.New("--desired and --base cannot both read standard input; save one of them in a file")
	}
	var desiredErr, baseErr error
	if len(f.desired) > 0 {
		options.Desired, desiredErr = runs.ReadDesired(f.desired, command.InOrStdin())
	}
	if len(f.base) > 0 {
		options.Base, baseErr = runs.ReadBase(f.base, command.InOrStdin())
	}
	return errors.Join(desiredErr, baseErr)
}

func (f *rehearsalFlags) narrowToContext(r *rehearsing) {
	own, manifests := r.options.DefaultNamespace, cmp.Or(r.options.Base, r.options.Desired)
	if f.keepsToOwnNamespace && r.options.Scan.Namespace == "" && !f.allNamespaces && !manifests.NamesOtherNamespaceThan(own) {
		r.options.Scan.Namespace = own
		r.notes = append(r.notes, "Of the namespaces, only "+own+" was looked at, as that of your context. -n takes another, and -A all.")
	}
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
	return slices.Concat(render.SurveyNotes(result, cmp.Or(r.options.Desired, r.options.Base) != nil), render.Sentences(own), r.notes)
}
