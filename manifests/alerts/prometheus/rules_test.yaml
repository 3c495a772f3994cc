rule_files: [rules.yaml]
tests:
- name: a healthy install is quiet, with one replica down and one stray error
  interval: 1m
  input_series:
  - {series: 'up{job="fieldwatch",instance="a"}', values: 1x30}
  - {series: 'up{job="fieldwatch",instance="b"}', values: 0x30}
  - {series: 'apiserver_admission_webhook_fail_open_count{name="cluster.fieldwatch.dev"}', values: 0x10 3x20}
  - {series: 'apiserver_admission_webhook_fail_open_count{name="other.example.com"}', values: 0+1x30}
  - {series: 'fieldwatch_records_dropped_total{instance="a"}', values: 0x30}
  - {series: 'fieldwatch_errors_total{cause="bad-request"}', values: 0x10 1x20}
  - {series: 'fieldwatch_policies_unreadable{instance="a"}', values: 0x12 1x5 0x13}
  - {series: 'fieldwatch_review_duration_seconds_bucket{le="0.001"}', values: 0+100x30}
  - {series: 'fieldwatch_review_duration_seconds_bucket{le="+Inf"}', values: 0+100x30}
  - {series: 'fieldwatch_certificate_expiry_timestamp_seconds{instance="a"}', values: 201600x30}
  - {series: 'fieldwatch_certificate_expiry_timestamp_seconds{instance="starting"}', values: 0x30}
  promql_expr_test:
  - {expr: 'ALERTS{alertstate="firing"}', eval_time: 18m, exp_samples: []}
  - {expr: 'ALERTS{alertstate="firing"}', eval_time: 30m, exp_samples: []}
- name: each fault fires its alert
  interval: 1m
  input_series:
  - {series: 'up{job="fieldwatch",instance="a"}', values: 0x30}
  - {series: 'apiserver_admission_webhook_fail_open_count{name="cluster.fieldwatch.dev"}', values: 0+1x30}
  - {series: 'fieldwatch_records_dropped_total{instance="a"}', values: 0x25 7x5}
  - {series: 'fieldwatch_errors_total{cause="parent-lookup"}', values: 0+1x30}
  - {series: 'fieldwatch_policies_unreadable{instance="a"}', values: 1x30}
  - {series: 'fieldwatch_review_duration_seconds_bucket{le="0.25"}', values: 0+90x30}
  - {series: 'fieldwatch_review_duration_seconds_bucket{le="0.5"}', values: 0+100x30}
  - {series: 'fieldwatch_review_duration_seconds_bucket{le="+Inf"}', values: 0+100x30}
  - {series: 'fieldwatch_certificate_expiry_timestamp_seconds{instance="a"}', values: 86400x30}
  promql_expr_test:
  - expr: count by (alertname, instance, cause) (ALERTS{alertstate="firing"})
    eval_time: 30m
    exp_samples:
    - {labels: '{alertname="FieldwatchDown"}', value: 1}
    - {labels: '{alertname="FieldwatchNotReached"}', value: 1}
    - {labels: '{alertname="FieldwatchDroppingRecords",instance="a"}', value: 1}
    - {labels: '{alertname="FieldwatchUnjudgedWrites",cause="parent-lookup"}', value: 1}
    - {labels: '{alertname="FieldwatchPoliciesUnreadable",instance="a"}', value: 1}
    - {labels: '{alertname="FieldwatchSlow"}', value: 1}
    - {labels: '{alertname="FieldwatchCertificateExpiring",instance="a"}', value: 1}
- name: the first alert in a namespace fires, and so does the next, each for five minutes
  interval: 1m
  input_series:
  - {series: 'up{job="fieldwatch",instance="a"}', values: 1x40}
  - series: 'fieldwatch_alerts_total{job="fieldwatch",instance="a",alert="field-added",severity="warning",policy="helm",namespace="shop"}'
    values: _x10 1x14 2x15
  promql_expr_test:
  - {expr: &edits 'count by (alert, severity, namespace) (ALERTS{alertname="FieldwatchUnexpectedWrite"})', eval_time: 9m, exp_samples: []}
  - {expr: *edits, eval_time: 10m, exp_samples: &added [{labels: '{alert="field-added",severity="warning",namespace="shop"}', value: 1}]}
  - {expr: *edits, eval_time: 14m, exp_samples: *added}
  - {expr: *edits, eval_time: 20m, exp_samples: []}
  - {expr: *edits, eval_time: 26m, exp_samples: *added}
  - {expr: *edits, eval_time: 35m, exp_samples: []}
- name: a gap in the scrapes repeats no alert, and hides none
  interval: 1m
  input_series:
  - {series: 'up{job="fieldwatch",instance="a"}', values: 1x19 0x9 1x10}
  - series: 'fieldwatch_alerts_total{job="fieldwatch",instance="a",alert="paused",severity="warning",namespace="old"}'
    values: 1x19 stale _x9 1x10
  - series: 'fieldwatch_alerts_total{job="fieldwatch",instance="a",alert="field-added",severity="warning",namespace="shop"}'
    values: 1x19 stale _x9 2x10
  promql_expr_test:
  - {expr: *edits, eval_time: 32m, exp_samples: *added}
- name: an alert after a restart fires, though the count is the same
  interval: 1m
  input_series:
  - {series: 'up{job="fieldwatch",instance="a"}', values: 1x40}
  - series: 'fieldwatch_alerts_total{job="fieldwatch",instance="a",alert="field-added",severity="warning",namespace="shop"}'
    values: 1x19 stale _x9 1x10
  promql_expr_test:
  - {expr: *edits, eval_time: 32m, exp_samples: *added}
- name: one cluster of a fleet falls silent
  interval: 1m
  input_series:
  - {series: 'up{job="fieldwatch",cluster="a"}', values: 1x40}
  - {series: 'up{job="fieldwatch",cluster="b"}', values: 1x10}
  promql_expr_test:
  - expr: count by (alertname, cluster) (ALERTS{alertstate="firing"})
    eval_time: 30m
    exp_samples: [{labels: '{alertname="FieldwatchDown",cluster="b"}', value: 1}]
