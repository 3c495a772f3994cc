package webhook

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/client-go/rest"
)

func TestAnAPIServerThatTakesNoEventsCostsNoReviewAndNoRecord(t *testing.T) {
	for name, isStalled := range map[string]bool{"forbidding": false, "stalled": true} {
		t.Run(name, func(t *testing.T) {
			asked := make(chan struct{}, 1)
			apiServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				select {
				case asked <- struct{}{}:
				default:
				}
				if isStalled {
					<-t.Context().Done()
				}
				w.WriteHeader(http.StatusForbidden)
			}))
			t.Cleanup(apiServer.Close)
			f := newFixture(t, func(o *Options) {
				o.Events = true
				o.Cluster = &rest.Config{Host: apiServer.URL}
			})
			defer f.handler.stop()

			const reviews = 2500 // More than the recorder's queues take.
			review := foreignWrite(t, "set-image")
			for n := range reviews {
				f.allow(strings.ReplaceAll(review, "kubectl-set", fmt.Sprint("manager-", n)))
			}
			<-asked
			assert.Len(t, f.records(), reviews)
			assert.LessOrEqual(t, strings.Count(f.stderr.String(), "Could not send an Event"), 2)
		})
	}
}
