package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/cluster/scan"
)

// objectFlags say which objects scan, preview and plan look at, and by which policies.
type objectFlags struct {
	policyFlags
	kubectl                       kubectlFlags
	selector, component           string
	allNamespaces, ignoreBindings bool

	optedIn                           bool
	namespaceSelector, objectSelector string
	excludedNamespaces                []string
}

func (f *objectFlags) addTo(command *cobra.Command) {
	f.policyFlags.addTo(command, autoPolicy)
	command.Flags().Lookup("policy").DefValue = "[those of the installed webhook, and auto]"
	f.kubectl = newKubectlFlags()
	f.kubectl.addTo(command)
	command.ValidArgsFunction = completeWith(f.kubectl.kinds)
	flags := command.Flags()
	flags.StringVarP(&f.selector, "selector", "l", "", "take only objects that match this label `selector`")
	flags.StringVar(&f.component, "component", "", "take only the objects of the release, application or module of this `name`; takes *")
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "take all namespaces, as is the default")
	flags.BoolVar(&f.ignoreBindings, "ignore-bindings", false, "judge by --policy alone, not by FieldPolicyBindings")
	flags.BoolVar(&f.optedIn, "opted-in", false,
		"take only what --namespace-selector, --object-selector and --exclude-namespaces opt in, as the chart does")
	flags.StringVar(&f.namespaceSelector, "namespace-selector", optInSelector, "with --opted-in, the `selector` for namespaces")
	flags.StringVar(&f.objectSelector, "object-selector", optInSelector, "with --opted-in, the `selector` for objects")
	flags.StringSliceVar(&f.excludedNamespaces, "exclude-namespaces", []string{"kube-system", "kube-node-lease"},
		"with --opted-in, the `namespaces` to leave out")
}

func (f *objectFlags) warnOfIdleFlags(command *cobra.Command) {
	warnIfGiven(command, "here, because managedFields names no users", "owner-user")
	if !f.optedIn {
		warnIfGiven(command, "without --opted-in", "namespace-selector", "object-selector", "exclude-namespaces")
	}
	if f.allNamespaces {
		warnIfGiven(command, "with --all-namespaces", "namespace")
	}
}

func (f *objectFlags) options(command *cobra.Command, targets []string) (scan.Options, error) {
	f.warnOfIdleFlags(command)
	selector, selectorErr := labels.Parse(f.selector)
	if selectorErr != nil {
		selectorErr = fmt.Errorf("--selector: %w", selectorErr)
	}
	namespaces, namespacesErr := parseOptIn("namespace-selector", f.namespaceSelector)
	objects, objectsErr := parseOptIn("object-selector", f.objectSelector)
	f.optIn = []labels.Selector{namespaces, objects}
	loaded, policyErr := f.load()
	options := scan.Options{
		Policies: loaded.set(), IgnoreBindings: f.ignoreBindings,
		Targets: targets, Selector: selector, Component: f.component,
	}
	if !f.allNamespaces {
		options.Namespace = *f.kubectl.Namespace
	}
	if f.optedIn {
		options.OptIn = &scan.OptIn{Namespaces: namespaces, Objects: objects, Excluded: f.excludedNamespaces}
	}
	return options, errors.Join(policyErr, selectorErr, namespacesErr, objectsErr)
}

// fitToCluster fills in what the flags have left out, and returns notes that say so.
func (f *objectFlags) fitToCluster(
	command *cobra.Command, client *cluster.Client, config *rest.Config, options *scan.Options,
) (notes []string, err error) {
	options.Policies, notes, err = f.useInstalled(command, config, options.Policies)
	return append(f.narrowToOwnNamespace(command.Context(), client, options), notes...), err
}

// narrowToOwnNamespace lets a user of one namespace do without -n. It returns a note if it did.
func (f *objectFlags) narrowToOwnNamespace(ctx context.Context, client *cluster.Client, options *scan.Options) (notes []string) {
	raw, err := f.kubectl.ToRawKubeConfigLoader().RawConfig()
	current := raw.Contexts[cmp.Or(*f.kubectl.Context, raw.CurrentContext)]
	hasNamespace := err == nil && current != nil && current.Namespace != ""
	isScopeGiven := options.Namespace != "" || f.allNamespaces || len(options.Targets) > 0
	if !hasNamespace || isScopeGiven {
		return nil
	}
	if !scan.IsConfinedToNamespaces(ctx, client) {
		return nil
	}
	options.Namespace = current.Namespace
	return []string{"You may not list objects in all namespaces, so only " + current.Namespace + ", that of your context, was looked at."}
}
