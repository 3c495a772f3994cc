{{- /* The webhooks split the opted-in writes between them, so that each is reviewed once. */ -}}
{{- $namespaces := include "fieldwatch.expressions" .Values.optIn.namespaceSelector | fromJsonArray }}
{{- $objects := include "fieldwatch.expressions" .Values.optIn.objectSelector | fromJsonArray }}
{{- if not (or $namespaces $objects) }}{{ fail "give optIn.namespaceSelector or optIn.objectSelector" }}{{ end }}
{{- $notExcluded := list }}
{{- with include "fieldwatch.excludedNamespaces" . | fromJsonArray }}
{{- $notExcluded = list (dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" .) }}
{{- end -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
{{ include "fieldwatch.clusterMetadata" (list . "") }}
  annotations:
    # AKS would rewrite the namespace selectors, and break the next upgrade.
    admissions.enforcer/disabled: "true"
    {{- if eq .Values.certificates.mode "cert-manager" }}
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ include "fieldwatch.name" . }}
    {{- end }}
webhooks:
{{- if $namespaces }}
# Everything in an opted-in namespace, and that Namespace.
{{ include "fieldwatch.webhook" (list . "namespaces" "/audit") }}
  {{- include "fieldwatch.selector" (list "namespaceSelector" (concat $notExcluded $namespaces)) | nindent 2 }}
  rules:
  {{ include "fieldwatch.anyGroupRule" (list "Namespaced" "*" "*/status" "*/scale") }}
  {{ include "fieldwatch.namespaceRule" . }}
{{- end }}
{{- if $objects }}
{{- range $i, $others := include "fieldwatch.complement" $namespaces | fromJsonArray }}
# Opted-in objects in the other namespaces.
{{ include "fieldwatch.webhook" (list $ (printf "objects-%d" $i) "/audit") }}
  {{- include "fieldwatch.selector" (list "namespaceSelector" (concat $notExcluded $others)) | nindent 2 }}
  {{- include "fieldwatch.selector" (list "objectSelector" $objects) | nindent 2 }}
  rules:
  {{ include "fieldwatch.anyGroupRule" (list "Namespaced" "*" "*/status") }}
  {{ include "fieldwatch.namespaceRule" . }}
# A Scale has no labels, so fieldwatch applies the object selector to its parent.
{{ include "fieldwatch.webhook" (list $ (printf "scale-%d" $i) "/audit/scale") }}
  {{- include "fieldwatch.selector" (list "namespaceSelector" (concat $notExcluded $others)) | nindent 2 }}
  rules:
  {{ include "fieldwatch.anyGroupRule" (list "Namespaced" "*/scale") }}
  {{- if eq $i 0 }}
  {{ include "fieldwatch.anyGroupRule" (list "Cluster" "*/scale") }}
  {{- end }}
{{- end }}
# Opted-in cluster-scoped objects.
{{ include "fieldwatch.webhook" (list . "cluster" "/audit") }}
  - name: not-namespaces
    expression: "!(request.resource.group == '' && request.resource.resource == 'namespaces')"
  {{- include "fieldwatch.selector" (list "objectSelector" $objects) | nindent 2 }}
  rules:
  {{ include "fieldwatch.anyGroupRule" (list "Cluster" "*" "*/status") }}
{{- end }}
