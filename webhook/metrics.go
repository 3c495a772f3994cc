package webhook

import (
	"crypto/tls"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// metrics has only labels with a fixed set of values, but for those of alerts.
type metrics struct {
	records  *prometheus.CounterVec
	alerts   *alertCounter
	errors   *prometheus.CounterVec
	duration prometheus.Histogram
}

func newMetrics(options Options) *metrics {
	register := promauto.With(options.Metrics)
	register.NewCounterFunc(prometheus.CounterOpts{
		Name: "fieldwatch_reviews_total",
		Help: "Admission reviews answered.",
	}, func() float64 { return float64(options.Log.Totals().Reviews) })
	register.NewCounterFunc(prometheus.CounterOpts{
		Name: "fieldwatch_records_dropped_total",
		Help: "Records lost because stdout was blocked, closed or too slow, counted before folding.",
	}, func() float64 { return float64(options.Log.Totals().Dropped) })
	register.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "fieldwatch_certificate_expiry_timestamp_seconds",
		Help: "When the serving certificate expires, or 0 while there is none.",
	}, func() float64 { return float64(expiry(options.Certificate)) })
	register.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "fieldwatch_policies_unreadable",
		Help: "1 while a policy file has a fault, or the cluster's policies, bindings or namespaces cannot be read, " +
			"so that what is in force may be out of date.",
	}, func() float64 { return oneIf(options.Log.Totals().PoliciesUnreadable) })

	m := &metrics{
		records: register.NewCounterVec(prometheus.CounterOpts{
			Name: "fieldwatch_records_total",
			Help: "Records on writes, counted before folding.",
		}, []string{"event", "reason", "overlap"}),
		alerts: newAlertCounter(register),
		errors: register.NewCounterVec(prometheus.CounterOpts{
			Name: "fieldwatch_errors_total",
			Help: "Requests that were not judged. The writes went through.",
		}, []string{"cause"}),
		duration: register.NewHistogram(prometheus.HistogramOpts{
			Name:    "fieldwatch_review_duration_seconds",
			Help:    "Time from a review's arrival to its answer.",
			Buckets: []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2},
		}),
	}
	m.startAtZero()
	return m
}

// startAtZero lets increase() see the first error and the first finding.
func (m *metrics) startAtZero() {
	for _, c := range causes {
		m.errors.WithLabelValues(string(c))
	}
	for _, reason := range []analysis.Reason{analysis.WrongUser, analysis.FieldNotAllowed, analysis.UnknownUser, analysis.UnknownManager} {
		for _, overlap := range []analysis.Overlap{analysis.Taken, analysis.Shared, analysis.UnknownOverlap, analysis.NoOverlap} {
			m.records.WithLabelValues(string(analysis.UnexpectedWrite), string(reason), string(overlap))
		}
	}
}

func (m *metrics) countRecord(r *record.Record) {
	m.records.WithLabelValues(string(r.Event), string(r.Reason), string(r.Overlap)).Inc()
	if r.Alert != "" {
		m.alerts.count(r)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// expiry is in Unix seconds, and 0 while there is no certificate.
func expiry(source func(*tls.ClientHelloInfo) (*tls.Certificate, error)) int64 {
	certificate, err := source(nil)
	if err != nil || certificate == nil || certificate.Leaf == nil {
		return 0
	}
	return certificate.Leaf.NotAfter.Unix()
}
