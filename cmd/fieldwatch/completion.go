package main

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"

	"github.com/fieldwatch/fieldwatch/policies"
)

// completionTimeout keeps a cluster that is away from hanging the shell.
const completionTimeout = 3 * time.Second

// completeFlag does nothing for a flag that the command does not have.
func completeFlag(command *cobra.Command, flag string, values func() []string) {
	_ = command.RegisterFlagCompletionFunc(flag, completeWith(values))
}

func completeWith(values func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return slices.DeleteFunc(slices.Clone(values()), func(value string) bool {
			return !strings.HasPrefix(value, typed)
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

// completePolicy offers the presets, and else files.
func completePolicy(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	names, _ := completeWith(func() []string { return append(policies.Presets(), autoPolicy) })(command, args, typed)
	return names, cobra.ShellCompDirectiveDefault
}

func (k kubectlFlags) contexts() []string {
	raw, _ := k.ToRawKubeConfigLoader().RawConfig() // Completion has no place for an error.
	return slices.Sorted(maps.Keys(raw.Contexts))
}

// quickClient returns nil if there is no cluster.
func (k kubectlFlags) quickClient() *kubernetes.Clientset {
	config, err := k.config("")
	if err != nil {
		return nil
	}
	config.Timeout = completionTimeout
	client, _ := kubernetes.NewForConfig(config)
	return client
}

func (k kubectlFlags) namespaces() (names []string) {
	if client := k.quickClient(); client != nil {
		list, _ := client.CoreV1().Namespaces().List(context.Background(), metav1.ListOptions{})
		for i := range list.Items {
			names = append(names, list.Items[i].Name)
		}
	}
	return names
}

func (k kubectlFlags) kinds() (names []string) {
	client := k.quickClient()
	if client == nil {
		return nil
	}
	lists, _ := client.Discovery().ServerPreferredResources()
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, resource := range list.APIResources {
			if slices.Contains(resource.Verbs, "list") {
				names = append(names, version.WithResource(resource.Name).GroupResource().String())
			}
		}
	}
	slices.Sort(names)
	return names
}
