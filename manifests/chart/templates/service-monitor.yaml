{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "fieldwatch.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "fieldwatch.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "fieldwatch.labels" . | nindent 6 }}
  endpoints:
  - port: metrics
    # An alert's namespace is that of the edited object, and not that of the pod.
    honorLabels: true
{{- end }}
