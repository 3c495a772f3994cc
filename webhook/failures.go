package webhook

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
)

// cause is why a request was not judged.
type cause string

const (
	causeBadRequest   cause = "bad-request"
	causeOverloaded   cause = "overloaded"
	causeAnalysis     cause = "analysis"
	causeParentLookup cause = "parent-lookup"
	causeDeadline     cause = "deadline"
	causePanic        cause = "panic"
)

var causes = []cause{causeBadRequest, causeOverloaded, causeAnalysis, causeParentLookup, causeDeadline, causePanic}

var errPanic = errors.New("panic")

func causeOf(err error) cause {
	switch {
	case errors.Is(err, errOverloaded):
		return causeOverloaded
	case errors.Is(err, errParentLookup):
		return causeParentLookup
	case errors.Is(err, context.DeadlineExceeded):
		return causeDeadline
	case errors.Is(err, errPanic):
		return causePanic
	default:
		return causeAnalysis
	}
}

// newPanicError shows the value only of the runtime's own panics. Any other might quote a Secret.
func newPanicError(recovered any) error {
	if fault, ok := recovered.(runtime.Error); ok {
		return fmt.Errorf("%w: %w\n%s", errPanic, fault, debug.Stack())
	}
	return fmt.Errorf("%w with a %T\n%s", errPanic, recovered, debug.Stack())
}

// failures counts every failure, and describes a few of each cause.
type failures struct {
	diagnostics logr.Logger
	log         *Log
	metrics     *metrics
	limiters    map[cause]*rate.Limiter
}

func newFailures(options Options, metrics *metrics) *failures {
	f := &failures{diagnostics: options.Diagnostics, log: options.Log, metrics: metrics, limiters: map[cause]*rate.Limiter{}}
	for _, c := range causes {
		f.limiters[c] = rate.NewLimiter(rate.Every(10*time.Second), 5)
	}
	return f
}

func (f *failures) report(c cause, err error, review *review) {
	f.log.CountError()
	f.metrics.errors.WithLabelValues(string(c)).Inc()
	if f.limiters[c].Allow() {
		f.diagnostics.Error(err, "Could not judge a request", "cause", c, "requestUID", keepEnd(review.uid, 64))
	}
}
