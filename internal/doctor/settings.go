package doctor

import (
	"context"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/policies"
)

// flagValues undoes the escaping that keeps the kubelet from expanding a $.
func (i *installation) flagValues(name string) (values []string) {
	for _, argument := range i.deployment.Spec.Template.Spec.Containers[0].Args {
		if value, ok := strings.CutPrefix(argument, "--"+name+"="); ok {
			values = append(values, strings.ReplaceAll(value, "$$", "$"))
		}
	}
	return values
}

// PolicyFlags are the policies that the webhook's pods were started with.
type PolicyFlags struct {
	// Deployment is NAMESPACE/NAME.
	Deployment          string
	Sources, OwnerUsers []string
	SettingsFile        string
	// Selectors are those that opt namespaces and objects in.
	Selectors []string
	// Files has the content of the pods' ConfigMaps, by the paths at which they are mounted.
	Files map[string]string
}

// InstalledPolicies returns nil if fieldwatch is not installed. Of several installations, it takes the first.
func InstalledPolicies(ctx context.Context, config *rest.Config) (*PolicyFlags, error) {
	client, err := kubernetes.NewForConfig(cluster.Unthrottled(config, requestTimeout))
	if err != nil {
		return nil, err
	}
	found, err := findInstallations(ctx, client, "")
	found = slices.DeleteFunc(found, func(i *installation) bool { return i.name == "" })
	if len(found) == 0 {
		return nil, err
	}
	i := found[0]
	i.deployment, err = client.AppsV1().Deployments(i.namespace).Get(ctx, i.name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return i.policyFlags(ctx, client)
}

func (i *installation) policyFlags(ctx context.Context, client kubernetes.Interface) (*PolicyFlags, error) {
	flags := &PolicyFlags{
		Deployment: i.namespace + "/" + i.name,
		Sources:    i.flagValues("policy"),
		OwnerUsers: i.flagValues("owner-user"),
		Selectors:  slices.Concat(i.flagValues("namespace-selector"), i.flagValues("object-selector")),
		Files:      map[string]string{},
	}
	for _, file := range i.flagValues("policy-settings") {
		flags.SettingsFile = file
	}
	pod := &i.deployment.Spec.Template.Spec
	for _, volume := range pod.Volumes {
		for _, mount := range pod.Containers[0].VolumeMounts {
			if volume.ConfigMap == nil || volume.Name != mount.Name {
				continue
			}
			configMap, err := client.CoreV1().ConfigMaps(i.namespace).Get(ctx, volume.ConfigMap.Name, metav1.GetOptions{})
			if err != nil {
				return nil, err
			}
			for name, content := range configMap.Data {
				flags.Files[path.Join(mount.MountPath, name)] = content
			}
		}
	}
	return flags, nil
}

// loadPolicies returns those that the pods' files have now.
func (e *examination) loadPolicies(ctx context.Context, load PolicyLoader) (*policies.Set, error) {
	flags, err := e.policyFlags(ctx, e.client)
	if err != nil {
		return nil, err
	}
	installed, err := load(flags)
	if err != nil {
		e.say(Fault, "policies", Remedy{Change: "Correct the chart's values under policy, and upgrade or apply it again."},
			"The chart's policies have a fault, so running pods keep their last ones, and a new pod cannot start: %v", err)
	}
	e.installed = installed
	return installed.Policies, err
}
