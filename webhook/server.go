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
	"regexp"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/policies"
)

const (
	auditPath = "/audit"
	// scaleSuffix ends the path of the scale writes that no selector could sort out.
	scaleSuffix = "/scale"

	// readTimeout frees what a slow client holds, on any route. The API server has given up long before.
	readTimeout = 5 * time.Second
	// writeTimeout does the same for a client that does not read its answer.
	writeTimeout = 10 * time.Second
	// idleTimeout outlasts client-go's, so that the API server never sends a review down a connection that is closing.
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 32 << 10
	drainTimeout   = 15 * time.Second
)

var pathKeyPattern = regexp.MustCompile(`^([a-z0-9]{16,63})?$`)

// Options configures a Server.
type Options struct {
	// Address is HOST:PORT.
	Address     string
	Certificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)
	// Clients, if set, admits only clients with a certificate.
	Clients *ClientCheck
	// PathKey, if set, makes the paths /audit/KEY and /audit/KEY/scale. PlainPaths then serves those without it too.
	PathKey    string
	PlainPaths bool
	// ShutdownDelay is how long the server keeps answering after it is told to stop.
	ShutdownDelay time.Duration

	// Policies returns the policies in force now.
	Policies func() *policies.Set
	// Cluster is where the parents of scale writes are read. It may be nil.
	Cluster *rest.Config
	// ObjectSelector opts those parents in, for reviews sent to /audit/scale. Nil opts all in.
	// An object that stops matching it is logged as opted out, and so is a Namespace that stops matching NamespaceSelector.
	ObjectSelector    labels.Selector
	NamespaceSelector labels.Selector
	// Events puts a warning Event on the object of each unexpected write. It needs a Cluster.
	Events bool

	// Log comes from NewLog.
	Log *Log
	// Metrics and Diagnostics may be left out.
	Metrics     prometheus.Registerer
	Diagnostics logr.Logger
}

// Server answers admission reviews.
type Server struct {
	options   Options
	handler   *handler
	https     *http.Server
	listening atomic.Bool
}

// NewServer returns a server that is not yet listening.
func NewServer(options Options) (*Server, error) {
	_, portText, err := net.SplitHostPort(options.Address)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil || port == 0 {
		return nil, fmt.Errorf("webhook address %q: want HOST:PORT, with a port from 1 to 65535", options.Address)
	}
	if options.Certificate == nil || options.Policies == nil || options.Log == nil {
		return nil, errors.New("a webhook needs a Certificate, Policies and a Log")
	}
	if !pathKeyPattern.MatchString(options.PathKey) {
		return nil, errors.New("the key of the paths must be 16 to 63 small letters and digits; make one with `openssl rand -hex 16`")
	}
	if options.ObjectSelector == nil {
		options.ObjectSelector = labels.Everything()
	}
	handler, err := newHandler(options)
	if err != nil {
		return nil, err
	}
	guarded := options.Clients.guard(handler)
	mux := http.NewServeMux()
	for path, isServed := range map[string]bool{
		auditPath:                         options.PathKey == "" || options.PlainPaths,
		auditPath + "/" + options.PathKey: options.PathKey != "",
	} {
		if isServed {
			mux.Handle(path, guarded)
			mux.Handle(path+scaleSuffix, guarded)
		}
	}
	mux.HandleFunc("/", handler.refuseUnknownPath)
	// controller-runtime's server gives no way to bound its connections.
	https := &http.Server{
		Handler:        mux,
		ConnState:      newConnections(maxConnections).track,
		ReadTimeout:    readTimeout,
		WriteTimeout:   writeTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
	}
	return &Server{options: options, handler: handler, https: https}, nil
}

func (s *Server) tlsConfig() *tls.Config {
	config := &tls.Config{GetCertificate: s.options.Certificate, MinVersion: tls.VersionTLS12}
	// The API server calls Services over HTTP/1.1, and HTTP/2 would let one connection open many streams.
	config.NextProtos = []string{"http/1.1"}
	if s.options.Clients != nil {
		// The guard asks for it, so that a client without one is counted.
		config.ClientAuth = tls.VerifyClientCertIfGiven
		config.ClientCAs = s.options.Clients.CAs
	}
	return config
}

// Run serves until ctx ends and the shutdown delay has passed, and then finishes the reviews under way.
func (s *Server) Run(ctx context.Context) error {
	defer s.handler.stop()
	listener, err := tls.Listen("tcp", s.options.Address, s.tlsConfig())
	if err != nil {
		return err
	}
	s.listening.Store(true)
	failed := make(chan error, 1)
	go func() { failed <- s.https.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.handler.draining.Store(true)
	time.Sleep(s.options.ShutdownDelay)
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := s.https.Shutdown(draining); err != nil {
		s.options.Diagnostics.Error(err, "Some reviews were still under way at shutdown")
	}
	return nil
}

// Ready returns nil while the server should be sent reviews.
func (s *Server) Ready() error {
	if s.handler.draining.Load() {
		return errors.New("shutting down")
	}
	if _, err := s.options.Certificate(nil); err != nil {
		return fmt.Errorf("no certificate yet: %w", err)
	}
	if !s.listening.Load() {
		return errors.New("not listening yet")
	}
	return nil
}
