{{/*
The secret part of the webhook's paths, as JSON with two keys. "key" is empty only under `helm template`, where Helm
could not keep one that it made up, and only if another defence takes its place.
"pending" is true while the pods are those of a chart that had none: they know only the plain paths,
so the registration keeps those until the next upgrade. The answer is kept, because every file must get the same one.
*/}}
{{- define "fieldwatch.pathKey" -}}
{{- if not (hasKey .Values "chosenPathKey") }}
{{- $name := include "fieldwatch.name" . }}
{{- $stored := lookup "v1" "Secret" .Release.Namespace (printf "%s-path" $name) }}
{{- $key := .Values.webhook.pathKey | default (dig "data" "key" "" $stored | b64dec) }}
{{- if and (not $key) (lookup "v1" "Namespace" "" "kube-system") }}{{ $key = randAlphaNum 32 | lower }}{{ end }}
{{- $limitsSenders := and .Values.networkPolicy.enabled .Values.networkPolicy.webhookFrom }}
{{- if not (or $key .Values.webhook.clientCertificate.ca $limitsSenders) }}
{{- fail (print "any pod could send this install a forged review, and so blame anyone. "
  "Helm makes up a secret path against that, but cannot keep one when it only renders the chart. "
  "Set webhook.pathKey to the output of `openssl rand -hex 16`, and keep it the same from render to render. "
  "Or set webhook.clientCertificate.ca, or networkPolicy.enabled with networkPolicy.webhookFrom.") }}
{{- end }}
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
