package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"k8s.io/client-go/rest"
)

const (
	// maxInFlight is how many requests wait for their answers at a time, among all the clients of a command.
	maxInFlight = 24
	// FirstPatience is halved each time it runs out, up to maxSilences times. All of them add up to 97 seconds.
	FirstPatience = 50 * time.Second
	maxSilences   = 5
)

var errGivenUp = errors.New("the API server has left too many requests unanswered, so no more are sent")

// Polite returns a copy whose clients share a limit on requests, all wait after a 429, and soon give up on a server that hangs.
func Polite(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Timeout = cmp.Or(config.Timeout, FirstPatience)
	shared := &manners{slots: make(chan struct{}, maxInFlight), patience: config.Timeout}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return politeTransport{manners: shared, next: next} })
	// The client's own timeout also counts the wait for a slot, and so is only the last resort.
	config.Timeout *= 2
	return config
}

type manners struct {
	slots    chan struct{}
	patience time.Duration

	mutex      sync.Mutex
	silences   int
	quietUntil time.Time
}

type politeTransport struct {
	*manners
	next http.RoundTripper
}

func (t politeTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	t.slots <- struct{}{}
	defer func() { <-t.slots }()
	t.mutex.Lock()
	silences, quiet := t.silences, time.Until(t.quietUntil)
	t.mutex.Unlock()
	if silences >= maxSilences {
		return nil, errGivenUp
	}
	select {
	case <-time.After(quiet):
	case <-request.Context().Done():
	}
	patience := t.patience >> silences
	ctx, cancel := context.WithCancelCause(request.Context())
	timer := time.AfterFunc(patience, func() {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		// Requests that began together count once.
		t.silences = max(t.silences, silences+1)
		cancel(fmt.Errorf("no answer within %s", patience))
	})
	done := func() {
		timer.Stop()
		cancel(nil)
	}
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		defer done()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if response.StatusCode == http.StatusTooManyRequests {
		t.backOff(response)
	}
	response.Body = timedBody{ReadCloser: response.Body, done: done}
	return response, nil
}

// backOff holds all requests back. The client repeats the refused one, but only if the answer says when.
func (m *manners) backOff(response *http.Response) {
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // A date, or nothing, counts as the least.
	seconds = max(seconds, 1)
	response.Header.Set("Retry-After", strconv.Itoa(seconds))
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.quietUntil = time.Now().Add(time.Duration(seconds) * time.Second)
}

// timedBody keeps the clock running until an answer has been read.
type timedBody struct {
	io.ReadCloser
	done func()
}

func (b timedBody) Close() error {
	defer b.done()
	return b.ReadCloser.Close()
}
