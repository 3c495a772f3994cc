package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/helm"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/runs"
	"github.com/fieldwatch/fieldwatch/internal/render"
)

// ownFlags are those of `helm upgrade` that Helm does not get.
var ownFlags = []string{
	"accept", "fail-on", "allow-unvalidated", "all", "diff", "show-values", "audit-log",
	"policy", "ignore-bindings", "request-timeout", "output", "help",
}

// flagsVariable has further flags of the gate's, for a user who does not write its command, such as one of helmfile's.
const flagsVariable = "FIELDWATCH_FLAGS"

var errStrayWord = errors.New("it has a word that is no flag")

// helmsConnection has kubectl's flag for each of Helm's, and the variable in which Helm hands that to a plugin.
var helmsConnection = []struct{ kubectls, helms, variable string }{
	{"kubeconfig", "--kubeconfig", ""},
	{"namespace", "--namespace", "HELM_NAMESPACE"},
	{"context", "--kube-context", "HELM_KUBECONTEXT"},
	{"server", "--kube-apiserver", "HELM_KUBEAPISERVER"},
	{"token", "--kube-token", "HELM_KUBETOKEN"},
	{"as", "--kube-as-user", "HELM_KUBEASUSER"},
	{"as-group", "--kube-as-group", "HELM_KUBEASGROUPS"},
	{"certificate-authority", "--kube-ca-file", "HELM_KUBECAFILE"},
	{"tls-server-name", "--kube-tls-server-name", "HELM_KUBETLS_SERVER_NAME"},
	{"insecure-skip-tls-verify", "--kube-insecure-skip-tls-verify", "HELM_KUBEINSECURE_SKIP_TLS_VERIFY"},
}

func newHelmCommand() *cobra.Command {
	var f previewFlags
	upgrade := &cobra.Command{
		Use:   "upgrade RELEASE CHART [Helm's flags]",
		Short: "Say whether this helm upgrade will fail, destroy data or undo someone's work; it never upgrades",
		Long: "Have Helm render and check an upgrade, with the arguments that you would give it, and preview the result.\n" +
			"The exit code is 1 if the upgrade fails, destroys or undoes something, and else 2 if that cannot be told.",
		Example: "  fieldwatch helm upgrade shop ./chart -n shop -f values.yaml && helm upgrade shop ./chart -n shop -f values.yaml\n" +
			"  helm fieldwatch upgrade --install shop oci://example.com/shop --version 2.0.0",
		DisableFlagParsing: true,
		RunE:               f.runHelm,
	}
	preview := &cobra.Command{}
	f.addTo(preview)
	preview.InitDefaultHelpFlag()
	preview.Flags().Lookup("help").Usage = "help for upgrade; all other flags are Helm's"
	for _, name := range ownFlags {
		upgrade.Flags().AddFlag(preview.Flags().Lookup(name))
	}
	command := &cobra.Command{
		Use:   "helm",
		Short: "Preview a Helm upgrade, with Helm's own arguments",
		// A gate with a misspelt word must not pass.
		Args:               cobra.ArbitraryArgs,
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(*cobra.Command, []string) error {
			return errors.New("the one command for Helm is upgrade; for a first install, give it --install")
		},
	}
	command.AddCommand(upgrade)
	return command
}

