package e2e

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// presents reports whether a replica's certificate is one of these CAs', for the Service's name.
func (r *release) presents(replica *log, bundle []byte) bool {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	connection, err := tls.Dial("tcp", replica.WebhookAddress, &tls.Config{RootCAs: roots, ServerName: r.dnsName()})
	return err == nil && connection.Close() == nil
}

func TestACertificateSwapUnderTrafficLosesNoRecord(t *testing.T) {
	release, namespace := install(t), newNamespace(t, optIn)
	old, renewed := release.issue(), newCertificate(t, release.dnsName())
	log := release.start()
	ownerApplies(t, configMap(namespace))
	writes := 0
	write := func(times int) {
		for range times {
			writes++
			updateConfigMap(t, cluster.Dev.Client, namespace, func(c *corev1.ConfigMap) { c.Data["a"] = "v" + strconv.Itoa(writes) })
		}
	}

	release.trust(slices.Concat(old.Chain, renewed.Chain))
	write(50)
	require.NoError(t, renewed.WriteTo(release.certDir()))
	eventually(t, "the new certificate is served", func() bool { write(1); return release.presents(log, renewed.Chain) })
	// With another bundle the API server connects anew, and can accept only the new certificate.
	release.trust(renewed.Chain)
	write(100)
	assert.Len(t, log.next(t), writes)
	assert.Greater(t, metric(t, log.Server, "fieldwatch_certificate_expiry_timestamp_seconds"),
		metric(t, log.Server, "process_start_time_seconds"))
}

func TestSelfManagedReplicasAgreeOnOneCA(t *testing.T) {
	release, namespace := install(t, "--set=certificates.mode=self-managed"), newNamespace(t, optIn)
	replicas := []*log{release.start(), release.replica("")}
	const secretName = "fieldwatch-self-managed-ca"
	agreed := func(not []byte) (ca []byte) {
		eventually(t, "both replicas and all webhooks have the Secret's CA", func() bool {
			secret, err := cluster.Admin.Client.CoreV1().Secrets(release.namespace).Get(t.Context(), secretName, metav1.GetOptions{})
			require.NoError(t, err)
			ca = secret.Data["ca.crt"]
			for _, webhook := range release.registration().Webhooks {
				if !bytes.Contains(webhook.ClientConfig.CABundle, ca) {
					return false
				}
			}
			return !bytes.Equal(ca, not) && release.presents(replicas[0], ca) && release.presents(replicas[1], ca)
		})
		return ca
	}
	first := agreed(nil)

	kubectl(t, cluster.Admin, `-n %s patch secret %s -p {"data":null}`, release.namespace, secretName)
	second := agreed(first)
	assert.Equal(t, slices.Concat(second, first), release.registration().Webhooks[0].ClientConfig.CABundle, "the old CA stays for stragglers")

	release.trust(nil)
	assert.Equal(t, second, agreed(first))
	require.NoError(t, cluster.AwaitReviews(replicas[0].Server))
	ownerApplies(t, configMap(namespace))
	kubectl(t, cluster.Dev, "-n %s label cm app team=a", namespace)
	replicas[0].expect(t, labelled)

	assert.True(t, can(release, "fieldwatch", "get secret/"+secretName))
	for _, action := range []string{
		"get secret/other",
		"list secrets",
		"watch secrets",
		"create secrets",
		"get configmaps",
		"update validatingwebhookconfigurations/other",
	} {
		assert.False(t, can(release, "fieldwatch", action), action)
	}

	_, err := helm(t, cluster.Admin,
		append([]string{"upgrade", "fieldwatch", chart, "-n", release.namespace, "--set=replicas=3"}, release.values...)...)
	require.NoError(t, err)
	assert.Equal(t, second, agreed(first), "an upgrade keeps the CA")
}

func TestAnExistingCertificateAndTheClientCheck(t *testing.T) {
	certificate := newCertificate(t)
	// A user's certificate stands for the API server's. Each is signed by a CA that the test cluster keeps to itself, so it is its own anchor.
	clients := writeFile(t, "clients.crt", string(cluster.Admin.Config.CertData)+string(cluster.Dev.Config.CertData))
	release := install(t, "--set=certificates.mode=existing,certificates.secretName=mine,webhook.clientCertificate.names={admin}",
		"--set-file=certificates.caBundle="+writeFile(t, "ca.crt", string(certificate.Chain))+",webhook.clientCertificate.ca="+clients)
	assert.Equal(t, "mine", release.pod().Volumes[1].Secret.SecretName)
	assert.Equal(t, certificate.Chain, release.registration().Webhooks[0].ClientConfig.CABundle)
	require.NoError(t, certificate.WriteTo(release.certDir()))
	log := release.replica("")

	for want, identities := range map[int][]rest.TLSClientConfig{
		http.StatusOK:        {cluster.Admin.Config.TLSClientConfig},
		http.StatusForbidden: {cluster.Dev.Config.TLSClientConfig, cluster.Owner.Config.TLSClientConfig, {}},
	} {
		for _, identity := range identities {
			client := testcluster.Client(certificate)
			if pair, err := tls.X509KeyPair(identity.CertData, identity.KeyData); err == nil {
				config := client.Transport.(*http.Transport).TLSClientConfig
				config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
					return &pair, nil
				}
			}
			response, err := client.Post("https://"+log.WebhookAddress+*release.registration().Webhooks[0].ClientConfig.Service.Path,
				"application/json", strings.NewReader(`{"request":{"uid":"1","dryRun":true}}`))
			if bytes.Equal(identity.CertData, cluster.Owner.Config.CertData) {
				assert.Error(t, err, "a certificate of no known CA fails the handshake")
				continue
			}
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			assert.Equal(t, want, response.StatusCode)
		}
	}
}
