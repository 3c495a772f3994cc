package doctor

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/scan"
	"github.com/fieldwatch/fieldwatch/policies"
)

// installation is one release of the chart, as its webhook configuration describes it.
type installation struct {
	configuration *admissionv1.ValidatingWebhookConfiguration
	// webhooks are those that have rules.
	webhooks []admissionv1.ValidatingWebhook
	// namespace and name are the Service's, and so the Deployment's.
	namespace, name string
	// deployment is nil if it could not be read.
	deployment *appsv1.Deployment
}

func findInstallations(ctx context.Context, client kubernetes.Interface, namespace string) (found []*installation, err error) {
	list, err := client.AdmissionregistrationV1().ValidatingWebhookConfigurations().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("looking for fieldwatch's webhook configuration: %w", err)
	}
	for n := range list.Items {
		i := &installation{configuration: &list.Items[n]}
		for _, webhook := range i.configuration.Webhooks {
			if !strings.HasSuffix(webhook.Name, ".fieldwatch.dev") || len(webhook.Rules) == 0 {
				continue
			}
			i.webhooks = append(i.webhooks, webhook)
			if service := webhook.ClientConfig.Service; service != nil {
				i.namespace, i.name = service.Namespace, service.Name
			}
		}
		if len(i.webhooks) > 0 && (namespace == "" || namespace == i.namespace) {
			found = append(found, i)
		}
	}
	return found, nil
}

func (i *installation) kubectl(arguments string) string {
	return "kubectl -n " + i.namespace + " " + arguments
}

func (i *installation) helmUpgrade(flags ...string) string {
	release := cmp.Or(i.configuration.Labels[instanceLabel], "fieldwatch")
	return strings.Join(append([]string{"helm upgrade", printable.Shell(release), "manifests/chart -n", cmp.Or(i.namespace, "NAMESPACE"), "--reset-then-reuse-values"}, flags...), " ")
}

func (e *examination) checkRegistration() {
	const maxTimeoutSeconds = 3
	canBlock := slices.IndexFunc(e.webhooks, func(w admissionv1.ValidatingWebhook) bool {
		return *w.FailurePolicy != admissionv1.Ignore || *w.TimeoutSeconds > maxTimeoutSeconds
	})
	if canBlock >= 0 {
		w := e.webhooks[canBlock]
		e.say(Fault, "registration", e.helmUpgrade("--force-conflicts"), "%s has failurePolicy %s and a timeout of %d s, so an outage of fieldwatch would hold up or fail writes.",
			w.Name, *w.FailurePolicy, *w.TimeoutSeconds)
		return
	}
	e.say(OK, "registration", "", "The configuration %s has %s, and each fails open.", e.configuration.Name, printable.Count(len(e.webhooks), "webhook"))
}

func (e *examination) checkReplicas(ctx context.Context) {
	if e.name == "" {
		e.say(Unknown, "replicas", "", "The webhook is called by URL, so its pods and their settings cannot be found.")
		return
	}
	deployment, err := e.client.AppsV1().Deployments(e.namespace).Get(ctx, e.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		e.say(Fault, "replicas", e.helmUpgrade(), "The Deployment %s/%s is gone.", e.namespace, e.name)
		return
	} else if err != nil {
		e.say(Unknown, "replicas", "", "Could not read the Deployment: %v", err)
		return
	}
	e.deployment = deployment
	verdict, remedy := OK, e.kubectl("describe pods -l "+metav1.FormatLabelSelector(deployment.Spec.Selector))
	switch ready, wanted := deployment.Status.ReadyReplicas, *deployment.Spec.Replicas; {
	case wanted == 0:
		verdict, remedy = Fault, e.kubectl("scale deployment "+e.name+" --replicas=2")
	case ready == 0:
		verdict = Fault
	case ready < wanted:
		verdict = Warning
	default:
		remedy = ""
	}
	e.say(verdict, "replicas", remedy, "%d of %d are ready in the namespace %s.", deployment.Status.ReadyReplicas, *deployment.Spec.Replicas, e.namespace)
}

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
	// Files has the content of the pods' ConfigMaps, by the paths at which they are mounted.
	Files map[string]string
}

// InstalledPolicies returns nil if fieldwatch is not installed. Of several installations, it takes the first.
func InstalledPolicies(ctx context.Context, config *rest.Config) (*PolicyFlags, error) {
	client, err := kubernetes.NewForConfig(scan.SerialConfig(config, requestTimeout))
	if err != nil {
		return nil, err
	}
	found, err := findInstallations(ctx, client, "")
	found = slices.DeleteFunc(found, func(i *installation) bool { return i.name == "" })
	if len(found) == 0 {
		return nil, err
	}
	i := found[0]
	if i.deployment, err = client.AppsV1().Deployments(i.namespace).Get(ctx, i.name, metav1.GetOptions{}); err != nil {
		return nil, err
	}
	return i.policyFlags(ctx, client)
}

func (i *installation) policyFlags(ctx context.Context, client kubernetes.Interface) (*PolicyFlags, error) {
	flags := &PolicyFlags{Deployment: i.namespace + "/" + i.name, Sources: i.flagValues("policy"), OwnerUsers: i.flagValues("owner-user"), Files: map[string]string{}}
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

// loadPolicies returns those that the pods were started with.
func (e *examination) loadPolicies(ctx context.Context, load PolicyLoader) (*policies.Set, error) {
	flags, err := e.policyFlags(ctx, e.client)
	if err != nil {
		return nil, err
	}
	return load(flags)
}
