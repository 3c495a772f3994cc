apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "fieldwatch.metadata" (list . "") }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "fieldwatch.webhookLabels" . | nindent 6 }}
