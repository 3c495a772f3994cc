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
