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
	policies     func() *policies.Set
	parents      *parents
	optIn        analysis.OptIn
	log          *Log
	metrics      *metrics
	sendsEvents  bool
	small, large chan struct{}
}

func newAuditor(options Options, parents *parents, metrics *metrics) *auditor {
	a := &auditor{
		policies:    options.Policies,
		parents:     parents,
		optIn:       analysis.OptIn{Namespaces: options.NamespaceSelector, Objects: options.ObjectSelector},
		log:         options.Log,
		metrics:     metrics,
		sendsEvents: options.Events,
		small:       make(chan struct{}, smallSlots),
		large:       make(chan struct{}, largeSlots),
	}
	a.log.SetOwnerCheck(a.isOwnerUser)
	return a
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
		Manager: review.manager(), Time: time.Now(), OwnerUsers: a.log.OwnerUsers(),
	}
	if review.subresource == "scale" {
		before, write.Scale, err = a.parents.resolve(ctx, review, before)
		after = before
		isUnsorted := strings.HasSuffix(httpRequest.URL.Path, scaleSuffix)
		if err != nil || write.Scale == nil || (isUnsorted && !a.optIn.Objects.Matches(labels.Set(before.Labels))) {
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
	result, err = a.judge(ctx, write, request, bounds)
	if err == nil && a.optIn.IsEndedBy(before, after) {
		err = a.judgeOptOut(ctx, write, request, bounds, &result)
	}
	return result, err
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
	inForce := policiesOf(bounds)
	findings, err := analysis.Judge(ctx, write, inForce...)
	var result notes
	for i := range findings {
		finding := &findings[i]
		bound := bounds[slices.Index(inForce, finding.Policy)]
		if bound.Audit {
			a.record(finding, request, &result)
		}
		if finding.Event != analysis.UnexpectedWrite || finding.MayBeOwner {
			continue
		}
		if bound.Warn {
			result.warn(finding)
		}
		if a.sendsEvents {
			result.events = append(result.events, events.Of(finding, request.User))
		}
	}
	return result, err
}

// judgeOptOut logs whatever the bindings' actions are, because an opt-out ends them all.
func (a *auditor) judgeOptOut(
	ctx context.Context, write analysis.Write, request record.Request, bounds []policies.Bound, result *notes,
) error {
	inForce := policiesOf(bounds)
	if len(inForce) == 0 {
		inForce = slices.Collect(a.policies().All()) // None manages the object, but they know Kubernetes' own controllers.
	}
	finding, err := analysis.JudgeOptOut(ctx, write, a.optIn, inForce...)
	if finding != nil {
		a.record(finding, request, result)
	}
	return err
}

func (a *auditor) record(finding *analysis.Finding, request record.Request, result *notes) {
	r := record.OfWrite(finding, request)
	a.log.Add(r)
	a.metrics.countRecord(r)
	result.annotate(r)
}

func policiesOf(bounds []policies.Bound) []*policies.FieldPolicy {
	inForce := make([]*policies.FieldPolicy, len(bounds))
	for i, bound := range bounds {
		inForce[i] = bound.Policy
	}
	return inForce
}
