package probe

import (
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/policies"
)

// The probe is the dry run of a FieldPolicy's creation. The chart's role allows that for this one name,
// and even a real policy would have no effect without a binding.
const (
	policyName = "fieldwatch-probe"
	policy     = `{"apiVersion": "fieldwatch.dev/v1alpha1", "kind": "FieldPolicy", "metadata": {"name": "` + policyName +
		`"}, "spec": {"extends": "helm"}}`
)

const requestTimeout = 30 * time.Second

var errNoAnswer = errors.New("the API server did not call the webhook; run fieldwatch doctor")

// Prober lets a webhook that is sent no writes show that the API server could send them.
type Prober struct {
	client   dynamic.ResourceInterface
	listener Listener
}

// NewProber returns an error for a nil config.
func NewProber(config *rest.Config) (*Prober, error) {
	if config == nil {
		return nil, errors.New("it needs a cluster: run in one, or give --kubeconfig")
	}
	p := &Prober{}
	config = rest.CopyConfig(config)
	config.Timeout = requestTimeout
	config.WarningHandler = &p.listener
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	p.client = client.Resource(policies.GroupVersion.WithResource("fieldpolicies"))
	return p, nil
}

// Run probes after each interval until ctx ends, and tells its logger of each failure.
func (p *Prober) Run(ctx context.Context, interval time.Duration) {
	ticks := time.Tick(interval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if err := p.probe(ctx); err != nil && ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, "The probe failed, so nothing shows that writes are being sent here")
		}
	}
}

func (p *Prober) probe(ctx context.Context) error {
	p.listener = Listener{}
	options := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}, FieldManager: Manager}
	_, err := p.client.Patch(ctx, policyName, types.ApplyPatchType, []byte(policy), options)
	switch {
	case p.listener.Reached:
		return nil
	case err != nil:
		return err
	default:
		return errNoAnswer
	}
}
