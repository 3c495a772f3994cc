package doctor

import (
	"context"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// checkForgery looks for any one defence against a pod that sends reviews of its own.
func (e *examination) checkForgery(ctx context.Context) {
	const topic, undefended = "forgery", "Any pod that reaches the Service can send a review, and so blame anyone in the log."
	if e.deployment == nil {
		return
	}
	hasKey, alsoPlain := len(e.flagValues("path-key-file")) > 0, len(e.flagValues("plain-paths")) > 0
	isPlain := func(w admissionv1.ValidatingWebhook) bool {
		service := w.ClientConfig.Service
		return service != nil && service.Path != nil && strings.TrimSuffix(*service.Path, "/scale") == "/audit"
	}
	switch {
	case hasKey && !alsoPlain && slices.ContainsFunc(e.webhooks, isPlain):
		e.say(Fault, topic, e.registrationRemedy(ctx), "The pods take reviews only on a secret path, and the registration has another.")
	case hasKey && !alsoPlain:
		e.say(OK, topic, noRemedy, "Reviews are taken only on a secret path.")
	case len(e.flagValues("client-ca-file")) > 0:
		e.say(OK, topic, noRemedy, "Reviews are taken only from a client with a certificate.")
	case e.limitsSenders(ctx):
		e.say(OK, topic, noRemedy, "A network policy says who may send reviews.")
	case e.isRendered():
		e.say(Warning, topic, e.restarting(e.set(value{key: "webhook.pathKey", text: "the output of `openssl rand -hex 16`"})), undefended)
	default:
		e.say(Warning, topic, e.restarting(e.helmUpgrade()), undefended+" An upgrade gives the paths a secret part.")
	}
}

// limitsSenders knows only the chart's own network policy, whose first rule is for reviews.
func (e *examination) limitsSenders(ctx context.Context) bool {
	policy, err := e.client.NetworkingV1().NetworkPolicies(e.namespace).Get(ctx, e.name, metav1.GetOptions{})
	return err == nil && len(policy.Spec.Ingress) > 0 && len(policy.Spec.Ingress[0].From) > 0
}
