# Change the stream selector to the labels that your log shipper sets.
# Keys are renamed where a shipper's own label might have the same name.
groups:
- name: fieldwatch
  rules:
  - alert: FieldwatchFieldTaken
    expr: |
      sum by (source, object_kind, object_namespace, object_name, user) (count_over_time({container="fieldwatch"}
        | json event="event", operation="operation", overlap="overlap", user="user",
               source="cluster", object_kind="kind", object_namespace="namespace", object_name="name"
        | __error__="" | event="unexpected-write" | operation="UPDATE" | overlap="taken" [5m])) > 0
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.user }} took a field of {{ $labels.object_kind }} {{ $labels.object_name }} from its owner"
  - alert: FieldwatchWrongUser
    expr: |
      sum by (source, user, manager) (count_over_time({container="fieldwatch"}
        | json event="event", reason="reason", user="user", manager="manager", source="cluster"
        | __error__="" | event="unexpected-write" | reason="wrong-user" [5m])) > 0
    labels: {severity: critical}
    annotations:
      summary: "{{ $labels.user }} wrote under the trusted name {{ $labels.manager }}"
  - alert: FieldwatchTrackingLost
    expr: |
      sum by (source, object_kind, object_namespace, object_name, user) (count_over_time({container="fieldwatch"}
        | json reset="trackingReset", unmarked="markerRemoved", user="user",
               source="cluster", object_kind="kind", object_namespace="namespace", object_name="name"
        | __error__="" | reset="true" or unmarked="true" [5m])) > 0
    labels: {severity: critical}
    annotations:
      summary: "{{ $labels.object_kind }} {{ $labels.object_name }} lost its tracking or a marker during a write by {{ $labels.user }}"
  - alert: FieldwatchObjectDeleted
    expr: |
      sum by (source, object_kind, object_namespace, object_name, user) (count_over_time({container="fieldwatch"}
        | json event="event", operation="operation", user="user",
               source="cluster", object_kind="kind", object_namespace="namespace", object_name="name"
        | __error__="" | event="unexpected-write" | operation="DELETE" [5m])) > 0
    labels: {severity: critical}
    annotations:
      summary: "{{ $labels.user }} deleted the managed {{ $labels.object_kind }} {{ $labels.object_name }}"
  - alert: FieldwatchPauseLifted
    expr: |
      sum by (source, object_kind, object_namespace, object_name, user, paused_by) (count_over_time({container="fieldwatch"}
        | json event="event", lifted_by="liftedBy", paused_by="pausedBy", user="user",
               source="cluster", object_kind="kind", object_namespace="namespace", object_name="name"
        | __error__="" | event="resumed" | lifted_by!="same-manager" [5m])) > 0
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.user }} lifted the pause that {{ $labels.paused_by }} put on {{ $labels.object_kind }} {{ $labels.object_name }}"
  - alert: FieldwatchHeartbeatMissing
    expr: |
      absent_over_time({container="fieldwatch"} | json event="event" | __error__="" | event="heartbeat" [11m])
    labels: {severity: critical}
    annotations:
      summary: No heartbeat from fieldwatch for 11 minutes, so writes may be going unrecorded
  - alert: FieldwatchReviewsStalled
    expr: |
      sum by (source) (
        max_over_time({container="fieldwatch"} | json event="event", source="cluster", process="instance", reviews="reviews"
          | __error__="" | event="heartbeat" | unwrap reviews [1h]) by (source, process)
        - min_over_time({container="fieldwatch"} | json event="event", source="cluster", process="instance", reviews="reviews"
          | __error__="" | event="heartbeat" | unwrap reviews [1h]) by (source, process)) == 0
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: "fieldwatch in {{ $labels.source }} is running, but is being sent no writes"
