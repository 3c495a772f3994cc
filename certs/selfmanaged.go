package certs

import (
	"context"
	"crypto/tls"

	cmtls "github.com/cert-manager/cert-manager/pkg/server/tls"
	"github.com/cert-manager/cert-manager/pkg/server/tls/authority"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// SelfManagedOptions configures SelfManaged.
type SelfManagedOptions struct {
	// Secret is where all replicas keep their one CA.
	Secret types.NamespacedName
	// DNSNames go into the serving certificate.
	DNSNames []string
	// WebhookConfiguration names the ValidatingWebhookConfiguration whose caBundle is kept current.
	WebhookConfiguration string
}

// SelfManaged signs its own certificates, for clusters without cert-manager.
func SelfManaged(config *rest.Config, options SelfManagedOptions) (Source, error) {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &selfManaged{
		leaves: &cmtls.DynamicSource{
			DNSNames: options.DNSNames,
			Authority: &authority.DynamicAuthority{
				SecretNamespace: options.Secret.Namespace,
				SecretName:      options.Secret.Name,
				CommonName:      "fieldwatch-ca",
				RESTConfig:      config,
			},
		},
		injector: &injector{client: client, secret: options.Secret, configuration: options.WebhookConfiguration},
	}, nil
}

type selfManaged struct {
	leaves   *cmtls.DynamicSource
	injector *injector
}

func (s *selfManaged) Start(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.leaves.Start(ctx) })
	group.Go(func() error { return s.injector.run(ctx) })
	return group.Wait()
}

func (s *selfManaged) GetCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	return s.leaves.GetCertificate(hello)
}
