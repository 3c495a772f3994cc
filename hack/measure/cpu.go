package main

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/testcluster"
)

const rounds = 5

// microsPerReview is the server's CPU time, TLS and the kernel's share included.
func (l *lab) microsPerReview(server *testcluster.Server, sample review, count, clients int) (float64, error) {
	client := testcluster.Client(l.certificate)
	defer client.CloseIdleConnections()
	send := func(n int) error { return post(client, server, sample.copy(n)) }
	warmErr := each(l.ctx, count/10, clients, func(n int) error { return send(count + n) })
	before, beforeErr := server.Metric("process_cpu_seconds_total")
	sendErr := each(l.ctx, count, clients, send)
	after, afterErr := server.Metric("process_cpu_seconds_total")
	return (after - before) * 1e6 / float64(count), cmp.Or(warmErr, beforeErr, sendErr, afterErr)
}

func (l *lab) cpu() error {
	s, samplesErr := l.samples(40)
	self, selfErr := os.Executable()
	baseline, baselineErr := l.start(&testcluster.Server{Binary: self})
	log := &lineCounter{}
	server, serverErr := l.start(&testcluster.Server{Sink: log})
	if err := cmp.Or(samplesErr, selfErr, baselineErr, serverErr); err != nil {
		return err
	}
	const count, clients = 8000, 8
	fmt.Printf("%-28s %6s %12s %14s %6s %12s %8s\n", "work", "bytes", "baseline µs", "fieldwatch µs", "ratio", "range", "records")
	for _, work := range []struct {
		name   string
		sample review
	}{
		{"the owner's re-apply", s.reapply}, {"the owner's upgrade", s.upgrade}, {"a finding: set image", s.setImage}, {"a finding: set env", s.setEnv},
	} {
		var theirs, ours, ratios []float64
		logged := log.lines.Load()
		for range rounds { // Taking turns spreads the machine's moods over both.
			stock, stockErr := l.microsPerReview(baseline, work.sample, count, clients)
			own, ownErr := l.microsPerReview(server, work.sample, count, clients)
			if err := cmp.Or(stockErr, ownErr); err != nil {
				return err
			}
			theirs, ours, ratios = append(theirs, stock), append(ours, own), append(ratios, stock/own)
		}
		fmt.Printf("%-28s %6d %12.0f %14.0f %6.2f %7.2f-%.2f %8d\n", work.name, len(work.sample), median(theirs), median(ours), median(ratios),
			percentile(ratios, 0), percentile(ratios, 0.99), log.lines.Load()-logged)
	}
	return requireAllJudged(server)
}

func requireAllJudged(server *testcluster.Server) error {
	for _, series := range []string{"fieldwatch_records_dropped_total", `fieldwatch_errors_total{cause="analysis"}`, `fieldwatch_errors_total{cause="overloaded"}`} {
		if count, err := server.Metric(series); err != nil || count > 0 {
			return cmp.Or(err, fmt.Errorf("the figures are void: %s is %v", series, count))
		}
	}
	return nil
}

func (l *lab) sizes() error {
	server, err := l.start(&testcluster.Server{Sink: &lineCounter{}})
	if err != nil {
		return err
	}
	fmt.Printf("%-34s %9s %10s %10s\n", "work", "bytes", "µs", "µs per kB")
	row := func(name string, sample review) error {
		micros, err := l.microsPerReview(server, sample, 150_000_000/len(sample), 1)
		fmt.Printf("%-34s %9d %10.0f %10.1f\n", name, len(sample), micros, micros*1000/float64(len(sample)))
		return err
	}
	for _, variables := range []int{40, 500, 5000} {
		s, err := l.samples(variables)
		if err != nil {
			return err
		}
		suffix := fmt.Sprintf(", %d variables", variables)
		if err := cmp.Or(row("re-apply"+suffix, s.reapply), row("set image"+suffix, s.setImage), row("set env"+suffix, s.setEnv)); err != nil {
			return err
		}
	}
	for _, keys := range []int{100, 1000, 10_000} {
		sample, err := l.manyKeys(keys)
		if err != nil {
			return err
		}
		if err := row(fmt.Sprintf("%d keys changed", keys), sample); err != nil {
			return err
		}
	}
	return requireAllJudged(server)
}

func (l *lab) memory() error {
	s, samplesErr := l.samples(40)
	// With a cluster to watch and with folding, as the chart runs it.
	server, serverErr := l.start(&testcluster.Server{Sink: &lineCounter{}}, "--repeat-window=1m", "--kubeconfig="+l.cluster.Admin.Kubeconfig)
	if err := cmp.Or(samplesErr, serverErr); err != nil {
		return err
	}
	const count = 30_000
	client, start := testcluster.Client(l.certificate), time.Now()
	err := each(l.ctx, count, 16, func(n int) error {
		time.Sleep(time.Until(start.Add(time.Duration(n) * time.Millisecond)))
		return post(client, server, s.setImage.copy(n))
	})
	fmt.Printf("%.0f distinct findings a second for 30 s: peak resident memory %.1f MB\n", count/time.Since(start).Seconds(), peakMB(server.PID()))
	return cmp.Or(err, requireAllJudged(server))
}
