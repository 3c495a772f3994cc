package webhook

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/fieldwatch/fieldwatch/internal/cluster/events"
	"github.com/fieldwatch/fieldwatch/internal/cluster/probe"
)

// handler speaks HTTP and AdmissionReview. controller-runtime's own handler
// would answer a panic with a denial, which failurePolicy: Ignore does not cover.
type handler struct {
	auditor     *auditor
	failures    *failures
	metrics     *metrics
	certificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)

	// events is nil unless they are wanted.
	events *events.Recorder

	largeBodies *semaphore.Weighted
	// draining asks clients to reconnect, and so to move to another replica.
	draining atomic.Bool
}

func newHandler(options Options) (*handler, error) {
	parents, err := newParents(options.Cluster)
	if err != nil {
		return nil, err
	}
	recorder, err := startEvents(options)
	if err != nil {
		return nil, err
	}
	metrics := newMetrics(options)
	return &handler{
		events:      recorder,
		auditor:     newAuditor(options, parents, metrics),
		failures:    newFailures(options, metrics),
		metrics:     metrics,
		certificate: options.Certificate,
		largeBodies: semaphore.NewWeighted(largeBodyBudget),
	}, nil
}

func startEvents(options Options) (*events.Recorder, error) {
	switch {
	case !options.Events:
		return nil, nil
	case options.Cluster == nil:
		return nil, errors.New("to send Events takes a cluster: run in one, or give --kubeconfig")
	default:
		return events.Start(options.Cluster, options.Diagnostics)
	}
}

func (h *handler) stop() {
	if h.events != nil {
		h.events.Stop()
	}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	start := time.Now()
	if request.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		h.refuse(w, http.StatusMethodNotAllowed, errors.New("a review must be sent with POST"))
		return
	}
	body := &body{budget: h.largeBodies}
	defer body.release()
	text, readErr := body.read(request)
	review, err := decodeReview(text)
	switch {
	case review.uid != "":
		h.answer(w, request, start, &review, cmp.Or(readErr, err))
		h.metrics.duration.Observe(time.Since(start).Seconds())
	case errors.Is(readErr, errTooLarge):
		h.refuse(w, http.StatusRequestEntityTooLarge, readErr)
	case errors.Is(readErr, errOverloaded):
		h.refuse(w, http.StatusTooManyRequests, readErr)
	case readErr != nil:
		h.refuse(w, http.StatusBadRequest, readErr)
	default:
		h.refuse(w, http.StatusBadRequest, errNoUID)
	}
}

// answer allows the write, whatever happens.
func (h *handler) answer(w http.ResponseWriter, request *http.Request, start time.Time, review *review, err error) {
	h.auditor.log.CountReview()
	var notes notes
	if err == nil && !review.isNoWrite() {
		notes, err = h.auditor.audit(request, start, review)
	}
	if review.dryRun && review.manager() == probe.Manager {
		h.auditor.log.CountProbe()
		notes.warnings = []string{probe.Answer(time.Unix(expiry(h.certificate), 0))}
	}
	if err != nil {
		h.failures.report(causeOf(err), err, review)
	}
	if h.draining.Load() {
		w.Header().Set("Connection", "close")
	}
	writeAllowed(w, review, notes)
	for _, event := range notes.events {
		h.events.Send(event)
	}
}

func (h *handler) refuseUnknownPath(w http.ResponseWriter, _ *http.Request) {
	h.refuse(w, http.StatusNotFound, errors.New("a review must be sent to the path that is registered"))
}

func (h *handler) refuse(w http.ResponseWriter, status int, err error) {
	cause := causeBadRequest
	if errors.Is(err, errOverloaded) {
		cause = causeOverloaded
	}
	h.failures.report(cause, err, &review{})
	// Otherwise the server would read on, to use the connection again.
	w.Header().Set("Connection", "close")
	http.Error(w, err.Error(), status)
}
