package webhook

import (
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

const (
	// maxAlertSeries bounds the series that name a policy and a namespace. Further alerts are counted under otherLabel.
	maxAlertSeries = 1000
	// otherLabel is no valid name of a namespace or a policy.
	otherLabel = "(other)"
)

type alertSeries struct{ alert, severity, policy, namespace string }

// alertCounter is for teams that have Prometheus, and no log store.
type alertCounter struct {
	total *prometheus.CounterVec

	mu     sync.Mutex
	series map[alertSeries]prometheus.Counter
}

func newAlertCounter(register promauto.Factory) *alertCounter {
	return &alertCounter{
		total: register.NewCounterVec(prometheus.CounterOpts{
			Name: "fieldwatch_alerts_total",
			Help: "Records that have an alert, counted before folding.",
		}, []string{"alert", "severity", "policy", "namespace"}),
		series: map[alertSeries]prometheus.Counter{},
	}
}

func (c *alertCounter) count(r *record.Record) {
	key := alertSeries{alert: string(r.Alert), severity: string(r.Severity), policy: r.Policy, namespace: r.Namespace}
	if r.Kind == "Namespace" {
		key.namespace = r.Name
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.series[key] == nil && len(c.series) >= maxAlertSeries {
		key.policy, key.namespace = otherLabel, otherLabel
	}
	if c.series[key] == nil {
		key.namespace = strings.Clone(key.namespace) // It is a slice of a review.
		c.series[key] = c.total.WithLabelValues(key.alert, key.severity, key.policy, strings.ToValidUTF8(key.namespace, "?"))
	}
	c.series[key].Inc()
}
