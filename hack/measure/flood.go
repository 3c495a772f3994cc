package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

const chartMemoryLimitMB = 256 << 20 / 1e6

// floodRun is one replica, whose log nobody reads, under several kinds of overload at once.
type floodRun struct {
	*lab
	server           *testcluster.Server
	client           *http.Client
	allowed, refused atomic.Int64
}

func (l *lab) flood() error {
	reader := &logReader{dropped: map[string]int{}}
	s, samplesErr := l.samples(40)
	wide, wideErr := l.manyKeys(30_000)
	server, serverErr := l.start(&testcluster.Server{Sink: reader}, "--repeat-window=1m", "--kubeconfig="+l.cluster.Admin.Kubeconfig)
	if err := cmp.Or(samplesErr, wideErr, serverErr); err != nil {
		return err
	}
	f := &floodRun{lab: l, server: server, client: testcluster.Client(l.certificate)}
	// The bulk is in the changed value, which the analysis has to compare.
	largest := strings.Replace(s.setImage.copy(0), "hotfix:", strings.Repeat("x", 32<<20-len(s.setImage))+"hotfix:", 1)

	reader.stall.Lock()
	var floods errgroup.Group
	floods.Go(func() error {
		return f.send(40_000, 32, func(n int) string {
			return strings.ReplaceAll(s.setImage.copy(n), "kubectl-set", fmt.Sprint("manager-", n))
		})
	})
	floods.Go(func() error { return f.send(150, 50, func(int) string { return largest }) })
	floods.Go(func() error { return f.send(200, 20, wide.copy) })
	floods.Go(func() error { return each(l.ctx, 2000, 1000, f.slowClient) })
	err := floods.Wait()
	peak := peakMB(server.PID())
	reader.stall.Unlock()

	shed, shedErr := server.Metric(`fieldwatch_errors_total{cause="overloaded"}`)
	late, lateErr := server.Metric(`fieldwatch_errors_total{cause="deadline"}`)
	timedOut, timedOutErr := server.Metric(`fieldwatch_errors_total{cause="bad-request"}`)
	judged, judgedErr := server.RecordsCounted()
	fmt.Printf("%d allowed, %d failed open; %d judged, %.0f shed, %.0f past the deadline, %.0f timed out; "+
		"peak resident memory %.0f MB of %.0f\n",
		f.allowed.Load(), f.refused.Load(), judged, shed, late, timedOut, peak, chartMemoryLimitMB)
	err = cmp.Or(err, shedErr, lateErr, timedOutErr, judgedErr, post(f.client, server, s.setImage.copy(0)))
	switch {
	case err != nil:
		return err
	case peak > chartMemoryLimitMB:
		return errors.New("over the chart's memory limit")
	case int64(judged)+int64(shed+late) < f.allowed.Load():
		return errors.New("some reviews were neither judged nor counted as unjudged")
	}
	return nil
}

func (f *floodRun) send(count, clients int, body func(n int) string) error {
	return each(f.ctx, count, clients, func(n int) error {
		switch err := post(f.client, f.server, body(n)); {
		case errors.Is(err, errDenied):
			return err
		case err != nil:
			f.refused.Add(1)
		default:
			f.allowed.Add(1)
		}
		return nil
	})
}

// slowClient promises a body, sends enough of it to fill a buffer, and waits for the server to give up.
func (f *floodRun) slowClient(int) error {
	connection, err := tls.Dial("tcp", f.server.WebhookAddress, f.client.Transport.(*http.Transport).TLSClientConfig)
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
		return nil // The server has let go during the handshake, as it does past its limit of connections.
	}
	if err != nil {
		return err
	}
	defer connection.Close()
	fmt.Fprint(connection, "POST /audit HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100000\r\n\r\n{", strings.Repeat(" ", 33<<10))
	err = connection.SetReadDeadline(time.Now().Add(30 * time.Second))
	if _, readErr := io.Copy(io.Discard, connection); errors.Is(readErr, os.ErrDeadlineExceeded) {
		return errors.New("the server never let go of a slow client")
	}
	return err
}
