package webhook

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/cluster/events"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

const (
	// The slots bound the memory that analyses take at once. Large objects have
	// their own, so that they never keep the usual ones waiting.
	smallSlots, largeSlots = 4, 1
	largeObjectBytes       = 128 << 10
	// maxTimeout is the most that the chart allows.
	maxTimeout = 3 * time.Second
	// maxSlotWait is the longest that a write waits for a slot before it goes unjudged.
	maxSlotWait = 500 * time.Millisecond
)

// auditor judges a review under the policies in force, and logs the records.
type auditor struct {
	policies       func() *policies.Set
	parents        *parents
	objectSelector labels.Selector
	log            *Log
	metrics        *metrics
	sendsEvents    bool
	small, large   chan struct{}
}

func newAuditor(options Options, parents *parents, metrics *metrics) *auditor {
	return &auditor{
		policies:       options.Policies,
		parents:        parents,
		objectSelector: options.ObjectSelector,
		log:            options.Log,
		metrics:        metrics,
		sendsEvents:    options.Events,
		small:          make(chan struct{}, smallSlots),
		large:          make(chan struct{}, largeSlots),
	}
}

// audit never panics. On the scale route, it judges a write only if the parent is
// opted in, which the API server cannot tell.
func (a *auditor) audit(httpRequest *http.Request, start time.Time, review *review) (result notes, err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			result, err = notes{}, newPanicError(recovered)
		}
	}()
	unchanged := review.changesNothing()
	if unchanged && !a.mayShowNewOwnerUser(review) {
		return notes{}, nil
	}
	// A write goes on when the API server stops waiting, so it is still judged.
	ctx, cancel := context.WithDeadline(context.Background(), start.Add(timeToJudge(httpRequest)))
	defer cancel()
	before, after, err := review.objects()
	if err != nil {
		return notes{}, err
	}
	request := review.request()
	write := analysis.Write{
		User: request.User, Groups: request.Groups, Subresource: review.subresource,
		Manager: review.manager(), Time: time.Now(),
	}
	if review.subresource == "scale" {
		before, write.Scale, err = a.parents.resolve(ctx, review, before)
		after = before
		isUnsorted := strings.HasSuffix(httpRequest.URL.Path, scaleSuffix)
		if err != nil || write.Scale == nil || (isUnsorted && !a.objectSelector.Matches(labels.Set(before.Labels))) {
			return notes{}, err
		}
	}
	write.Before, write.After = before, after
	bounds := a.policies().For(before, after)
	a.noteOwnerUsers(review, before, after, bounds)
	if unchanged {
		return notes{}, nil
	}

	slots := a.small
	if max(len(review.object.Text), len(review.oldObject.Text)) > largeObjectBytes {
		slots = a.large
	}
	if !takeSlot(ctx, slots) {
		return notes{}, errOverloaded
	}
	defer func() { <-slots }()
	return a.judge(ctx, write, request, bounds)
}

// timeToJudge leaves a quarter of the API server's timeout, which it sends along, for the answer to reach it.
func timeToJudge(request *http.Request) time.Duration {
	timeout, err := time.ParseDuration(request.URL.Query().Get("timeout"))
	if err != nil || timeout > maxTimeout {
		timeout = maxTimeout
	}
	return timeout * 3 / 4
}

func takeSlot(ctx context.Context, slots chan<- struct{}) bool {
	select {
	case slots <- struct{}{}:
		return true
	default:
	}
	select {
	case slots <- struct{}{}:
		return true
	case <-time.After(maxSlotWait):
		return false
	case <-ctx.Done():
		return false
	}
}

func (a *auditor) judge(ctx context.Context, write analysis.Write, request record.Request, bounds []policies.Bound) (notes, error) {
	inForce := make([]*policies.FieldPolicy, len(bounds))
	for i, bound := range bounds {
		inForce[i] = bound.Policy
	}
	findings, err := analysis.Judge(ctx, write, inForce...)
	var result notes
	for i := range findings {
		finding := &findings[i]
		bound := bounds[slices.Index(inForce, finding.Policy)]
		if bound.Audit {
			r := record.OfWrite(finding, request)
			a.log.Add(r)
			a.metrics.countRecord(r)
			result.annotate(r)
		}
		if bound.Warn {
			result.warn(finding)
		}
		if a.sendsEvents && finding.Event == analysis.UnexpectedWrite {
			result.events = append(result.events, events.Of(finding, request.User))
		}
	}
	return result, err
}
