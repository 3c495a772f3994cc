package cluster

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// politely returns a way to send requests to a function. Time passes only on synctest's clock.
func politely(t *testing.T, server transportFunc) func(int) error {
	transport := Polite(&rest.Config{}).WrapTransport(server)
	return func(int) error {
		response, err := transport.RoundTrip(httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
}

func TestItGivesUpOnAServerThatHangs(t *testing.T) {
	for _, atOnce := range []int{1, 100} {
		synctest.Test(t, func(t *testing.T) {
			var waiting atomic.Int32
			send, start := politely(t, func(request *http.Request) (*http.Response, error) {
				assert.LessOrEqual(t, int(waiting.Add(1)), maxInFlight)
				defer waiting.Add(-1)
				<-request.Context().Done()
				return nil, request.Context().Err()
			}), time.Now()
			errs := AtMost(atOnce, make([]int, 500), send)
			assert.ErrorContains(t, errs[0], "no answer within")
			assert.ErrorIs(t, errs[499], errGivenUp)
			assert.Less(t, time.Since(start), 100*time.Second)
		})
	}
}

func TestAllRequestsWaitAfterA429(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		send, start := politely(t, func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"3"}}, Body: http.NoBody}, nil
		}), time.Now()
		require.NoError(t, errors.Join(send(0), send(0)))
		assert.Equal(t, 3*time.Second, time.Since(start))
	})
}
