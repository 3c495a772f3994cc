package doctor

import (
	"context"
	"crypto/x509"
	"fmt"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/fieldwatch/fieldwatch/internal/cluster/probe"
	"github.com/fieldwatch/fieldwatch/internal/cluster/scan"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// expiresSoon is less than any mode has left when it renews.
const expiresSoon = 48 * time.Hour

func (e *examination) checkReach(ctx context.Context, samples []scan.Managed) {
	var answer probe.Listener
	config := rest.CopyConfig(e.config)
	config.WarningHandler = &answer
	subject, err := e.probe(ctx, config, samples)
	switch {
	case answer.Reached:
		e.say(OK, "reach", noRemedy, "The API server sent fieldwatch a dry run on %s, and fieldwatch answered.", subject)
		e.checkExpiry(answer.Expiry)
	case err != nil:
		e.say(Unknown, "reach", noRemedy, "No dry run was accepted, so nothing shows that fieldwatch is called. "+
			"It takes a user who may patch a watched object or create a namespace: %v", err)
	default:
		const text = "A dry run on %s got no answer from fieldwatch, so writes are going unrecorded."
		if fault := e.certificateFault(ctx); fault != "" {
			e.say(Fault, "reach", noRemedy, text, subject)
			e.say(Fault, "certificate", e.certificateRemedy(), "%s", fault)
			return
		}
		e.say(Fault, "reach", e.kubectl("get endpointslices,networkpolicies"), text+
			" If its pods are ready and as new as this command, a network policy or a firewall "+
			"keeps the API server from their port, or they refuse its client certificate. "+
			"The API server's log has the error, after \"failing open\".", subject)
	}
}

// probe prefers a real object that is watched, and falls back on a Namespace that would be.
func (e *examination) probe(ctx context.Context, config *rest.Config, samples []scan.Managed) (subject string, err error) {
	dryRun := []string{metav1.DryRunAll}
	objects := dynamic.NewForConfigOrDie(config)
	client := kubernetes.NewForConfigOrDie(config) // Examine has made the same ones.
	for _, sample := range samples {
		object := &sample.Object
		_, err = objects.Resource(sample.Resource).Namespace(object.Namespace).
			Patch(ctx, object.Name, types.MergePatchType, []byte("{}"), metav1.PatchOptions{DryRun: dryRun, FieldManager: probe.Manager})
		if err == nil {
			return record.ObjectName(object.Kind, object.Namespace, object.Name), nil
		}
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: probe.Manager + "-",
		Labels:       labelsToMatch(e.webhooks[0].NamespaceSelector, e.webhooks[0].ObjectSelector),
	}}
	_, err = client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{DryRun: dryRun, FieldManager: probe.Manager})
	if err == nil && !e.watches(corev1.SchemeGroupVersion.WithResource("namespaces"), "", namespace.Labels, namespace.Labels) {
		err = fmt.Errorf("no object is watched, and %s takes no Namespace", e.webhooks[0].Name)
	}
	return "a new, opted-in Namespace", err
}

func labelsToMatch(selectors ...*metav1.LabelSelector) map[string]string {
	labels := map[string]string{}
	for _, selector := range selectors {
		for key, value := range selector.MatchLabels {
			labels[key] = value
		}
		for _, term := range selector.MatchExpressions {
			switch {
			case term.Key == corev1.LabelMetadataName: // The API server sets it.
			case term.Operator == metav1.LabelSelectorOpIn:
				labels[term.Key] = term.Values[0]
			case term.Operator == metav1.LabelSelectorOpExists:
				labels[term.Key] = ""
			}
		}
	}
	return labels
}

func (e *examination) checkExpiry(expiry time.Time) {
	if until := expiry.Format(time.RFC3339); time.Until(expiry) < expiresSoon {
		e.say(Fault, "certificate", e.certificateRemedy(), "It expires at %s, and should have been renewed by now.", until)
	} else {
		e.say(OK, "certificate", noRemedy, "The API server trusts it, and it is valid until %s.", until)
	}
}

// certificateFault returns "" if it finds none in what the user may read.
func (e *examination) certificateFault(ctx context.Context) string {
	empty := slices.IndexFunc(e.webhooks, func(w admissionv1.ValidatingWebhook) bool { return len(w.ClientConfig.CABundle) == 0 })
	if empty >= 0 {
		return e.webhooks[empty].Name + " has no caBundle, so the API server trusts no certificate of fieldwatch's."
	}
	roots, err := cert.NewPoolFromBytes(e.webhooks[0].ClientConfig.CABundle)
	if err != nil {
		return "The caBundle is not PEM: " + err.Error()
	}
	name := e.certificateSecret()
	if name == "" {
		return ""
	}
	secret, err := e.client.CoreV1().Secrets(e.namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return ""
	}
	chain, err := cert.ParseCertsPEM(secret.Data[corev1.TLSCertKey])
	if err == nil {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool(), DNSName: e.name + "." + e.namespace + ".svc"}
		for _, intermediate := range chain[1:] {
			options.Intermediates.AddCert(intermediate)
		}
		_, err = chain[0].Verify(options)
	}
	if err != nil {
		return fmt.Sprintf("The API server will not accept the one in the Secret %s: %v", name, err)
	}
	return ""
}

func (i *installation) certificateSecret() string {
	if i.deployment != nil {
		for _, volume := range i.deployment.Spec.Template.Spec.Volumes {
			if volume.Secret != nil && volume.Name == "tls" {
				return volume.Secret.SecretName
			}
		}
	}
	return ""
}

func (i *installation) certificateRemedy() Remedy {
	switch {
	case i.configuration.Annotations["cert-manager.io/inject-ca-from"] != "":
		return i.kubectl("describe certificates.cert-manager.io")
	case i.certificateSecret() != "":
		return i.restarting(i.set(
			value{flag: "--set", key: "certificates.secretName", text: "SECRET"},
			value{flag: "--set-file", key: "certificates.caBundle", text: "ca.crt"}))
	default:
		return i.kubectl("logs deployment/" + i.name)
	}
}
