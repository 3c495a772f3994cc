package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// plainEndpoints returns the handlers for metrics and health, by address. The two may share one.
func plainEndpoints(flags *serveFlags, metrics prometheus.Gatherer, ready func() error) map[string]*http.ServeMux {
	muxes := map[string]*http.ServeMux{flags.metricsAddress: http.NewServeMux(), flags.healthAddress: http.NewServeMux()}
	muxes[flags.metricsAddress].Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	muxes[flags.healthAddress].Handle("GET /healthz", checking(func() error { return nil }))
	muxes[flags.healthAddress].Handle("GET /readyz", checking(ready))
	delete(muxes, "0")
	delete(muxes, "")
	return muxes
}

func checking(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if err := check(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	}
}

func servePlain(ctx context.Context, address string, handler http.Handler) error {
	server := &http.Server{
		Addr:         address,
		Handler:      handler,
		ReadTimeout:  5 * time.Second,
		WriteTimeout: 10 * time.Second,
		IdleTimeout:  2 * time.Minute,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
