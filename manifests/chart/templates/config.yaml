apiVersion: v1
kind: ConfigMap
{{ include "fieldwatch.metadata" (list . "") }}
{{- $files := dict }}
{{- range $name, $spec := .Values.policy.custom }}
{{- $policy := dict "apiVersion" "fieldwatch.dev/v1alpha1" "kind" "FieldPolicy" "metadata" (dict "name" $name) "spec" $spec }}
{{- $_ := set $files (printf "%s.yaml" $name) (toYaml $policy) }}
{{- end }}
{{- with .Values.webhook.clientCertificate.ca }}{{ $_ := set $files "client-ca.crt" . }}{{ end }}
{{- with $files }}
data:
  {{- toYaml . | nindent 2 }}
{{- end }}
