{{- define "fieldwatch.name" -}}
{{- ternary .Release.Name (printf "%s-fieldwatch" .Release.Name) (contains "fieldwatch" .Release.Name) | trunc 45 | trimSuffix "-" -}}
{{- end -}}

{{- define "fieldwatch.labels" -}}
app.kubernetes.io/name: fieldwatch
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "fieldwatch.webhookLabels" -}}
{{ include "fieldwatch.labels" . }}
app.kubernetes.io/component: webhook
{{- end -}}

{{/* The metadata of a cluster-scoped object. Takes (list $ SUFFIX). */}}
{{- define "fieldwatch.clusterMetadata" -}}
metadata:
  name: {{ include "fieldwatch.name" (first .) }}{{ last . }}
  labels:
    {{- include "fieldwatch.labels" (first .) | nindent 4 }}
{{- end -}}

{{/* The metadata of a namespaced object. Takes (list $ SUFFIX). */}}
{{- define "fieldwatch.metadata" -}}
{{ include "fieldwatch.clusterMetadata" . }}
  namespace: {{ (first .).Release.Namespace | quote }}
{{- end -}}

{{- define "fieldwatch.dnsName" -}}
{{ include "fieldwatch.name" . }}.{{ .Release.Namespace }}.svc
{{- end -}}

{{/* A binding of the ServiceAccount with a suffix to the role of the same name. Takes (list $ SUFFIX ROLE-KIND). */}}
{{- define "fieldwatch.binding" -}}
{{- $root := first . }}{{ $suffix := index . 1 }}{{ $kind := last . -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include (ternary "fieldwatch.metadata" "fieldwatch.clusterMetadata" (eq $kind "Role")) (list $root $suffix) }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ include "fieldwatch.name" $root }}{{ $suffix }}
subjects:
- kind: ServiceAccount
  name: {{ include "fieldwatch.name" $root }}{{ $suffix }}
  namespace: {{ $root.Release.Namespace | quote }}
{{- end -}}

{{/* The group and resource of an RBAC rule, from PLURAL.GROUP. */}}
{{- define "fieldwatch.ruleFor" -}}
{{- $parts := splitList "." . -}}
- apiGroups: [{{ rest $parts | join "." | quote }}]
  resources: [{{ first $parts | quote }}]
{{- end -}}

{{/* `helm upgrade --reuse-values` leaves out the defaults of values that the release did not have. */}}
{{- define "fieldwatch.sendsEvents" -}}
{{- dig "enabled" false (.Values.events | default dict) }}
{{- end -}}
