package main

import (
	"context"
	"net"
	"net/http"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/pflag"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// serveBaseline is a stock controller-runtime webhook that allows without looking. It takes fieldwatch's flags.
func serveBaseline(args []string) error {
	flags := pflag.NewFlagSet("baseline", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	certDir := flags.String("cert-dir", "", "")
	address := flags.String("webhook-address", "", "")
	plain := flags.String("metrics-address", "", "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	host, portText, _ := net.SplitHostPort(*address)
	port, err := strconv.Atoi(portText)
	if err != nil {
		return err
	}
	ctrllog.SetLogger(logr.Discard())
	server := webhook.NewServer(webhook.Options{Host: host, Port: port, CertDir: *certDir})
	allow := func(context.Context, admission.Request) admission.Response { return admission.Allowed("") }
	server.Register("/audit", &admission.Webhook{Handler: admission.HandlerFunc(allow)})

	http.Handle("/metrics", promhttp.Handler())
	http.HandleFunc("/readyz", func(w http.ResponseWriter, r *http.Request) {
		if server.StartedChecker()(r) != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	go func() { _ = http.ListenAndServe(*plain, nil) }() // A failure shows as a server that never gets ready.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	return server.Start(ctx)
}
