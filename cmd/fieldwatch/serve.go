package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/certs"
	"github.com/fieldwatch/fieldwatch/internal/cluster/ownerstore"
	"github.com/fieldwatch/fieldwatch/internal/cluster/probe"
	"github.com/fieldwatch/fieldwatch/internal/records/recordlog"
	"github.com/fieldwatch/fieldwatch/policies"
	"github.com/fieldwatch/fieldwatch/policies/cluster"
	"github.com/fieldwatch/fieldwatch/webhook"
)

// maxPolicyWait is how long start-up waits for the cluster's policies.
const maxPolicyWait = 3 * time.Second

func newServeCommand() *cobra.Command {
	var flags serveFlags
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the admission webhook",
		Long: "Answer admission reviews on /audit, always with \"allowed\".\n" +
			"Records go to stdout, one JSON line each. Diagnostics go to stderr.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			// A closed stdout is a reason to count drops, not to die.
			signal.Ignore(syscall.SIGPIPE)
			// The live heap is so small that the default would collect every hundred reviews. GOMEMLIMIT still applies.
			setGCPercent(300)
			flags.warnOfIdleFlags(command)
			diagnostics, flush := startDiagnostics(command.ErrOrStderr())
			defer flush()
			service, err := newService(&flags, command.OutOrStdout(), diagnostics)
			if err != nil {
				return err
			}
			return service.run(logr.NewContext(ctx, diagnostics))
		},
	}
	flags.addTo(command)
	return command
}

// service is the parts of `fieldwatch serve`.
type service struct {
	flags        *serveFlags
	log          *recordlog.Log
	certificates certs.Source
	files        *reloader
	// watcher is nil without a cluster.
	watcher *cluster.Watcher
	// prober and ownerStore are nil unless they are wanted.
	prober     *probe.Prober
	ownerStore *ownerstore.Store
	metrics    *prometheus.Registry
	server     *webhook.Server
}

func newService(flags *serveFlags, stdout io.Writer, diagnostics logr.Logger) (*service, error) {
	namespaceSelector, namespacesErr := parseOptIn("namespace-selector", flags.namespaceSelector)
	objectSelector, objectsErr := parseOptIn("object-selector", flags.objectSelector)
	flags.optIn = []labels.Selector{namespaceSelector, objectSelector}
	files, loaded, policyErr := newReloader(&flags.policyFlags, diagnostics)
	config, clusterErr := flags.cluster()
	clients, clientsErr := flags.clientCheck()
	pathKey, keyErr := flags.pathKey()
	err := errors.Join(policyErr, clusterErr, clientsErr, namespacesErr, objectsErr, keyErr)
	if err == nil && (flags.repeatWindow < 0 || flags.shutdownDelay < 0) {
		err = errors.New("--repeat-window and --shutdown-delay must not be negative")
	}
	if err != nil {
		return nil, err
	}
	s := &service{flags: flags, files: files, metrics: prometheus.NewRegistry()}
	s.certificates, err = flags.certificates(config)
	if err != nil {
		return nil, err
	}
	s.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	logging := recordlog.Options{
		Cluster:       flags.clusterName,
		Instance:      instanceName(),
		RepeatWindow:  flags.repeatWindow,
		PoliciesError: s.policiesError,
		PolicyDigest:  files.Digest,
		Diagnostics:   diagnostics,
	}
	if config != nil {
		s.watcher, err = cluster.NewWatcher(config, files.Policies(), diagnostics)
		if err != nil {
			return nil, err
		}
		logging.ClusterID = s.watcher.ClusterID
	}
	if flags.probeInterval > 0 {
		s.prober, err = probe.NewProber(config)
		if err != nil {
			return nil, fmt.Errorf("--probe-interval: %w", err)
		}
	}
	s.log = recordlog.New(stdout, logging)
	s.ownerStore, err = flags.ownerStore(config, s.log.OwnerUsers())
	if err != nil {
		return nil, err
	}
	explainMissingUsers(loaded.all(), diagnostics)
	s.server, err = webhook.NewServer(webhook.Options{
		Address:           flags.webhookAddress,
		Certificate:       s.certificates.GetCertificate,
		Clients:           clients,
		PathKey:           pathKey,
		PlainPaths:        flags.plainPaths,
		ShutdownDelay:     flags.shutdownDelay,
		Policies:          s.policies,
		Cluster:           config,
		ObjectSelector:    objectSelector,
		NamespaceSelector: namespaceSelector,
		Events:            flags.events,
		Log:               &webhook.Log{Log: s.log},
		Metrics:           s.metrics,
		Diagnostics:       diagnostics,
	})
	return s, err
}

func (s *service) policies() *policies.Set {
	if s.watcher == nil {
		return s.files.Policies()
	}
	return s.watcher.Policies()
}

func (s *service) policiesError() error {
	if s.watcher == nil {
		return s.files.Err()
	}
	return cmp.Or(s.files.Err(), s.watcher.Err())
}

func (s *service) takeUpFiles() {
	if s.watcher != nil {
		s.watcher.SetFallback(s.files.Policies())
	}
	s.log.Heartbeat()
}

// run keeps all other parts alive until the webhook has given its last answer.
func (s *service) run(ctx context.Context) error {
	supporting, stopSupporting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopSupporting()
	group, supporting := errgroup.WithContext(supporting)
	for address, handler := range plainEndpoints(s.flags, s.metrics, s.server.Ready) {
		group.Go(func() error { return servePlain(supporting, address, handler) })
	}
	group.Go(func() error { return s.certificates.Start(supporting) })
	if s.ownerStore != nil {
		go s.ownerStore.Run(supporting)
	}
	if s.watcher != nil {
		go s.watcher.Run(supporting)
		select {
		case <-s.watcher.Settled():
		case <-time.After(maxPolicyWait):
		}
	}

	go s.files.run(supporting, s.takeUpFiles)
	if s.prober != nil {
		go s.prober.Run(supporting, s.flags.probeInterval)
	}

	logging, stopLogging := context.WithCancel(context.Background())
	group.Go(func() error { s.log.Run(logging); return nil })
	serving, stopServing := context.WithCancel(ctx)
	defer context.AfterFunc(supporting, stopServing)()
	err := s.server.Run(serving)
	stopLogging()
	stopSupporting()
	return errors.Join(err, group.Wait())
}

func explainMissingUsers(loaded []*policies.FieldPolicy, diagnostics logr.Logger) {
	var names []string
	for _, policy := range loaded {
		if len(policy.Spec.Owner.Users) == 0 {
			names = append(names, policy.Name)
		}
	}
	if len(names) > 0 {
		diagnostics.Info("The owner has no users: anyone who uses its manager name passes as the owner, "+
			"and a delete by such a user raises no alert. "+
			"Set --owner-user POLICY=USER, or spec.owner.users in the policy. Each user is logged when it is first seen", "policies", names)
	}
}

// instanceName differs after a restart, when the counts begin again.
func instanceName() string {
	host, _ := os.Hostname() // The start time alone will do.
	return host + "/" + strconv.FormatInt(time.Now().UnixMilli(), 36)
}
