{{/*
The secret part of the webhook's paths, as JSON with two keys. "key" is empty if there is none, as under `helm template`
without the value. "pending" is true while the pods are those of a chart that had none: they know only the plain paths,
so the registration keeps those until the next upgrade. The answer is kept, because every file must get the same one.
*/}}
{{- define "fieldwatch.pathKey" -}}
{{- if not (hasKey .Values "chosenPathKey") }}
{{- $name := include "fieldwatch.name" . }}
{{- $stored := lookup "v1" "Secret" .Release.Namespace (printf "%s-path" $name) }}
{{- $key := .Values.webhook.pathKey | default (dig "data" "key" "" $stored | b64dec) }}
{{- if and (not $key) (lookup "v1" "Namespace" "" "kube-system") }}{{ $key = randAlphaNum 32 | lower }}{{ end }}
{{- $pods := dig "spec" "template" "spec" dict (lookup "apps/v1" "Deployment" .Release.Namespace $name) }}
{{- $pending := and (not (empty $pods)) (not (contains "--path-key-file" (toJson $pods))) }}
{{- $_ := set .Values "chosenPathKey" (dict "key" $key "pending" $pending) }}
{{- end }}
{{- toJson .Values.chosenPathKey }}
{{- end -}}

{{- define "fieldwatch.path" -}}
{{- $chosen := include "fieldwatch.pathKey" . | fromJson -}}
/audit{{ if and $chosen.key (not $chosen.pending) }}/{{ $chosen.key }}{{ end }}
{{- end -}}
