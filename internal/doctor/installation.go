package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/fieldwatch/fieldwatch/internal/printable"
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

func (e *examination) checkRegistration(ctx context.Context) {
	const maxTimeoutSeconds = 3
	canBlock := slices.IndexFunc(e.webhooks, func(w admissionv1.ValidatingWebhook) bool {
		return *w.FailurePolicy != admissionv1.Ignore || *w.TimeoutSeconds > maxTimeoutSeconds
	})
	if canBlock >= 0 {
		w := e.webhooks[canBlock]
		e.say(Fault, "registration", e.registrationRemedy(ctx),
			"%s has failurePolicy %s and a timeout of %d s, so an outage of fieldwatch would hold up or fail writes.",
			w.Name, *w.FailurePolicy, *w.TimeoutSeconds)
		return
	}
	e.say(OK, "registration", noRemedy, "The configuration %s has %s, and each fails open.",
		e.configuration.Name, printable.Count(len(e.webhooks), "webhook"))
}

func (e *examination) checkReplicas(ctx context.Context) {
	if e.name == "" {
		e.say(Unknown, "replicas", noRemedy, "The webhook is called by URL, so its pods and their settings cannot be found.")
		return
	}
	deployment, err := e.client.AppsV1().Deployments(e.namespace).Get(ctx, e.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		e.say(Fault, "replicas", e.reapply(), "The Deployment %s/%s is gone.", e.namespace, e.name)
		return
	} else if err != nil {
		e.say(Unknown, "replicas", noRemedy, "Could not read the Deployment: %v", err)
		return
	}
	e.deployment = deployment
	verdict := OK
	remedy := e.kubectl("describe pods -l " + metav1.FormatLabelSelector(deployment.Spec.Selector))
	switch ready, wanted := deployment.Status.ReadyReplicas, *deployment.Spec.Replicas; {
	case wanted == 0:
		verdict = Fault
		remedy = e.kubectl("scale deployment " + e.name + " --replicas=2")
	case ready == 0:
		verdict = Fault
	case ready < wanted:
		verdict = Warning
	default:
		remedy = noRemedy
	}
	e.say(verdict, "replicas", remedy, "%d of %d are ready in the namespace %s.",
		deployment.Status.ReadyReplicas, *deployment.Spec.Replicas, e.namespace)
}
