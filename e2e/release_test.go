package e2e

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applyadmission "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

var chart = testcluster.Root("manifests", "chart")

// release is the chart, installed with Helm. The test plays the kubelet and cert-manager.
type release struct {
	t         *testing.T
	namespace string
	// address is where the Service leads.
	address string
	// root stands for the pod's file system.
	root   string
	values []string
}

// install takes Helm's flags.
func install(t *testing.T, values ...string) *release {
	address, err := testcluster.FreeAddress()
	require.NoError(t, err)
	_, port, _ := net.SplitHostPort(address)
	r := &release{t: t, address: address, root: t.TempDir(), namespace: newNamespace(t, "pod-security.kubernetes.io/warn=restricted", optIn)}
	r.values = append([]string{
		"--set=webhook.repeatWindow=0,webhook.shutdownDelaySeconds=0,webhook.servicePort=" + port,
		`--set-json=policy.ownerUsers=["` + testcluster.OwnerUser + `"]`,
	}, values...)
	result, err := helm(t, cluster.Admin, append([]string{"install", "fieldwatch", chart, "-n", r.namespace}, r.values...)...)
	require.NoError(t, err)
	assert.NotContains(t, result.Stderr, "PodSecurity")
	t.Cleanup(func() {
		_, err := helm(t, cluster.Admin, "uninstall", "fieldwatch", "-n", r.namespace)
		assert.NoError(t, err)
	})
	kubectl(t, cluster.Admin, `-n %s patch service fieldwatch -p {"spec":{"type":"ExternalName","externalName":"localhost"}}`, r.namespace)
	return r
}

func (r *release) dnsName() string { return "fieldwatch." + r.namespace + ".svc" }
func (r *release) certDir() string { return filepath.Join(r.root, "tls") }

// issue does cert-manager's work, as the chart's objects ask for it.
func (r *release) issue() testcluster.Certificate {
	source := r.registration().Annotations["cert-manager.io/inject-ca-from"]
	namespace, name, _ := strings.Cut(source, "/")
	asked := strings.Fields(kubectl(r.t, cluster.Admin,
		"-n %s get certificate %s -o jsonpath={.spec['secretName','dnsNames']}", namespace, name))
	require.Equal(r.t, []string{r.pod().Volumes[1].Secret.SecretName, `["` + r.dnsName() + `"]`}, asked)
	certificate := newCertificate(r.t, r.dnsName())
	require.NoError(r.t, certificate.WriteTo(r.certDir()))
	r.trust(certificate.Chain)
	return certificate
}

func (r *release) registration() *admissionv1.ValidatingWebhookConfiguration {
	configuration, err := cluster.Admin.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(r.t.Context(),
		"fieldwatch", metav1.GetOptions{})
	require.NoError(r.t, err)
	return configuration
}

// trust applies the bundle server-side, as cert-manager's injector does, and so comes to co-own each entry.
func (r *release) trust(bundle []byte) {
	configuration := applyadmission.ValidatingWebhookConfiguration("fieldwatch")
	for _, webhook := range r.registration().Webhooks {
		trusting := applyadmission.WebhookClientConfig().WithCABundle(bundle...)
		configuration.WithWebhooks(applyadmission.ValidatingWebhook().WithName(webhook.Name).WithClientConfig(trusting))
	}
	_, err := cluster.Admin.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().
		Apply(r.t.Context(), configuration, metav1.ApplyOptions{FieldManager: "cert-manager-cainjector", Force: true})
	require.NoError(r.t, err)
}

func (r *release) pod() corev1.PodSpec {
	deployment, err := cluster.Admin.Client.AppsV1().Deployments(r.namespace).Get(r.t.Context(), "fieldwatch", metav1.GetOptions{})
	require.NoError(r.t, err)
	return deployment.Spec.Template.Spec
}

// arguments mounts the pod's ConfigMap, and returns its arguments with its ServiceAccount's token.
func (r *release) arguments(pod corev1.PodSpec) []string {
	files, err := cluster.Admin.Client.CoreV1().ConfigMaps(r.namespace).Get(r.t.Context(), pod.Volumes[0].ConfigMap.Name, metav1.GetOptions{})
	require.NoError(r.t, err)
	mount := strings.NewReplacer("/etc/fieldwatch", r.root, "$$", "$")
	dir := mount.Replace(pod.Containers[0].VolumeMounts[0].MountPath)
	require.NoError(r.t, os.MkdirAll(dir, 0o700))
	for name, content := range files.Data {
		require.NoError(r.t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	key := kubectl(r.t, cluster.Admin, "-n %s get secret fieldwatch-path -o go-template={{.data.key|base64decode}}", r.namespace)
	require.NoError(r.t, os.MkdirAll(filepath.Join(r.root, "path"), 0o700))
	require.NoError(r.t, os.WriteFile(filepath.Join(r.root, "path", "key"), []byte(key), 0o600))
	var args []string
	for _, arg := range pod.Containers[0].Args {
		args = append(args, mount.Replace(arg))
	}

	config, err := clientcmd.LoadFromFile(cluster.Admin.Kubeconfig)
	require.NoError(r.t, err)
	token := kubectl(r.t, cluster.Admin, "-n %s create token %s", r.namespace, pod.ServiceAccountName)
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{Token: strings.TrimSpace(token)}
	kubeconfig := filepath.Join(r.t.TempDir(), "kubeconfig")
	require.NoError(r.t, clientcmd.WriteToFile(*config, kubeconfig))
	return append(args, "--kubeconfig="+kubeconfig)
}

// replica starts a process. With an empty address it is one that the Service does not lead to.
func (r *release) replica(address string, flags ...string) *log {
	pod := r.pod()
	server := &testcluster.Server{Binary: cluster.Fieldwatch, Args: append(r.arguments(pod), flags...), WebhookAddress: address}
	for _, variable := range pod.Containers[0].Env {
		server.Env = append(server.Env, variable.Name+"="+variable.Value)
	}
	require.NoError(r.t, server.Start())
	r.t.Cleanup(func() {
		_ = server.Signal(syscall.SIGCONT)
		assert.NoError(r.t, server.Stop())
		assert.NotContains(r.t, server.Stderr.String(), "Cannot watch")
	})
	return &log{Server: server}
}

func (r *release) start() *log {
	log := r.replica(r.address)
	require.NoError(r.t, cluster.AwaitReviews(log.Server))
	return log
}
