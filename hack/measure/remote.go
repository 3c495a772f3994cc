package main

import (
	"cmp"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// remote counts round trips by how much longer a command takes behind a delay than without one.
func (l *lab) remote() error {
	const workloads, delay = 40, 200 * time.Millisecond
	admin := l.cluster.Admin
	chart, chartErr := l.writeChart(workload+companions, workloads)
	_, installErr := admin.Helm("helm", "install", "shop", chart, "-n", "shop", "--create-namespace")
	relabelled := strings.ReplaceAll(workload+companions, "metadata: {name: NAME}", "metadata: {name: NAME, labels: {version: two}}")
	_, nextErr := l.writeChart(strings.ReplaceAll(relabelled, "app:1", "app:2"), workloads)
	next, renderErr := admin.Helm("helm", "template", "shop", chart, "-n", "shop")
	var lag atomic.Int64
	kubeconfig, stop, proxyErr := l.behindDelay(&lag)
	if err := cmp.Or(chartErr, installErr, nextErr, renderErr, proxyErr); err != nil {
		return err
	}
	defer stop()
	var seconds []float64
	for _, wait := range []time.Duration{0, delay, 2 * delay} {
		lag.Store(int64(wait))
		start := time.Now()
		preview := testcluster.Command(kubeconfig, l.cluster.Fieldwatch, "preview", "--component=shop", "-n=shop", "--desired=-", "--exit-code")
		if _, err := testcluster.Run(preview, next.Stdout); err != nil {
			return err
		}
		seconds = append(seconds, time.Since(start).Seconds())
		fmt.Printf("a gate of %d objects that all change, with round trips of %s: %.2f s\n", workloads*5, wait, seconds[len(seconds)-1])
	}
	fmt.Printf("that is %.0f round trips, one after another\n", (seconds[2]-seconds[1])/delay.Seconds())
	return nil
}

// behindDelay returns a kubeconfig whose every request waits first.
func (l *lab) behindDelay(lag *atomic.Int64) (kubeconfig string, stop func(), _ error) {
	target, urlErr := url.Parse(l.cluster.Admin.Config.Host)
	transport, transportErr := rest.TransportFor(l.cluster.Admin.Config)
	if err := cmp.Or(urlErr, transportErr); err != nil {
		return "", nil, err
	}
	server := httptest.NewServer(&httputil.ReverseProxy{Transport: transport, Rewrite: func(request *httputil.ProxyRequest) {
		time.Sleep(time.Duration(lag.Load()))
		request.SetURL(target)
	}})
	kubeconfig = filepath.Join(l.cluster.Dir, "remote.kubeconfig")
	text := fmt.Sprintf("{apiVersion: v1, kind: Config, current-context: a, contexts: [{name: a, context: {cluster: a}}], "+
		"clusters: [{name: a, cluster: {server: %q}}]}", server.URL)
	return kubeconfig, server.Close, os.WriteFile(kubeconfig, []byte("# behind a delay\n"+text), 0o600)
}
