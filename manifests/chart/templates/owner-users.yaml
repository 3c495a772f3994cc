# The replicas note here who has written under the owners' names. The chart makes it, because a right to create cannot be limited to one name.
apiVersion: v1
kind: ConfigMap
{{ include "fieldwatch.metadata" (list . "-owner-users") }}
