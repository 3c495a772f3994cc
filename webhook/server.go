// Package webhook is the admission webhook: HTTPS, AdmissionReview in and out,
// look-ups of a scale write's parent, and metrics. It allows every write.
package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	ctrlwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/fieldwatch/fieldwatch/internal/audit"
	"github.com/fieldwatch/fieldwatch/policies"
)

const (
	auditPath = "/audit"
	// scalePath takes the scale writes that no selector could sort out.
	scalePath = "/audit/scale"
)

// Options configures a Server.
type Options struct {
	// Address is HOST:PORT.
	Address     string
	Certificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)
	// Clients, if set, admits only clients with a certificate.
	Clients *ClientCheck
	// ShutdownDelay is how long the server keeps answering after it is told to stop.
	ShutdownDelay time.Duration

	// Policies returns the policies in force now.
	Policies func() *policies.Set
	// Cluster is where the parents of scale writes are read. It may be nil.
	Cluster *rest.Config
	// ObjectSelector opts those parents in, for reviews sent to /audit/scale.
	ObjectSelector labels.Selector

	Log         *audit.Log
	Metrics     prometheus.Registerer
	Diagnostics logr.Logger
}

// Server answers admission reviews.
type Server struct {
	options Options
	handler *handler
	https   ctrlwebhook.Server
}

// NewServer returns a server that is not yet listening.
func NewServer(options Options) (*Server, error) {
	host, portText, err := net.SplitHostPort(options.Address)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil || port == 0 {
		return nil, fmt.Errorf("webhook address %q: want HOST:PORT, with a port from 1 to 65535", options.Address)
	}
	handler, err := newHandler(options)
	if err != nil {
		return nil, err
	}
	// Register would wrap the handler in a second set of metrics.
	guarded := options.Clients.guard(handler)
	mux := http.NewServeMux()
	mux.Handle(auditPath, guarded)
	mux.Handle(scalePath, guarded)
	server := &Server{options: options, handler: handler}
	server.https = ctrlwebhook.NewServer(ctrlwebhook.Options{
		Host: host, Port: int(port), WebhookMux: mux,
		TLSOpts: []func(*tls.Config){server.configureTLS},
	})
	return server, nil
}

func (s *Server) configureTLS(config *tls.Config) {
	config.GetCertificate = s.options.Certificate
	config.MinVersion = tls.VersionTLS12
	// The API server calls Services over HTTP/1.1, and HTTP/2 would let one connection open many streams.
	config.NextProtos = []string{"http/1.1"}
	if s.options.Clients != nil {
		// The readiness check connects without one, so the guard asks for it instead.
		config.ClientAuth, config.ClientCAs = tls.VerifyClientCertIfGiven, s.options.Clients.CAs
	}
}

// Run serves until ctx ends and the shutdown delay has passed, and then finishes the reviews under way.
func (s *Server) Run(ctx context.Context) error {
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() {
		s.handler.draining.Store(true)
		time.AfterFunc(s.options.ShutdownDelay, stop)
	})()
	return s.https.Start(serving)
}

// Ready returns nil while the server should be sent reviews.
func (s *Server) Ready() error {
	if s.handler.draining.Load() {
		return errors.New("shutting down")
	}
	if _, err := s.options.Certificate(nil); err != nil {
		return fmt.Errorf("no certificate yet: %w", err)
	}
	return s.https.StartedChecker()(nil)
}
