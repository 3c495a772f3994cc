package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
)

// kubectlFlags are kubectl's connection flags.
type kubectlFlags struct {
	*genericclioptions.ConfigFlags
}

func newKubectlFlags() kubectlFlags {
	flags := genericclioptions.NewConfigFlags(false)
	flags.CacheDir = nil // A stale list of kinds would hide objects.
	return kubectlFlags{flags}
}

func (k kubectlFlags) addTo(command *cobra.Command) {
	k.AddFlags(command.Flags())
	completeFlag(command, "context", k.contexts)
	completeFlag(command, "namespace", k.namespaces)
}

// config takes what else the user could give, for the error when there is no cluster.
func (k kubectlFlags) config(alternative string) (*rest.Config, error) {
	// The flags' own ToRESTConfig would fall back on localhost:8080.
	raw, err := k.ToRawKubeConfigLoader().RawConfig()
	if err == nil && len(raw.Clusters) == 0 && *k.APIServer == "" && os.Getenv("KUBERNETES_SERVICE_HOST") == "" {
		return nil, errors.New("no cluster is configured; give --kubeconfig" + alternative)
	}
	return k.ToRESTConfig()
}
