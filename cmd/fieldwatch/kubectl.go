package main

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// kubectlFlags are kubectl's connection flags.
type kubectlFlags struct {
	*genericclioptions.ConfigFlags
	set *pflag.FlagSet
}

func newKubectlFlags() kubectlFlags {
	flags := genericclioptions.NewConfigFlags(false)
	flags.CacheDir = nil // A stale list of kinds would hide objects.
	return kubectlFlags{ConfigFlags: flags, set: pflag.NewFlagSet("kubectl", pflag.ContinueOnError)}
}

func (k kubectlFlags) addTo(command *cobra.Command) {
	k.define()
	command.Flags().AddFlagSet(k.set)
	k.keepOutOfHelp(command)
	completeFlag(command, "context", k.contexts)
	completeFlag(command, "namespace", k.namespaces)
}

// define corrects kubectl's help for the timeout, which says that a request may wait for good.
func (k kubectlFlags) define() {
	k.AddFlags(k.set)
	timeout := k.set.Lookup("request-timeout")
	timeout.Usage = "how long to wait for the answer to one request, such as 2m, in place of the command's own limit"
	timeout.DefValue = ""
}

// connectionFlags leaves out --namespace, which says what to look at.
func (k kubectlFlags) connectionFlags() (flags []*pflag.Flag) {
	k.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "namespace" {
			flags = append(flags, flag)
		}
	})
	return flags
}

func (k kubectlFlags) connectionFlagNames() (names []string) {
	for _, flag := range k.connectionFlags() {
		names = append(names, flag.Name)
	}
	return names
}

// givenFlags returns the connection flags that were given, for a command that is to be printed. It leaves out credentials.
func (k kubectlFlags) givenFlags() []string {
	isCredential := func(name string) bool { return name == "token" || name == "password" }
	return givenWords(k.set, slices.DeleteFunc(k.connectionFlagNames(), isCredential)...)
}

// contextName is empty in a pod.
func (k kubectlFlags) contextName() string {
	raw, _ := k.ToRawKubeConfigLoader().RawConfig() // The connection has been made with it.
	return cmp.Or(*k.Context, raw.CurrentContext)
}

func (k kubectlFlags) server() string {
	config, err := k.ToRESTConfig()
	if err != nil {
		return ""
	}
	return config.Host
}

func (k kubectlFlags) hasCluster(name string) bool {
	raw, err := k.ToRawKubeConfigLoader().RawConfig()
	return err == nil && raw.Clusters[name] != nil
}

// requestTimeout is zero if none is given.
func (k kubectlFlags) requestTimeout() (time.Duration, error) {
	return clientcmd.ParseTimeout(*k.Timeout)
}

// config takes what else the user could give, for the error when there is no cluster.
func (k kubectlFlags) config(alternative string) (*rest.Config, error) {
	// The flags' own ToRESTConfig would fall back on localhost:8080.
	raw, err := k.ToRawKubeConfigLoader().RawConfig()
	hasServer := len(raw.Clusters) > 0 || *k.APIServer != "" || os.Getenv("KUBERNETES_SERVICE_HOST") != ""
	if err == nil && !hasServer {
		return nil, errors.New("no cluster is configured; give --kubeconfig" + alternative)
	}
	return k.ToRESTConfig()
}
