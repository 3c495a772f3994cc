package testcluster

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const registration = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: fieldwatch}
webhooks:
- name: namespaces.fieldwatch.dev
  clientConfig: {url: "https://%[1]s/audit", caBundle: %[2]s}
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 3
  namespaceSelector: {matchLabels: {fieldwatch.dev/audit: enabled}}
  rules:
  - {scope: Namespaced, operations: [CREATE, UPDATE, DELETE], apiGroups: ["*"], apiVersions: ["*"], resources: ["*", "*/status", "*/scale"]}
  - {scope: Cluster, operations: [CREATE, UPDATE, DELETE], apiGroups: [""], apiVersions: [v1], resources: [namespaces]}
  - {scope: Cluster, operations: [CREATE, UPDATE, DELETE],
     apiGroups: [rbac.authorization.k8s.io], apiVersions: [v1], resources: [clusterroles]}
- name: opt-outs.fieldwatch.dev
  clientConfig: {url: "https://%[1]s/audit", caBundle: %[2]s}
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 3
  namespaceSelector: {matchExpressions: [{key: fieldwatch.dev/audit, operator: DoesNotExist}]}
  objectSelector: {matchLabels: {fieldwatch.dev/audit: enabled}}
  rules:
  - {scope: Cluster, operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [namespaces]}
`

// Serve starts `fieldwatch serve` and sends it the writes of every namespace
// labelled fieldwatch.dev/audit=enabled, and those to ClusterRoles.
func (c *Cluster) Serve(args ...string) (*Server, error) {
	certDir, err := os.MkdirTemp(c.Dir, "certs-")
	if err != nil {
		return nil, err
	}
	certificate, err := NewCertificate()
	err = errors.Join(err, certificate.WriteTo(certDir))
	if err != nil {
		return nil, err
	}
	server := &Server{
		Binary: c.Fieldwatch,
		Args:   append([]string{"serve", "--cert-dir", certDir, "--kubeconfig", c.Admin.Kubeconfig}, args...),
	}
	if err := server.Start(); err != nil {
		return nil, err
	}
	err = c.Admin.Apply("test", fmt.Sprintf(registration, server.WebhookAddress, base64.StdEncoding.EncodeToString(certificate.Chain)))
	if err == nil {
		err = c.AwaitReviews(server)
	}
	if err != nil {
		return nil, errors.Join(err, server.Stop())
	}
	return server, nil
}

// RegisterChart sends a server what the chart's registration would. It calls the server by its address, and not through a Service.
func (c *Cluster) RegisterChart(server *Server, certificate Certificate, helmFlags ...string) error {
	args := []string{
		"template", "fieldwatch", Root("manifests", "chart"), "--namespace=fieldwatch", "--show-only=templates/webhooks.yaml",
		"--set=networkPolicy.enabled=true,networkPolicy.webhookFrom[0].ipBlock.cidr=127.0.0.1/32", // In place of a key.
	}
	rendered, err := c.Admin.Helm("helm", append(args, helmFlags...)...)
	if err != nil {
		return err
	}
	var configuration admissionv1.ValidatingWebhookConfiguration
	if err := yaml.Unmarshal([]byte(rendered.Stdout), &configuration); err != nil {
		return err
	}
	for i := range configuration.Webhooks {
		client := &configuration.Webhooks[i].ClientConfig
		*client = admissionv1.WebhookClientConfig{
			URL:      new("https://" + server.WebhookAddress + *client.Service.Path),
			CABundle: certificate.Chain,
		}
	}
	_, err = c.Admin.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(context.Background(),
		&configuration, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	return c.AwaitReviews(server)
}

// AwaitReviews makes dry runs until the API server calls the server, which it does a moment after a registration.
func (c *Cluster) AwaitReviews(server *Server) error {
	probe := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "probe", Labels: map[string]string{"fieldwatch.dev/audit": "enabled"}}}
	before, err := server.Metric("fieldwatch_reviews_total")
	if err != nil {
		return err
	}
	return Poll(func() (bool, error) {
		_, err := c.Admin.Client.CoreV1().Namespaces().Create(context.Background(),
			probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		reviews, metricErr := server.Metric("fieldwatch_reviews_total")
		return reviews > before, errors.Join(err, metricErr)
	})
}
