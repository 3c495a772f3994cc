{{/* What every entry needs to be valid. Takes (list $ FULL-NAME PATH-SUFFIX). */}}
{{- define "fieldwatch.entry" -}}
{{- $root := first . -}}
- name: {{ index . 1 }}
  admissionReviewVersions: [v1]
  failurePolicy: Ignore
  sideEffects: {{ ternary "NoneOnDryRun" "None" (include "fieldwatch.sendsEvents" $root | eq "true") }}
  timeoutSeconds: {{ $root.Values.webhook.timeoutSeconds }}
  clientConfig:
    service:
      name: {{ include "fieldwatch.name" $root }}
      namespace: {{ $root.Release.Namespace | quote }}
      port: {{ $root.Values.webhook.servicePort }}
      path: {{ include "fieldwatch.path" $root }}{{ last . }}
{{- end -}}

{{/*
Takes (list $ COOWNED NAME PATH-SUFFIX), and takes its own name out of the dict COOWNED. To
send a caBundle where an injector holds one would be a conflict, so it then takes another name.
*/}}
{{- define "fieldwatch.webhook" -}}
{{- $root := first . }}{{ $coowned := index . 1 }}{{ $existing := eq $root.Values.certificates.mode "existing" }}
{{- $name := printf "%s.fieldwatch.dev" (index . 2) }}
{{- if and $existing (hasKey $coowned $name) }}{{ $name = printf "%s-existing.fieldwatch.dev" (index . 2) }}{{ end }}
{{- $_ := unset $coowned $name -}}
{{ include "fieldwatch.entry" (list $root $name (last .)) }}
    {{- if $existing }}
    caBundle: {{ required "certificates.mode=existing needs certificates.caBundle" $root.Values.certificates.caBundle | b64enc }}
    {{- end }}
  matchConditions:
  - name: worth-a-review
    {{- dict "expression" (include "fieldwatch.condition" $root) | toYaml | nindent 4 }}
{{- end -}}

{{/* The live entries in which a manager other than Helm holds the caBundle, as a JSON object by name. */}}
{{- define "fieldwatch.coownedEntries" -}}
{{- $names := dict }}
{{- $live := lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" (include "fieldwatch.name" .) }}
{{- range dig "metadata" "managedFields" list $live }}
{{- range $key, $held := dig "fieldsV1" "f:webhooks" dict . }}
{{- if and (hasKey (dig "f:clientConfig" dict $held) "f:caBundle") (not (hasKey $held "f:sideEffects")) }}
{{- $_ := set $names (trimPrefix "k:" $key | fromJson).name true }}
{{- end }}
{{- end }}
{{- end }}
{{- toJson $names }}
{{- end -}}

{{/* Takes (list KEY EXPRESSIONS). */}}
{{- define "fieldwatch.selector" -}}
{{ first . }}:
  matchExpressions:
    {{- toYaml (last .) | nindent 4 }}
{{- end -}}
