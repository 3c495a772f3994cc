package webhook

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/audit"
	"github.com/fieldwatch/fieldwatch/internal/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

const (
	// The slots bound the memory that analyses take at once. Large objects have
	// their own, so that they never keep the usual ones waiting.
	smallSlots, largeSlots = 4, 1
	largeObjectBytes       = 128 << 10
	// maxSlotWait is the longest that a write waits for a slot before it goes unjudged.
	maxSlotWait = 500 * time.Millisecond
)

// auditor judges a review under the policies in force, and logs the records.
type auditor struct {
	policies       func() *policies.Set
	parents        *parents
	objectSelector labels.Selector
	log            *audit.Log
	metrics        *metrics
	small, large   chan struct{}
}

func newAuditor(options Options, parents *parents, metrics *metrics) *auditor {
	return &auditor{
		policies:       options.Policies,
		parents:        parents,
		objectSelector: options.ObjectSelector,
		log:            options.Log,
		metrics:        metrics,
		small:          make(chan struct{}, smallSlots),
		large:          make(chan struct{}, largeSlots),
	}
}

// audit never panics. With selectParent, it judges a scale write only if the
// parent is opted in, which the API server cannot tell.
func (a *auditor) audit(ctx context.Context, review *review, selectParent bool) (result notes, err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			result, err = notes{}, newPanicError(recovered)
		}
	}()
	before, after, err := review.objects()
	if err != nil {
		return notes{}, err
	}
	request := review.request()
	write := analysis.Write{
		User: request.User, Groups: request.Groups, Subresource: review.subresource,
		Manager: review.options.Get("fieldManager").Str(), Time: time.Now(),
	}
	if review.subresource == "scale" {
		before, write.Scale, err = a.parents.resolve(ctx, review, before)
		if after = before; err != nil || write.Scale == nil || selectParent && !a.objectSelector.Matches(labels.Set(before.Labels)) {
			return notes{}, err
		}
	}
	write.Before, write.After = before, after

	slots := a.small
	if max(len(review.object.Text), len(review.oldObject.Text)) > largeObjectBytes {
		slots = a.large
	}
	if !takeSlot(ctx, slots) {
		return notes{}, errOverloaded
	}
	defer func() { <-slots }()
	return a.judge(ctx, write, request, a.policies().For(before, after))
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
	}
	return result, err
}
