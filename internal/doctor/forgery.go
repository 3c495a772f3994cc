package doctor

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// checkForgery looks for any one defence against a pod that sends reviews of its own.
func (e *examination) checkForgery(ctx context.Context) {
	const topic = "forgery"
	if e.deployment == nil {
		return
	}
	hasKey, alsoPlain := len(e.flagValues("path-key-file")) > 0, len(e.flagValues("plain-paths")) > 0
	switch {
	case hasKey && !alsoPlain:
		e.say(OK, topic, "", "Reviews are taken only on a secret path.")
	case len(e.flagValues("client-ca-file")) > 0:
		e.say(OK, topic, "", "Reviews are taken only from a client with a certificate.")
	case e.limitsSenders(ctx):
		e.say(OK, topic, "", "A network policy says who may send reviews.")
	default:
		e.say(Warning, topic, e.helmUpgrade(), "Any pod that reaches the Service can send a review, and so blame anyone in the log. "+
			"An upgrade by Helm gives the paths a secret part. If the chart is only rendered, set webhook.pathKey.")
	}
}

// limitsSenders knows only the chart's own network policy, whose first rule is for reviews.
func (e *examination) limitsSenders(ctx context.Context) bool {
	policy, err := e.client.NetworkingV1().NetworkPolicies(e.namespace).Get(ctx, e.name, metav1.GetOptions{})
	return err == nil && len(policy.Spec.Ingress) > 0 && len(policy.Spec.Ingress[0].From) > 0
}
