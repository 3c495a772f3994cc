# Change the stream selector to the labels that your log shipper sets.
# Keys are renamed where a shipper's own label might have the same name. Each alert's severity is the record's.
groups:
- name: fieldwatch
  rules:
  - alert: FieldwatchWrongUser
    expr: |
      sum by (severity, source, source_id, object_kind, object_namespace, object_name, user) (count_over_time({container="fieldwatch"}
        | json alert="alert", severity="severity", user="user", source="cluster", source_id="clusterID",
               object_kind="kind", object_namespace="namespace", object_name="name"
        | __error__="" | alert="wrong-user" [5m])) > 0
    annotations:
      summary: "{{ $labels.user }} wrote to {{ $labels.object_kind }} {{ $labels.object_name }} under a name that is not theirs"
  - alert: FieldwatchTrackingLost
    expr: |
      sum by (severity, source, source_id, object_kind, object_namespace, object_name, user) (count_over_time({container="fieldwatch"}
        | json alert="alert", severity="severity", user="user", source="cluster", source_id="clusterID",
               object_kind="kind", object_namespace="namespace", object_name="name"
        | __error__="" | alert="tracking-lost" [5m])) > 0
    annotations:
      summary: "{{ $labels.object_kind }} {{ $labels.object_name }} lost its tracking or a marker during a write by {{ $labels.user }}"
  - alert: FieldwatchObjectDeleted
    expr: |
      sum by (severity, source, source_id, object_kind, object_namespace, object_name, user) (count_over_time({container="fieldwatch"}
        | json alert="alert", severity="severity", user="user", source="cluster", source_id="clusterID",
               object_kind="kind", object_namespace="namespace", object_name="name"
        | __error__="" | alert="object-deleted" [5m])) > 0
    annotations:
      summary: "{{ $labels.user }} deleted the managed {{ $labels.object_kind }} {{ $labels.object_name }}"
  - alert: FieldwatchOptedOut
    expr: |
      sum by (severity, source, source_id, object_kind, object_namespace, object_name, user) (count_over_time({container="fieldwatch"}
        | json alert="alert", severity="severity", user="user", source="cluster", source_id="clusterID",
               object_kind="kind", object_namespace="namespace", object_name="name"
        | __error__="" | alert="opted-out" [5m])) > 0
    annotations:
      summary: "{{ $labels.user }} opted {{ $labels.object_kind }} {{ $labels.object_name }} out"
  - alert: FieldwatchFieldTaken
    expr: |
      sum by (severity, source, source_id, object_kind, object_namespace, object_name, user) (count_over_time({container="fieldwatch"}
        | json alert="alert", severity="severity", user="user", source="cluster", source_id="clusterID",
               object_kind="kind", object_namespace="namespace", object_name="name"
        | __error__="" | alert="field-taken" [5m])) > 0
    annotations:
      summary: "{{ $labels.user }} took a field of {{ $labels.object_kind }} {{ $labels.object_name }} from its owner"
  - alert: FieldwatchFieldAdded
    expr: |
      sum by (severity, source, source_id, object_kind, object_namespace, object_name, user) (count_over_time({container="fieldwatch"}
        | json alert="alert", severity="severity", user="user", source="cluster", source_id="clusterID",
               object_kind="kind", object_namespace="namespace", object_name="name"
        | __error__="" | alert="field-added" [5m])) > 0
    annotations:
      summary: "{{ $labels.user }} added a field to {{ $labels.object_kind }} {{ $labels.object_name }}"
  - alert: FieldwatchPaused
    expr: |
      sum by (severity, source, source_id, object_kind, object_namespace, object_name, user) (count_over_time({container="fieldwatch"}
        | json alert="alert", severity="severity", user="user", source="cluster", source_id="clusterID",
               object_kind="kind", object_namespace="namespace", object_name="name"
        | __error__="" | alert="paused" [5m])) > 0
    annotations:
      summary: "{{ $labels.user }} paused the reconciliation of {{ $labels.object_kind }} {{ $labels.object_name }}"
  - alert: FieldwatchPauseLifted
    expr: |
      sum by (severity, source, source_id, object_kind, object_namespace, object_name, user) (count_over_time({container="fieldwatch"}
        | json alert="alert", severity="severity", user="user", source="cluster", source_id="clusterID",
               object_kind="kind", object_namespace="namespace", object_name="name"
        | __error__="" | alert="pause-lifted" [5m])) > 0
    annotations:
      summary: "{{ $labels.user }} lifted the pause on {{ $labels.object_kind }} {{ $labels.object_name }}"
  - alert: FieldwatchHeartbeatMissing
    expr: |
      absent_over_time({container="fieldwatch"} | json event="event" | __error__="" | event="heartbeat" [11m])
      or (
        sum by (source_id) (count_over_time({container="fieldwatch"} | json event="event", source_id="clusterID"
          | __error__="" | event="heartbeat" | source_id!="" [1d]))
        unless sum by (source_id) (count_over_time({container="fieldwatch"} | json event="event", source_id="clusterID"
          | __error__="" | event="heartbeat" [11m])))
    labels: {severity: critical}
    annotations:
      summary: "No heartbeat from fieldwatch {{ $labels.source_id }} for 11 minutes, so writes may be going unrecorded"
  - alert: FieldwatchReviewsStalled
    expr: |
      sum by (source, source_id) (
        max_over_time({container="fieldwatch"} | json event="event", source="cluster", source_id="clusterID", process="instance", reviews="reviews"
          | __error__="" | event="heartbeat" | unwrap reviews [1h]) by (source, source_id, process)
        - min_over_time({container="fieldwatch"} | json event="event", source="cluster", source_id="clusterID", process="instance", reviews="reviews"
          | __error__="" | event="heartbeat" | unwrap reviews [1h]) by (source, source_id, process)) == 0
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: "fieldwatch in {{ $labels.source }} {{ $labels.source_id }} is running, but is being sent no writes"
