// Command demo plays a story from an edit to its revert, on a real API server.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

func main() {
	stay := flag.Bool("stay", false, "leave the cluster up until interrupted")
	flag.Parse()
	if err := run(*stay); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(stay bool) (err error) {
	// From here on, an interrupt or a closed pipe must leave no etcd behind.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Ignore(syscall.SIGPIPE)

	fmt.Println("Building fieldwatch, and starting etcd and kube-apiserver on loopback...")
	helm, err := testcluster.Tool("helm")
	if err != nil {
		return err
	}
	cluster, err := testcluster.Start()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	server, err := cluster.Serve("--policy=auto", "--repeat-window=0")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()

	story := story{cluster: cluster, server: server, helm: helm}
	if err := story.play(); err != nil || !stay {
		return err
	}
	fmt.Printf(`
The cluster is up, and its records appear here. Ctrl-C stops it. In another terminal, try:

  cd %s && export KUBECONFIG=%s PATH=%s:$PATH
  kubectl -n shop scale deployment api --replicas=3
  fieldwatch history deploy/api -f webhook.log
  fieldwatch preview
  fieldwatch scan -o json > scan.log
  fieldwatch report webhook.log scan.log -o html > report.html

`, printable.Shell(cluster.Dir), printable.Shell(cluster.Dev.Kubeconfig), printable.Shell(story.programs()))
	for ctx.Err() == nil {
		if err := story.showNewRecords(); err != nil {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
	return nil
}
