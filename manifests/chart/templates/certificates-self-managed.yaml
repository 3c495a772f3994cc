{{- if eq .Values.certificates.mode "self-managed" }}
# The replicas fill this Secret. The chart makes it, because a right to create cannot be limited to one name.
apiVersion: v1
kind: Secret
{{ include "fieldwatch.metadata" (list . "-self-managed-ca") }}
{{- end }}
