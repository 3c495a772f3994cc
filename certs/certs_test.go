package certs

import (
	"bytes"
	"context"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

func newCertificate(t *testing.T) (testcluster.Certificate, *pem.Block) {
	certificate, err := testcluster.NewCertificate()
	require.NoError(t, err)
	leaf, _ := pem.Decode(certificate.Chain)
	return certificate, leaf
}

func start(t *testing.T, run func(context.Context) error) {
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, run(t.Context())) })
	t.Cleanup(running.Wait)
}

func TestFromDirFollowsASwapAndOutlastsHalfOfOne(t *testing.T) {
	dir := t.TempDir()
	_, err := FromDir(dir)
	require.ErrorContains(t, err, dir)

	old, oldLeaf := newCertificate(t)
	renewed, renewedLeaf := newCertificate(t)
	require.NoError(t, old.WriteTo(dir))
	source, err := FromDir(dir)
	require.NoError(t, err)
	start(t, source.Start)
	serves := func(leaf *pem.Block) (bool, error) {
		certificate, err := source.GetCertificate(nil)
		return err == nil && bytes.Equal(certificate.Certificate[0], leaf.Bytes), err
	}

	require.NoError(t, os.WriteFile(filepath.Join(dir, "tls.key"), renewed.Key, 0o600))
	stillOld, err := serves(oldLeaf)
	require.NoError(t, err)
	assert.True(t, stillOld)
	require.NoError(t, testcluster.Poll(func() (bool, error) {
		if served, err := serves(renewedLeaf); served || err != nil {
			return served, err
		}
		return false, renewed.WriteTo(dir)
	}))
}

func TestTheInjectorKeepsTheCurrentCAAndTheLast(t *testing.T) {
	var cas [3][]byte
	for i := range cas {
		_, block := newCertificate(t)
		cas[i] = pem.EncodeToMemory(block)
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "ca"}}
	configuration := &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "fieldwatch"}, Webhooks: []admissionv1.ValidatingWebhook{{Name: "a"}, {Name: "b"}},
	}
	client := fake.NewClientset(secret, configuration)
	start(t, (&injector{client, types.NamespacedName{Namespace: "ns", Name: "ca"}, "fieldwatch"}).run)

	for i, want := range [][]byte{cas[0], slices.Concat(cas[1], cas[0]), slices.Concat(cas[2], cas[1])} {
		secret.Data = map[string][]byte{"ca.crt": cas[i]}
		require.NoError(t, testcluster.Poll(func() (bool, error) {
			// The fake client loses a change that comes before the watch, so it is repeated.
			if _, err := client.CoreV1().Secrets("ns").Update(t.Context(), secret, metav1.UpdateOptions{}); err != nil {
				return false, err
			}
			stored, err := client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(t.Context(), "fieldwatch", metav1.GetOptions{})
			return err == nil && bytes.Equal(stored.Webhooks[0].ClientConfig.CABundle, want) &&
				bytes.Equal(stored.Webhooks[1].ClientConfig.CABundle, want), err
		}), "CA %d", i)
	}
}
