{{- if .Values.scan.enabled }}
{{- $args := concat (list "scan") .Values.scan.kinds (include "fieldwatch.policyFlags" . | fromJsonArray) (list "--output=json" "--opted-in") }}
{{- $args = append $args (printf "--exclude-namespaces=%s" (include "fieldwatch.excludedNamespaces" . | fromJsonArray | join ",")) }}
apiVersion: batch/v1
kind: CronJob
{{ include "fieldwatch.metadata" (list . "-scan") }}
spec:
  schedule: {{ toJson .Values.scan.schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # An incomplete scan fails, and its summary says why. A second one would only repeat the records.
      backoffLimit: 0
      activeDeadlineSeconds: 3600
      template:
        metadata:
          labels:
            {{- include "fieldwatch.labels" . | nindent 12 }}
            app.kubernetes.io/component: scan
          {{- with .Values.podAnnotations }}
          annotations: {{ toJson . }}
          {{- end }}
        spec:
          serviceAccountName: {{ include "fieldwatch.name" . }}-scan
          restartPolicy: Never
          {{- include "fieldwatch.podSettings" . | nindent 10 }}
          containers:
          - name: fieldwatch
            {{- include "fieldwatch.containerSettings" (list . .Values.scan.resources) | nindent 12 }}
            {{- include "fieldwatch.args" $args | nindent 12 }}
            volumeMounts:
            - {name: config, mountPath: /etc/fieldwatch/config, readOnly: true}
          volumes:
          - name: config
            configMap: {name: {{ include "fieldwatch.name" . }}}
---
apiVersion: v1
kind: ServiceAccount
{{ include "fieldwatch.metadata" (list . "-scan") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "fieldwatch.clusterMetadata" (list . "-scan") }}
rules:
{{- range concat (.Values.scan.kinds | default (list "*.*")) (list "namespaces" "fieldpolicies.fieldwatch.dev" "fieldpolicybindings.fieldwatch.dev") }}
{{ include "fieldwatch.ruleFor" . }}
  verbs: [list]
{{- end }}
---
{{ include "fieldwatch.binding" (list . "-scan" "ClusterRole") }}
{{- end }}