func (f *previewFlags) runHelm(command *cobra.Command, words []string) error {
	ofWrapper, isWrapped := os.LookupEnv(flagsVariable)
	if err := command.Flags().Parse(strings.Fields(ofWrapper)); err != nil || command.Flags().NArg() > 0 {
		return fmt.Errorf("%s takes only fieldwatch's own flags, with spaces between them: %w", flagsVariable, cmp.Or(err, errStrayWord))
	}
	arguments, err := takeOwnFlags(command.Flags(), words)
	switch {
	case err != nil:
		return err
	case command.Flags().Changed("help"):
		return command.Help()
	case arguments.Release() == "":
		return errors.New("give a release and a chart, as to helm upgrade")
	}
	f.exitCode, f.allNamespaces = true, true
	dryRun, err := f.newDryRun(command, arguments)
	if err != nil {
		return err
	}
	prepared := sync.OnceValues(func() (*rehearsing, error) {
		r, err := f.prepare(command, nil)
		if err == nil {
			// Helm starts with this request too, and would wait for its answer for good.
			_, err = helm.NewDriversReleases(r.client).List(command.Context(), dryRun.Namespace)
		}
		return r, err
	})
	ctx, stopHelm := context.WithCancel(command.Context())
	defer stopHelm()
	go func() {
		// It connects while Helm works.
		if _, err := prepared(); err != nil {
			stopHelm()
		}
	}()
	dryRun.Connect = func() (*cluster.Client, error) {
		r, err := prepared()
		return cmp.Or(r, &rehearsing{}).client, err
	}
	rendering, renderErr := dryRun.Render(ctx)
	r, err := prepared()
	if err := cmp.Or(err, renderErr); err != nil {
		return err
	}
	if r.options.Desired, err = runs.DesiredOf(rendering); err != nil {
		return fmt.Errorf("the manifests of Helm's dry run: %w", err)
	}
	gate := f.newGate()
	gate.Forcing = "--force-conflicts"
	f.place = render.Place{Component: arguments.Release(), ComponentIs: "release", Namespace: dryRun.Namespace}
	if isWrapped {
		gate.Variable, gate.Flags = flagsVariable, strings.Fields(ofWrapper)
	} else if dryRun.MayBeRepeated() {
		gate.Command = os.Args
		if os.Getenv("HELM_PLUGIN_DIR") != "" {
			gate.Command = slices.Concat([]string{dryRun.Program, "fieldwatch"}, os.Args[2:], f.helmsFlags(dryRun.Namespace))
		}
	}
	return f.preview(command, r, gate)
}

// newDryRun also checks the flags.
func (f *previewFlags) newDryRun(command *cobra.Command, arguments *helm.Arguments) (dryRun helm.DryRun, _ error) {
	var inputs []string
	if arguments.ReadsStdin() {
		inputs = append(inputs, "-")
	}
	timeout, err := f.kubectl.requestTimeout()
	if err := errors.Join(err, f.connectAsHelm(arguments), f.output.check(), f.checkGate(command), f.auditLog.check(inputs...)); err != nil {
		return dryRun, err
	}
	namespace, _, err := f.kubectl.ToRawKubeConfigLoader().Namespace()
	*f.kubectl.Namespace = ""
	return helm.DryRun{
		Program:     cmp.Or(os.Getenv("HELM_BIN"), "helm"),
		Arguments:   arguments,
		Namespace:   namespace,
		Stdin:       command.InOrStdin(),
		ShowsValues: f.showsValues(command),
		Patience:    cmp.Or(timeout, cluster.FirstPatience),
	}, err
}

// takeOwnFlags parses fieldwatch's flags, and returns the rest.
func takeOwnFlags(flags *pflag.FlagSet, words []string) (*helm.Arguments, error) {
	var valued []string
	for _, name := range ownFlags {
		if flags.Lookup(name).NoOptDefVal == "" {
			valued = append(valued, "--"+name)
		}
	}
	arguments, err := helm.ParseArguments(words, valued...)
	if err != nil {
		return nil, err
	}
	return arguments, flags.Parse(arguments.Take(func(name string) bool { return slices.Contains(ownFlags, strings.TrimPrefix(name, "--")) }))
}

// connectAsHelm leads to the cluster that Helm will use, as the same user.
func (f *previewFlags) connectAsHelm(arguments *helm.Arguments) error {
	if kubeconfig := os.Getenv("KUBECONFIG"); os.Getenv("HELM_PLUGIN_DIR") != "" && len(filepath.SplitList(kubeconfig)) == 1 {
		_ = f.kubectl.set.Set("kubeconfig", kubeconfig) // It may have been a flag, which the remedies must repeat.
	}
	for _, flag := range helmsConnection {
		values := arguments.Values(flag.helms)
		if text := os.Getenv(flag.variable); len(values) == 0 && text != "" {
			values = []string{text}
			if flag.kubectls == "as-group" {
				values = strings.Split(text, ",")
			}
		}
		for _, value := range values {
			if flag.kubectls == "insecure-skip-tls-verify" && value == "false" {
				continue // Helm hands this to every plugin.
			}
			if err := f.kubectl.set.Set(flag.kubectls, value); err != nil {
				return fmt.Errorf("%s: %w", flag.helms, err)
			}
		}
	}
	return nil
}

// helmsFlags are those that Helm has taken out of a plugin's arguments.
func (f *previewFlags) helmsFlags(namespace string) []string {
	words := []string{"-n", namespace}
	for _, word := range f.kubectl.givenFlags() {
		for _, flag := range helmsConnection {
			if value, isIt := strings.CutPrefix(word, "--"+flag.kubectls+"="); isIt {
				words = append(words, flag.helms+"="+value)
			}
		}
	}
	return words
}
