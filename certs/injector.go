package certs

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/cert"
)

const retryInterval = 5 * time.Second

// injector copies the CA from its Secret into the webhooks' caBundle.
type injector struct {
	client        kubernetes.Interface
	secret        types.NamespacedName
	configuration string
}

// run injects whenever the Secret or the configuration changes: a Helm upgrade may empty the bundle.
func (i *injector) run(ctx context.Context) error {
	changed := make(chan struct{}, 1)
	notify := func(any) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	for _, informer := range []cache.SharedIndexInformer{
		i.informersFor(i.secret.Namespace, i.secret.Name).Core().V1().Secrets().Informer(),
		i.informersFor("", i.configuration).Admissionregistration().V1().ValidatingWebhookConfigurations().Informer(),
	} {
		handler := cache.ResourceEventHandlerFuncs{AddFunc: notify, UpdateFunc: func(_, object any) { notify(object) }}
		if _, err := informer.AddEventHandler(handler); err != nil {
			return err
		}
		go informer.RunWithContext(ctx)
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		}
		// A missing object or a lost race ends in another event.
		if err := i.inject(ctx); err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) && ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, "Could not update the caBundle", "configuration", i.configuration)
			time.AfterFunc(retryInterval, func() { notify(nil) })
		}
	}
}

// informersFor watches one object by name, which RBAC can grant without granting the others.
func (i *injector) informersFor(namespace, name string) informers.SharedInformerFactory {
	return informers.NewSharedInformerFactoryWithOptions(i.client, 0, informers.WithNamespace(namespace),
		informers.WithTweakListOptions(func(options *metav1.ListOptions) {
			options.FieldSelector = fields.OneTermEqualSelector("metadata.name", name).String()
		}))
}

// inject reads the configuration before the Secret, and past the caches, so no replica writes back an outdated CA.
func (i *injector) inject(ctx context.Context) error {
	configurations := i.client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	configuration, err := configurations.Get(ctx, i.configuration, metav1.GetOptions{})
	if err != nil {
		return err
	}
	secret, err := i.client.CoreV1().Secrets(i.secret.Namespace).Get(ctx, i.secret.Name, metav1.GetOptions{})
	if err != nil || len(secret.Data["ca.crt"]) == 0 {
		return err
	}
	outdated := false
	for n := range configuration.Webhooks {
		client := &configuration.Webhooks[n].ClientConfig
		if !bytes.HasPrefix(client.CABundle, secret.Data["ca.crt"]) {
			client.CABundle = withPrevious(secret.Data["ca.crt"], client.CABundle)
			outdated = true
		}
	}
	if outdated {
		_, err = configurations.Update(ctx, configuration, metav1.UpdateOptions{FieldManager: "fieldwatch"})
	}
	return err
}

// withPrevious keeps the last CA in the bundle, for replicas that have yet to change over.
func withPrevious(ca, bundle []byte) []byte {
	previous, err := cert.ParseCertsPEM(bundle)
	if err != nil {
		return ca
	}
	encoded, err := cert.EncodeCertificates(previous[0])
	if err != nil {
		return ca
	}
	return slices.Concat(ca, encoded)
}
