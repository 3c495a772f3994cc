package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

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

// cpu also measures the fieldwatch binary that BESIDE names, such as an earlier release's.
func (l *lab) cpu() error {
	s, samplesErr := l.samples(40)
	self, selfErr := os.Executable()
	baseline, baselineErr := l.start(&testcluster.Server{Binary: self})
	server, serverErr := l.start(&testcluster.Server{Sink: &lineCounter{}})
	if err := cmp.Or(samplesErr, selfErr, baselineErr, serverErr); err != nil {
		return err
	}
	servers := []*testcluster.Server{baseline, server}
	names := []string{"baseline", "fieldwatch"}
	if binary := os.Getenv("BESIDE"); binary != "" {
		other, err := l.start(&testcluster.Server{Binary: binary, Sink: &lineCounter{}})
		if err != nil {
			return err
		}
		servers, names = append(servers, other), append(names, "BESIDE")
	}
	fmt.Printf("%-24s %6s %-10s %6s %6s %10s %8s\n", "work", "bytes", "server", "µs", "ratio", "range", "records")
	for _, work := range []struct {
		name   string
		sample review
	}{
		{name: "the owner's re-apply", sample: s.reapply},
		{name: "the owner's upgrade", sample: s.upgrade},
		{name: "a finding: set image", sample: s.setImage},
		{name: "a finding: set env", sample: s.setEnv},
	} {
		results, err := l.takeTurns(servers, work.sample)
		if err != nil {
			return err
		}
		for i, result := range results {
			fmt.Printf("%-24s %6d %-10s %6.0f %6.2f %5.2f-%.2f %8d\n",
				work.name, len(work.sample), names[i], median(result.micros), median(result.ratios),
				slices.Min(result.ratios), slices.Max(result.ratios), result.records)
		}
	}
	return requireAllJudged(server)
}

// turns has a figure for each round.
type turns struct {
	// ratios are the first server's micros over this one's.
	micros, ratios []float64
	records        int64
}

// logDelay lets a round's last records reach stdout: the server answers before it writes them.
const logDelay = 50 * time.Millisecond

// takeTurns spreads the machine's moods over all the servers.
func (l *lab) takeTurns(servers []*testcluster.Server, sample review) ([]turns, error) {
	const rounds, count, clients = 15, 5000, 8
	results := make([]turns, len(servers))
	for round := range rounds {
		for i, server := range servers {
			result, logged := &results[i], linesOf(server)
			micros, err := l.microsPerReview(server, sample, count, clients)
			if err != nil {
				return nil, err
			}
			result.micros = append(result.micros, micros)
			result.ratios = append(result.ratios, results[0].micros[round]/micros)
			time.Sleep(logDelay)
			result.records += linesOf(server) - logged
		}
	}
	return results, nil
}

func linesOf(server *testcluster.Server) int64 {
	if log, counts := server.Sink.(*lineCounter); counts {
		return log.lines.Load()
	}
	return 0
}

func requireAllJudged(server *testcluster.Server) error {
	for _, series := range []string{
		"fieldwatch_records_dropped_total",
		`fieldwatch_errors_total{cause="analysis"}`,
		`fieldwatch_errors_total{cause="overloaded"}`,
	} {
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
		err = cmp.Or(row("re-apply"+suffix, s.reapply), row("set image"+suffix, s.setImage), row("set env"+suffix, s.setEnv))
		if err != nil {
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
	server, serverErr := l.start(&testcluster.Server{Sink: &lineCounter{}},
		"--repeat-window=1m", "--kubeconfig="+l.cluster.Admin.Kubeconfig)
	if err := cmp.Or(samplesErr, serverErr); err != nil {
		return err
	}
	const count = 30_000
	client, start := testcluster.Client(l.certificate), time.Now()
	err := each(l.ctx, count, 16, func(n int) error {
		time.Sleep(time.Until(start.Add(time.Duration(n) * time.Millisecond)))
		return post(client, server, s.setImage.copy(n))
	})
	fmt.Printf("%.0f distinct findings a second for 30 s: peak resident memory %.1f MB\n",
		count/time.Since(start).Seconds(), peakMB(server.PID()))
	return cmp.Or(err, requireAllJudged(server))
}
