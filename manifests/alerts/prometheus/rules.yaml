groups:
- name: fieldwatch
  rules:
  # The first alert in a namespace makes a new series, which increase() misses, so the second half looks for those.
  # Its last line keeps an old series from counting as new after a gap in the scrapes. The severity is the metric's.
  - alert: FieldwatchUnexpectedWrite
    expr: |
      sum by (cluster, alert, severity, policy, namespace, exported_namespace) (
        increase(fieldwatch_alerts_total[5m]) > 0
        or (fieldwatch_alerts_total unless fieldwatch_alerts_total offset 5m)
          unless (fieldwatch_alerts_total == last_over_time(fieldwatch_alerts_total[1d] offset 5m) unless on (cluster, job, instance) up offset 5m == 1)
      )
    annotations:
      summary: "{{ $labels.alert }} in {{ or $labels.exported_namespace $labels.namespace \"the cluster\" }}. `fieldwatch history` shows who wrote what."
  # Where several clusters report to one Prometheus, the second half notices each that was up in the last day.
  - alert: FieldwatchDown
    expr: |
      absent(up{job="fieldwatch"} == 1)
      or (max by (cluster) (max_over_time(up{job="fieldwatch", cluster!=""}[1d])) unless max by (cluster) (up{job="fieldwatch"} == 1))
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No replica is up. Writes succeed, and go unrecorded.
  # This one needs the API server's own metrics.
  - alert: FieldwatchNotReached
    expr: sum by (cluster, name) (increase(apiserver_admission_webhook_fail_open_count{name=~".+[.]fieldwatch[.]dev"}[10m])) > 0
    for: 15m
    labels: {severity: critical}
    annotations:
      summary: "The API server keeps failing to call {{ $labels.name }}. Writes succeed, and go unrecorded."
  - alert: FieldwatchDroppingRecords
    expr: sum by (cluster, instance) (increase(fieldwatch_records_dropped_total[10m])) > 0
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.instance }} is dropping records because its stdout is not being read."
  - alert: FieldwatchUnjudgedWrites
    expr: sum by (cluster, cause) (increase(fieldwatch_errors_total[10m])) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "Requests keep going unjudged: {{ $labels.cause }}."
  - alert: FieldwatchPoliciesUnreadable
    expr: fieldwatch_policies_unreadable == 1
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.instance }} cannot read the cluster's policies, and judges by what it last had."
  - alert: FieldwatchSlow
    expr: histogram_quantile(0.99, sum by (cluster, le) (rate(fieldwatch_review_duration_seconds_bucket[5m]))) > 0.25
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: One review in a hundred takes more than 250 ms.
  # Self-managed certificates last 7 days, and are renewed with 56 hours left.
  - alert: FieldwatchCertificateExpiring
    expr: (fieldwatch_certificate_expiry_timestamp_seconds > 0) - time() < 48 * 3600
    for: 10m
    labels: {severity: critical}
    annotations:
      summary: "The certificate of {{ $labels.instance }} expires within 48 hours."
