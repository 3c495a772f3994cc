package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/fieldwatch/fieldwatch/policies"
)

// parts are those of a healthy installation, for a test to spoil.
type parts struct {
	webhook    admissionv1.ValidatingWebhook
	deployment appsv1.Deployment
	args       []string
	others     []runtime.Object
}

var (
	ownName = metav1.ObjectMeta{Namespace: "fieldwatch", Name: "fieldwatch"}
	optedIn = map[string]string{policies.OptInLabel: "enabled"}
)

func examined(t *testing.T, spoil func(*parts)) *examination {
	p := parts{args: []string{"--path-key-file=/key"}}
	p.webhook = admissionv1.ValidatingWebhook{
		Name:              "namespaces.fieldwatch.dev",
		FailurePolicy:     new(admissionv1.Ignore),
		TimeoutSeconds:    new(int32(2)),
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: optedIn},
		ObjectSelector:    &metav1.LabelSelector{},
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Update},
			Rule:       admissionv1.Rule{APIGroups: []string{"*"}, Resources: []string{"*"}, Scope: new(admissionv1.NamespacedScope)},
		}},
	}
	p.webhook.ClientConfig.Service = &admissionv1.ServiceReference{Namespace: "fieldwatch", Name: "fieldwatch", Path: new("/audit/key")}
	p.deployment = appsv1.Deployment{
		ObjectMeta: ownName,
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(2))},
		Status:     appsv1.DeploymentStatus{ReadyReplicas: 2},
	}
	spoil(&p)
	p.deployment.Spec.Template.Spec.Containers = []corev1.Container{{Args: p.args}}
	configuration := &admissionv1.ValidatingWebhookConfiguration{Webhooks: []admissionv1.ValidatingWebhook{p.webhook}}
	client := fake.NewSimpleClientset(append(p.others, configuration, &p.deployment)...)
	found, err := findInstallations(t.Context(), client, "")
	require.NoError(t, err)
	require.Len(t, found, 1)
	return &examination{client: client, installation: found[0]}
}

func TestTheChecksOfAnInstallation(t *testing.T) {
	limitedSenders := &networkingv1.NetworkPolicy{ObjectMeta: ownName}
	limitedSenders.Spec.Ingress = []networkingv1.NetworkPolicyIngressRule{{From: []networkingv1.NetworkPolicyPeer{{}}}}
	for name, test := range map[string]struct {
		spoil func(*parts)
		want  []string
	}{
		"healthy":              {func(*parts) {}, nil},
		"fails closed":         {func(p *parts) { p.webhook.FailurePolicy = new(admissionv1.Fail) }, []string{"fault registration"}},
		"a long timeout":       {func(p *parts) { p.webhook.TimeoutSeconds = new(int32(4)) }, []string{"fault registration"}},
		"called by URL":        {func(p *parts) { p.webhook.ClientConfig.Service = nil }, []string{"unknown replicas"}},
		"no Deployment":        {func(p *parts) { p.deployment.Name = "other" }, []string{"fault replicas"}},
		"scaled to zero":       {func(p *parts) { p.deployment.Spec.Replicas = new(int32(0)) }, []string{"fault replicas"}},
		"no pod is ready":      {func(p *parts) { p.deployment.Status.ReadyReplicas = 0 }, []string{"fault replicas"}},
		"one pod is ready":     {func(p *parts) { p.deployment.Status.ReadyReplicas = 1 }, []string{"warning replicas"}},
		"no key":               {func(p *parts) { p.args = nil }, []string{"warning forgery"}},
		"plain paths too":      {func(p *parts) { p.args = append(p.args, "--plain-paths=true") }, []string{"warning forgery"}},
		"registered plain":     {func(p *parts) { p.webhook.ClientConfig.Service.Path = new("/audit") }, []string{"fault forgery"}},
		"a client certificate": {func(p *parts) { p.args = []string{"--client-ca-file=/ca"} }, nil},
		"a network policy":     {func(p *parts) { p.args, p.others = nil, []runtime.Object{limitedSenders} }, nil},
	} {
		e := examined(t, test.spoil)
		e.checkRegistration(t.Context())
		e.checkReplicas(t.Context())
		e.checkForgery(t.Context())
		var got []string
		for _, check := range e.checks {
			if check.Verdict != OK {
				got = append(got, string(check.Verdict)+" "+check.Topic)
			}
			assert.Equal(t, check.Verdict == Fault || check.Verdict == Warning, check.Remedy != noRemedy, "%s: %s", name, check.Text)
		}
		assert.Equal(t, test.want, got, name)
	}
}

func TestWhatARegistrationWatches(t *testing.T) {
	deployments := appsv1.SchemeGroupVersion.WithResource("deployments")
	namespaces := corev1.SchemeGroupVersion.WithResource("namespaces")
	asItIs := func(*parts) {}
	allScopes := func(p *parts) { p.webhook.Rules[0].Scope = new(admissionv1.AllScopes) }
	for name, test := range map[string]struct {
		change          func(*parts)
		resource        schema.GroupVersionResource
		namespace       string
		namespaceLabels map[string]string
		want            bool
	}{
		"an opted-in namespace":  {asItIs, deployments, "shop", optedIn, true},
		"another namespace":      {asItIs, deployments, "shop", nil, false},
		"outside the scope":      {asItIs, corev1.SchemeGroupVersion.WithResource("persistentvolumes"), "", nil, false},
		"no namespace to select": {allScopes, corev1.SchemeGroupVersion.WithResource("persistentvolumes"), "", nil, true},
		"a Namespace, by itself": {allScopes, namespaces, "", nil, false},
		"another group":          {func(p *parts) { p.webhook.Rules[0].APIGroups = []string{""} }, deployments, "shop", optedIn, false},
		"only creates":           {func(p *parts) { p.webhook.Rules[0].Operations[0] = "CREATE" }, deployments, "shop", optedIn, false},
		"an unselected object":   {func(p *parts) { p.webhook.ObjectSelector.MatchLabels = optedIn }, deployments, "shop", optedIn, false},
	} {
		assert.Equal(t, test.want, examined(t, test.change).watches(test.resource, test.namespace, test.namespaceLabels, nil), name)
	}
}

func TestAStoredPolicyIsReadyOnlyAtItsLatestGeneration(t *testing.T) {
	for name, test := range map[string]struct {
		conditions []metav1.Condition
		want       string
	}{
		"unread":   {nil, "No replica has read"},
		"outdated": {[]metav1.Condition{{Type: "Ready", Status: "True", ObservedGeneration: 1}}, "No replica has read"},
		"invalid":  {[]metav1.Condition{{Type: "Ready", Status: "False", ObservedGeneration: 2, Reason: "Invalid"}}, "no effect. Invalid"},
		"unbound":  {[]metav1.Condition{{Type: "Ready", Status: "True", ObservedGeneration: 2}}, "no FieldPolicyBinding names it"},
	} {
		policy := &policies.FieldPolicy{ObjectMeta: metav1.ObjectMeta{Name: "shop", Generation: 2}}
		policy.Status.Conditions = test.conditions
		e := installedBy(helmRelease)
		e.checkStoredPolicies(policies.File{Policies: []*policies.FieldPolicy{policy}})
		assert.Contains(t, e.checks[0].Text, test.want, name)
		assert.False(t, e.checks.Has(OK), name)
	}
}
