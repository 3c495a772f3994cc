{{- /* The webhooks split the opted-in writes between them, so that each is reviewed once. */ -}}
{{- $namespaces := include "fieldwatch.expressions" .Values.optIn.namespaceSelector | fromJsonArray }}
{{- $objects := include "fieldwatch.expressions" .Values.optIn.objectSelector | fromJsonArray }}
{{- if not (or $namespaces $objects) }}{{ fail "give optIn.namespaceSelector or optIn.objectSelector" }}{{ end }}
{{- $coowned := include "fieldwatch.coownedEntries" . | fromJson }}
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
{{ include "fieldwatch.webhook" (list . $coowned "namespaces" "") }}
  {{- include "fieldwatch.probeCondition" . | trim | nindent 2 }}
  {{- include "fieldwatch.selector" (list "namespaceSelector" (concat $notExcluded $namespaces)) | nindent 2 }}
  rules:
  {{- include "fieldwatch.rules" (list . "Namespaced" "" "/status" "/scale") | trim | nindent 2 }}
  {{- include "fieldwatch.namespaceRule" . | trim | nindent 2 }}
  {{- include "fieldwatch.probeRule" . | trim | nindent 2 }}
{{- end }}
{{- if $objects }}
{{- range $i, $others := include "fieldwatch.complement" $namespaces | fromJsonArray }}
# Opted-in objects in the other namespaces{{ if eq $i 0 }}, and cluster-scoped ones, which pass any namespace selector{{ end }}.
{{ include "fieldwatch.webhook" (list $ $coowned (printf "objects-%d" $i) "") }}
  {{- include "fieldwatch.selector" (list "namespaceSelector" (concat $notExcluded $others)) | nindent 2 }}
  {{- include "fieldwatch.selector" (list "objectSelector" $objects) | nindent 2 }}
  rules:
  {{- include "fieldwatch.rules" (list $ "Namespaced" "" "/status") | trim | nindent 2 }}
  {{- include "fieldwatch.namespaceRule" . | trim | nindent 2 }}
  {{- if eq $i 0 }}
  {{- include "fieldwatch.rules" (list $ "Cluster" "" "/status") | trim | nindent 2 }}
  {{- end }}
{{- with include "fieldwatch.scaleRules" (ternary (list $ "Namespaced" "Cluster") (list $ "Namespaced") (eq $i 0)) }}
# A Scale has no labels, so fieldwatch applies the object selector to its parent.
{{ include "fieldwatch.webhook" (list $ $coowned (printf "scale-%d" $i) "/scale") }}
  {{- include "fieldwatch.selector" (list "namespaceSelector" (concat $notExcluded $others)) | nindent 2 }}
  rules:
  {{- trim . | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
{{- if and $namespaces (not (deepEqual $namespaces $objects)) }}
# A Namespace that is being opted out. A namespace selector goes by its new labels alone, and an object selector by its old ones too.
{{ include "fieldwatch.webhook" (list . $coowned "opt-outs" "") }}
  {{- $matches := include "fieldwatch.matchesInCEL" $namespaces }}{{ $isSentAsObject := include "fieldwatch.matchesInCEL" $objects }}
  - name: sent-by-no-other-entry
    expression: {{ printf "request.operation == 'UPDATE' && ![object].exists(o, %s) && ![object, oldObject].exists(o, %s)" $matches $isSentAsObject | toJson }}
  {{- include "fieldwatch.selector" (list "namespaceSelector" $notExcluded) | nindent 2 }}
  {{- include "fieldwatch.selector" (list "objectSelector" $namespaces) | nindent 2 }}
  rules:
  {{- include "fieldwatch.namespaceRule" . | trim | nindent 2 }}
{{- end }}
{{- if not $namespaces }}
# The probe has no labels, so the entries with an object selector cannot carry it.
{{ include "fieldwatch.webhook" (list . $coowned "probe" "") }}
  {{- include "fieldwatch.probeCondition" . | trim | nindent 2 }}
  rules:
  {{- include "fieldwatch.probeRule" . | trim | nindent 2 }}
{{- end }}
{{- range $name, $_ := $coowned }}
# Helm cannot drop an entry that the CA's injector holds too. With no rules, it is never called.
{{ include "fieldwatch.entry" (list $ $name "") }}
{{- end }}
