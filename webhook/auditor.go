package webhook

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/internal/audit"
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
	write, err := review.write()
	if err != nil {
		return notes{}, err
	}
	if review.subresource == "scale" {
		changed, err := a.parents.resolve(ctx, review, write)
		if err != nil || !changed || selectParent && !a.objectSelector.Matches(labels.Set(write.Before.Labels)) {
			return notes{}, err
		}
	}
	slots := a.small
	if max(len(review.object.Text), len(review.oldObject.Text)) > largeObjectBytes {
		slots = a.large
	}
	if !takeSlot(slots) {
		return notes{}, errOverloaded
	}
	defer func() { <-slots }()
	return a.judge(write)
}

func takeSlot(slots chan<- struct{}) bool {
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
	}
}

func (a *auditor) judge(write *audit.Write) (notes, error) {
	var result notes
	for _, bound := range a.policies().For(write.Before, write.After) {
		records, err := audit.Judge(write, bound.Policy)
		if err != nil {
			return result, err
		}
		for i := range records {
			a.act(bound, &records[i], &result)
		}
	}
	return result, nil
}

func (a *auditor) act(bound policies.Bound, record *audit.Record, notes *notes) {
	if bound.Audit {
		a.log.Add(*record)
		a.metrics.countRecord(record)
		notes.annotate(record)
	}
	if bound.Warn {
		notes.warn(record, &bound.Policy.Spec.Owner)
	}
}
