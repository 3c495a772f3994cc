// Command measure takes the figures in docs/performance.md. It needs Linux,
// and all its traffic stays on loopback and is bounded in count.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/fieldwatch/fieldwatch/internal/testcluster"
)

var measurements = map[string]func(*lab) error{
	"cpu": (*lab).cpu, "sizes": (*lab).sizes, "memory": (*lab).memory, "latency": (*lab).latency,
	"policy": (*lab).policyChange, "scan": (*lab).scan, "report": (*lab).report, "soak": (*lab).soak, "flood": (*lab).flood, "costly": (*lab).costly,
	"record": (*lab).record,
}

func main() {
	run := measure
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		run = serveBaseline
	}
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "measure:", err)
		os.Exit(1)
	}
}

// lab is what the measurements share.
type lab struct {
	ctx         context.Context
	cluster     *testcluster.Cluster
	certificate testcluster.Certificate
	certDir     string
	// servers are stopped after each measurement.
	servers []*testcluster.Server
}

func measure(names []string) (err error) {
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return measurements[name] == nil }) {
		return fmt.Errorf("give any of %v", slices.Sorted(maps.Keys(measurements)))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	signal.Ignore(syscall.SIGPIPE) // A closed pipe must leave no etcd behind.
	l := &lab{ctx: ctx}
	if l.cluster, err = testcluster.Start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.cluster.Stop()) }()
	l.certDir = l.cluster.Dir + "/tls"
	l.certificate, err = testcluster.NewCertificate()
	if err = errors.Join(err, l.certificate.WriteTo(l.certDir)); err != nil {
		return err
	}
	for _, name := range names {
		fmt.Printf("\n== %s\n", name)
		err := measurements[name](l)
		for _, server := range l.servers {
			err = errors.Join(err, server.Stop())
		}
		if l.servers = nil; err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// start runs a server as the chart would, but with no cluster, and by default without folding.
func (l *lab) start(server *testcluster.Server, args ...string) (*testcluster.Server, error) {
	if server.Binary == "" {
		server.Binary = l.cluster.Fieldwatch
	}
	server.Args = append([]string{"serve", "--cert-dir=" + l.certDir, "--owner-user=" + testcluster.OwnerUser, "--repeat-window=0"}, args...)
	server.Env = []string{"GOMEMLIMIT=192MiB"}
	if err := server.Start(); err != nil {
		return nil, err
	}
	l.servers = append(l.servers, server)
	return server, nil
}
