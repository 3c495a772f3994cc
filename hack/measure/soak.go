package main

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// logReader adds up a replica's log across its restarts. While stall is locked, it reads nothing.
type logReader struct {
	stall sync.RWMutex

	partial []byte
	counted int
	// dropped has each process's last word.
	dropped map[string]int
}

func (r *logReader) Write(text []byte) (int, error) {
	r.stall.RLock()
	defer r.stall.RUnlock()
	r.partial = append(r.partial, text...)
	for {
		line, rest, complete := bytes.Cut(r.partial, []byte("\n"))
		if !complete {
			return len(text), nil
		}
		rec, err := record.Decode(line)
		if err != nil {
			return 0, fmt.Errorf("not a record: %s", line)
		}
		r.counted += rec.Count
		if rec.Event == record.Heartbeat {
			r.dropped[rec.Instance] = rec.Dropped
		}
		r.partial = rest
	}
}

func (r *logReader) totalDropped() (total int) {
	for _, dropped := range r.dropped {
		total += dropped
	}
	return total
}

// soakRun is two replicas under steady load.
type soakRun struct {
	*lab
	replicas [2]*testcluster.Server
	readers  [2]*logReader
	renewed  testcluster.Certificate
	answered atomic.Int64
	stalled  atomic.Bool
}

func (l *lab) soak() (err error) {
	const reviews = 100_000
	r := &soakRun{lab: l}
	s, samplesErr := l.samples(40)
	r.renewed, err = testcluster.NewCertificate()
	for i := range r.replicas {
		var startErr error
		r.readers[i] = &logReader{dropped: map[string]int{}}
		r.replicas[i], startErr = l.start(&testcluster.Server{Sink: r.readers[i]}, "--repeat-window=2s", "--shutdown-delay=200ms")
		err = cmp.Or(err, startErr)
	}
	if err := cmp.Or(samplesErr, err); err != nil {
		return err
	}
	events := map[int]func() error{
		10_000: func() error { return r.restart(0) },
		25_000: r.swapCertificate,
		40_000: func() error { return r.restart(1) },
		60_000: r.stall,
		95_000: func() error { r.resume(); _, err := fmt.Println("it reads on"); return err },
	}
	client := testcluster.Client(l.certificate, r.renewed)
	start := time.Now()
	err = each(l.ctx, reviews, 8, func(n int) error {
		if event := events[n]; event != nil {
			if err := event(); err != nil {
				return err
			}
		}
		// One review in five repeats the one before on its replica, so that some are folded.
		return r.send(client, n, s.setImage.copy(n-2*(n%10/8)))
	})
	r.resume()
	if err := cmp.Or(err, r.replicas[0].Stop(), r.replicas[1].Stop()); err != nil {
		return err
	}
	return r.balance(reviews, time.Since(start))
}

// send goes to the other replica when one is down, as a Service would.
func (r *soakRun) send(client *http.Client, n int, body string) error {
	err := post(client, r.replicas[n%2], body)
	if err != nil && !errors.Is(err, errDenied) {
		err = post(client, r.replicas[1-n%2], body)
	}
	if err == nil {
		r.answered.Add(1)
	}
	return err
}

func (r *soakRun) restart(i int) error {
	fmt.Printf("SIGTERM and restart of replica %d\n", i)
	return cmp.Or(r.replicas[i].Stop(), r.replicas[i].Start())
}

// stall first makes sure that nothing has been dropped so far.
func (r *soakRun) stall() error {
	fmt.Println("the reader of replica 0 stalls")
	err := requireAllJudged(r.replicas[0])
	r.readers[0].stall.Lock()
	if r.readers[0].totalDropped() > 0 {
		err = errors.New("records were dropped before the stall")
	}
	r.stalled.Store(true)
	return err
}

func (r *soakRun) resume() {
	if r.stalled.Swap(false) {
		r.readers[0].stall.Unlock()
	}
}

func (r *soakRun) swapCertificate() error {
	fmt.Println("certificate swap")
	r.certificate = r.renewed
	trustingOnlyTheNew := testcluster.Client(r.renewed).Transport.(*http.Transport).TLSClientConfig
	err := r.renewed.WriteTo(r.certDir)
	for _, replica := range r.replicas {
		err = cmp.Or(err, testcluster.Poll(func() (bool, error) {
			connection, err := tls.Dial("tcp", replica.WebhookAddress, trustingOnlyTheNew)
			return err == nil && connection.Close() == nil, nil
		}))
	}
	return err
}

func (r *soakRun) balance(reviews int, took time.Duration) error {
	counted := r.readers[0].counted + r.readers[1].counted
	stalledDrops := r.readers[0].totalDropped()
	otherDrops := r.readers[1].totalDropped()
	fmt.Printf("%d answered in %.0f s = %d in records + %d dropped behind the stalled reader + %d dropped otherwise\n",
		r.answered.Load(), took.Seconds(), counted, stalledDrops, otherDrops)
	switch {
	case int(r.answered.Load()) != reviews || counted+stalledDrops+otherDrops != reviews:
		return errors.New("the counts do not add up")
	case otherDrops > 0:
		return errors.New("records were dropped while the reader kept up")
	case stalledDrops == 0:
		return errors.New("the stall never filled the buffer, so it proved nothing")
	}
	return nil
}
