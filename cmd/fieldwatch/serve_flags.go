package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"

	"github.com/fieldwatch/fieldwatch/certs"
	"github.com/fieldwatch/fieldwatch/internal/cluster/ownerstore"
	"github.com/fieldwatch/fieldwatch/internal/records/ownerusers"
	"github.com/fieldwatch/fieldwatch/webhook"
)

type serveFlags struct {
	policyFlags
	clusterName                                   string
	webhookAddress, metricsAddress, healthAddress string
	repeatWindow, shutdownDelay                   time.Duration
	kubeconfig                                    string
	namespaceSelector, objectSelector             string
	ownerUsersConfigMap                           string
	events                                        bool
	probeInterval                                 time.Duration

	certDir              string
	caSecret             string
	dnsNames             []string
	webhookConfiguration string
	clientCAFile         string
	clientNames          []string
	pathKeyFile          string
	plainPaths           bool
}

func (f *serveFlags) addTo(command *cobra.Command) {
	f.policyFlags.addTo(command, defaultPolicy)
	addClusterNameFlag(command, &f.clusterName)
	flags := command.Flags()
	flags.StringVar(&f.webhookAddress, "webhook-address", ":9443", "the `host:port` for reviews, over HTTPS")
	flags.StringVar(&f.metricsAddress, "metrics-address", ":8080", "the `host:port` for /metrics, or 0 for none")
	flags.StringVar(&f.healthAddress, "health-address", ":8081", "the `host:port` for /healthz and /readyz, or 0 for none")
	flags.DurationVar(&f.repeatWindow, "repeat-window", time.Minute, "fold equal records within this time into one; 0 logs each")
	flags.DurationVar(&f.shutdownDelay, "shutdown-delay", 0, "keep answering for this long after SIGTERM")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "",
		"the `file` for reading policies, bindings and the parents of scale writes from outside a cluster")
	flags.StringVar(&f.objectSelector, "object-selector", optInSelector,
		"the label `selector` that opts objects in, for logging opt-outs and for the parent of a scale write sent to /audit/scale")
	flags.StringVar(&f.namespaceSelector, "namespace-selector", optInSelector,
		"the label `selector` that opts namespaces in, for logging opt-outs")
	flags.StringVar(&f.ownerUsersConfigMap, "owner-users-configmap", "",
		"share the users that were seen under the owners' names with other replicas, in this ConfigMap, as `namespace/name`")
	flags.BoolVar(&f.events, "events", false,
		"also put a warning Event on the object of each unexpected write; register the webhook with sideEffects: NoneOnDryRun")
	flags.DurationVar(&f.probeInterval, "probe-interval", 0,
		"make a dry run this often that the API server sends back here, so that heartbeats show that it can; 0 makes none")

	flags.StringVar(&f.certDir, "cert-dir", filepath.Join(os.TempDir(), "k8s-webhook-server", "serving-certs"),
		"the `folder` with tls.crt and tls.key")
	flags.StringVar(&f.caSecret, "ca-secret", "",
		"sign certificates with a CA kept in this Secret, as `namespace/name`, instead of reading --cert-dir")
	flags.StringArrayVar(&f.dnsNames, "dns-name", nil, "with --ca-secret, a `name` for the certificate (repeatable)")
	flags.StringVar(&f.webhookConfiguration, "webhook-configuration", "fieldwatch",
		"with --ca-secret, the `name` of the configuration whose caBundle to keep current")
	flags.StringVar(&f.pathKeyFile, "path-key-file", "", "take reviews only on /audit/KEY and /audit/KEY/scale, with the key in this `file`")
	flags.BoolVar(&f.plainPaths, "plain-paths", false, "with --path-key-file, also take reviews on the paths without the key")
	flags.StringVar(&f.clientCAFile, "client-ca-file", "", "admit only clients with a certificate signed by a CA in this `file`")
	flags.StringArrayVar(&f.clientNames, "client-name", nil, "with --client-ca-file, a common `name` to admit (repeatable; default any)")
}

func (f *serveFlags) warnOfIdleFlags(command *cobra.Command) {
	if f.caSecret == "" {
		warnIfGiven(command, "without --ca-secret", "dns-name", "webhook-configuration")
	} else {
		warnIfGiven(command, "with --ca-secret", "cert-dir")
	}
}

// cluster returns nil outside a cluster and in a pod without a token, unless --kubeconfig is given.
func (f *serveFlags) cluster() (*rest.Config, error) {
	config, err := rest.InClusterConfig()
	if f.kubeconfig != "" {
		config, err = clientcmd.BuildConfigFromFlags("", f.kubeconfig)
	} else if errors.Is(err, rest.ErrNotInCluster) || errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	// A write waits for its look-up, so leave the throttling to the API server.
	config.QPS = -1
	return config, nil
}

func (f *serveFlags) certificates(cluster *rest.Config) (certs.Source, error) {
	if f.caSecret == "" {
		return certs.FromDir(f.certDir)
	}
	secret, err := objectInCluster("ca-secret", f.caSecret, cluster)
	if err != nil {
		return nil, err
	}
	if len(f.dnsNames) == 0 {
		return nil, errors.New("--ca-secret needs --dns-name")
	}
	return certs.SelfManaged(cluster, certs.SelfManagedOptions{
		Secret:               secret,
		DNSNames:             f.dnsNames,
		WebhookConfiguration: f.webhookConfiguration,
	})
}

// ownerStore returns nil unless it is wanted.
func (f *serveFlags) ownerStore(cluster *rest.Config, users *ownerusers.Set) (*ownerstore.Store, error) {
	if f.ownerUsersConfigMap == "" {
		return nil, nil
	}
	configMap, err := objectInCluster("owner-users-configmap", f.ownerUsersConfigMap, cluster)
	if err != nil {
		return nil, err
	}
	client, err := corev1client.NewForConfig(cluster)
	if err != nil {
		return nil, err
	}
	return ownerstore.New(client.ConfigMaps(configMap.Namespace), configMap.Name, users), nil
}

// objectInCluster reads a flag that names an object as NAMESPACE/NAME.
func objectInCluster(flag, value string, cluster *rest.Config) (types.NamespacedName, error) {
	namespace, name, _ := strings.Cut(value, "/")
	switch {
	case namespace == "" || name == "":
		return types.NamespacedName{}, fmt.Errorf("--%s %q: want NAMESPACE/NAME", flag, value)
	case cluster == nil:
		return types.NamespacedName{}, fmt.Errorf("--%s needs a cluster: run in one, or give --kubeconfig", flag)
	default:
		return types.NamespacedName{Namespace: namespace, Name: name}, nil
	}
}

func (f *serveFlags) clientCheck() (*webhook.ClientCheck, error) {
	if f.clientCAFile == "" {
		if len(f.clientNames) > 0 {
			return nil, errors.New("--client-name needs --client-ca-file")
		}
		return nil, nil
	}
	pool, err := cert.NewPool(f.clientCAFile)
	if err != nil {
		return nil, fmt.Errorf("--client-ca-file: %w", err)
	}
	return &webhook.ClientCheck{CAs: pool, Names: f.clientNames}, nil
}

// pathKey refuses an empty file, which would leave the plain paths open.
func (f *serveFlags) pathKey() (string, error) {
	if f.pathKeyFile == "" {
		return "", nil
	}
	text, err := os.ReadFile(f.pathKeyFile)
	key := strings.TrimSpace(string(text))
	if key == "" {
		return "", fmt.Errorf("--path-key-file: %w", cmp.Or(err, errors.New("it is empty")))
	}
	return key, nil
}
