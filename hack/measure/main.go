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

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

var measurements = map[string]func(*lab) error{
	"cpu":     (*lab).cpu,
	"sizes":   (*lab).sizes,
	"memory":  (*lab).memory,
	"latency": (*lab).latency,
	"policy":  (*lab).policyChange,
	"scan":    (*lab).scan,
	"report":  (*lab).report,
	"soak":    (*lab).soak,
	"flood":   (*lab).flood,
	"costly":  (*lab).costly,
	"record":  (*lab).record,
	"plan":    (*lab).plan,
	"revert":  (*lab).revert,
	"preview": (*lab).preview,
	"remote":  (*lab).remote,
	"audit":   (*lab).audit,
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

// lab is what a measurement runs on.
type lab struct {
	ctx         context.Context
	cluster     *testcluster.Cluster
	certificate testcluster.Certificate
	certDir     string
	servers     []*testcluster.Server
}

func measure(names []string) error {
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return measurements[name] == nil }) {
		return fmt.Errorf("give any of %v", slices.Sorted(maps.Keys(measurements)))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	signal.Ignore(syscall.SIGPIPE) // A closed pipe must leave no etcd behind.
	for _, name := range names {
		fmt.Printf("\n== %s\n", name)
		if err := inNewLab(ctx, measurements[name]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// inNewLab keeps one measurement's objects and bindings out of the next.
func inNewLab(ctx context.Context, measurement func(*lab) error) (err error) {
	l := &lab{ctx: ctx}
	l.cluster, err = testcluster.Start()
	if err != nil {
		return err
	}
	defer func() {
		for _, server := range l.servers {
			err = errors.Join(err, server.Stop())
		}
		err = errors.Join(err, l.cluster.Stop())
	}()
	l.certDir = l.cluster.Dir + "/tls"
	l.certificate, err = testcluster.NewCertificate()
	err = errors.Join(err, l.certificate.WriteTo(l.certDir))
	if err != nil {
		return err
	}
	return measurement(l)
}

// start runs a server as the chart would, but with no cluster, and by default without folding.
func (l *lab) start(server *testcluster.Server, args ...string) (*testcluster.Server, error) {
	if server.Binary == "" {
		server.Binary = l.cluster.Fieldwatch
	}
	server.Args = append([]string{
		"serve",
		"--cert-dir=" + l.certDir,
		"--owner-user=" + testcluster.OwnerUser,
		"--repeat-window=0",
	}, args...)
	server.Env = []string{"GOMEMLIMIT=192MiB"}
	if err := server.Start(); err != nil {
		return nil, err
	}
	l.servers = append(l.servers, server)
	return server, nil
}
