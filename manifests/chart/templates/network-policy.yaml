{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "fieldwatch.metadata" (list . "") }}
spec:
  podSelector:
    matchLabels:
      {{- include "fieldwatch.webhookLabels" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
  - ports: [{port: webhook}]
    {{- with .Values.networkPolicy.webhookFrom }}
    from: {{ toJson . }}
    {{- end }}
  - ports: [{port: metrics}]
    {{- with .Values.networkPolicy.metricsFrom }}
    from: {{ toJson . }}
    {{- end }}
{{- end }}
