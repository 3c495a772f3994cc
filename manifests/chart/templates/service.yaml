apiVersion: v1
kind: Service
{{ include "fieldwatch.metadata" (list . "") }}
spec:
  selector:
    {{- include "fieldwatch.webhookLabels" . | nindent 4 }}
  ports:
  - {name: webhook, port: {{ .Values.webhook.servicePort }}, targetPort: webhook}
  - {name: metrics, port: {{ .Values.webhook.metricsPort | default 8080 }}, targetPort: metrics}
