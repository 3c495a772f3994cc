package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/scan"
	"github.com/fieldwatch/fieldwatch/policies"
)

type scanFlags struct {
	policyFlags
	kubectl                  *genericclioptions.ConfigFlags
	files                    []string
	selector, output         string
	allNamespaces            bool
	exitCode, ignoreBindings bool

	optedIn                           bool
	namespaceSelector, objectSelector string
	excludedNamespaces                []string
}

func newScanCommand() *cobra.Command {
	f := scanFlags{kubectl: genericclioptions.NewConfigFlags(false)}
	command := &cobra.Command{
		Use:   "scan [KIND[/NAME]...]",
		Short: "List the unexpected managers of every managed object",
		Long: "Read the metadata of every object in the cluster, or in saved files, and list who else holds fields of the managed ones.\n" +
			"The exit code is 2 if anything could not be read, 1 for findings under --exit-code, and 0 otherwise.",
		Example: "  fieldwatch scan\n  fieldwatch scan deployment/api -n kyma-system\n" +
			"  kubectl get deploy,svc -A -o yaml --show-managed-fields | fieldwatch scan -f -",
		RunE: f.run,
	}
	flags := command.Flags()
	f.addTo(flags)
	f.kubectl.CacheDir = nil // A stale list of kinds would hide objects.
	f.kubectl.AddFlags(flags)
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "read this `file` or folder, or - for stdin, instead of a cluster (repeatable)")
	flags.StringVarP(&f.selector, "selector", "l", "", "scan only objects that match this label `selector`")
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "scan all namespaces, as is the default")
	flags.StringVarP(&f.output, "output", "o", "table", "the `format`: table or json")
	flags.BoolVar(&f.exitCode, "exit-code", false, "exit with 1 if any managed object is not clean")
	flags.BoolVar(&f.ignoreBindings, "ignore-bindings", false, "judge by --policy alone, not by FieldPolicyBindings")
	flags.BoolVar(&f.optedIn, "opted-in", false, "scan only what the next three flags opt in, as the chart's values of the same names do")
	flags.StringVar(&f.namespaceSelector, "namespace-selector", optInSelector, "with --opted-in, the `selector` for namespaces")
	flags.StringVar(&f.objectSelector, "object-selector", optInSelector, "with --opted-in, the `selector` for objects")
	flags.StringSliceVar(&f.excludedNamespaces, "exclude-namespaces", []string{"kube-system", "kube-node-lease"}, "with --opted-in, the `namespaces` to leave out")
	return command
}

func (f *scanFlags) options(targets []string) (scan.Options, error) {
	loaded, policyErr := f.load()
	selector, selectorErr := labels.Parse(f.selector)
	if selectorErr != nil {
		selectorErr = fmt.Errorf("--selector: %w", selectorErr)
	}
	namespaces, namespacesErr := parseOptIn("namespace-selector", f.namespaceSelector)
	objects, objectsErr := parseOptIn("object-selector", f.objectSelector)
	options := scan.Options{
		Policies: policies.NewSet(loaded...), IgnoreBindings: f.ignoreBindings, Cluster: f.clusterName,
		Targets: targets, Selector: selector,
	}
	if !f.allNamespaces {
		options.Namespace = *f.kubectl.Namespace
	}
	if f.optedIn {
		options.OptIn = &scan.OptIn{Namespaces: namespaces, Objects: objects, Excluded: f.excludedNamespaces}
	}
	return options, errors.Join(policyErr, selectorErr, namespacesErr, objectsErr, checkFormat(f.output, "table", "json"))
}

func (f *scanFlags) run(command *cobra.Command, targets []string) error {
	options, err := f.options(targets)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(command.OutOrStdout())
	options.Output = &scan.Table{Out: out}
	if f.output == "json" {
		options.Output = scan.Records{Out: out}
	}
	progress := progressLine{}
	if isTerminal(command.ErrOrStderr()) && (f.output == "table" || !isTerminal(command.OutOrStdout())) {
		progress.out = command.ErrOrStderr()
	}
	options.Progress = progress.show

	summary, err := f.scan(command, options)
	progress.clear()
	if err != nil {
		return err
	}
	if err := cmp.Or(options.Output.Finish(summary), out.Flush()); err != nil {
		return err
	}
	return f.verdict(summary)
}

func (f *scanFlags) scan(command *cobra.Command, options scan.Options) (*scan.Run, error) {
	if len(f.files) > 0 {
		setGCPercent(50) // All the objects are kept, and the default would let the heap grow to twice that.
		return scan.Files(f.files, command.InOrStdin(), options)
	}
	// The flags' own ToRESTConfig would fall back on localhost:8080.
	loader := f.kubectl.ToRawKubeConfigLoader()
	if raw, err := loader.RawConfig(); err == nil && len(raw.Clusters) == 0 && *f.kubectl.APIServer == "" && os.Getenv("KUBERNETES_SERVICE_HOST") == "" {
		return nil, errors.New("no cluster is configured; give --kubeconfig, or -f to read saved files")
	}
	config, err := f.kubectl.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	return scan.Cluster(command.Context(), config, options)
}

func (f *scanFlags) verdict(summary *scan.Run) error {
	switch {
	case len(summary.Unreadable) > 0:
		var names []string
		for _, source := range summary.Unreadable[:min(len(summary.Unreadable), 3)] {
			names = append(names, source.Resource+" ("+source.Error+")")
		}
		if more := len(summary.Unreadable) - len(names); more > 0 {
			names = append(names, fmt.Sprintf("and %d more", more))
		}
		return errors.New("the scan is incomplete: could not read " + printable.Text(strings.Join(names, ", ")))
	case f.exitCode && summary.Clean < summary.Managed:
		return exitCode(exitFindings)
	default:
		return nil
	}
}
