apiVersion: v1
kind: ConfigMap
{{ include "fieldwatch.metadata" (list . "") }}
{{- if not (or .Values.policy.presets .Values.policy.custom) }}{{ fail "give policy.presets or policy.custom" }}{{ end }}
{{- $files := dict }}
{{- $sources := list }}
{{- /* A custom policy takes the place of the preset that has its name. */}}
{{- range .Values.policy.presets }}
{{- if not (hasKey $.Values.policy.custom .) }}{{ $sources = append $sources . }}{{ end }}
{{- end }}
{{- range $name, $spec := .Values.policy.custom }}
{{- $policy := dict "apiVersion" "fieldwatch.dev/v1alpha1" "kind" "FieldPolicy" "metadata" (dict "name" $name) "spec" $spec }}
{{- $_ := set $files (printf "%s.yaml" $name) (toYaml $policy) }}
{{- $sources = append $sources (printf "%s.yaml" $name) }}
{{- end }}
{{- $_ := set $files "settings.json" (dict "policies" $sources "ownerUsers" .Values.policy.ownerUsers | toJson) }}
{{- with .Values.webhook.clientCertificate.ca }}{{ $_ := set $files "client-ca.crt" . }}{{ end }}
data:
  {{- toYaml $files | nindent 2 }}
